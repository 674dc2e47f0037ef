#pragma once

// Elementwise calls become stages, of the call before them if possible.

#include <graft/core/detail/mapping.hpp>
#include <graft/runtime/detail/guarded.hpp>
#include <graft/runtime/detail/lowering/expansions.hpp>

namespace graft::detail::fast {

inline std::optional<float> only_number(Node node) {
  const auto constant = node.as<Constant>();
  if (!constant || constant->size() != 1 || !is_computable(constant->element_type())) return {};
  return constant->at<float>(0);
}

inline std::optional<Stage> clip_stage(Node call) {
  const auto low = call.input(1) ? only_number(call.input(1)) : -infinity;
  const auto high = call.input(2) ? only_number(call.input(2)) : infinity;
  if (!low || !high || !(*low <= *high)) return {};
  return Stage{.bounds = {*low, *high}};
}

/// The stage that does to a call's first operand what the call does.
inline std::optional<Stage> stage_of(Node call) {
  using enum Operation;
  static constexpr std::pair<TypeId, Operation> without_attributes[]{{type_id<op::Add>, add},
                                                                     {type_id<op::Sum>, add},
                                                                     {type_id<op::Sub>, subtract},
                                                                     {type_id<op::Mul>, multiply},
                                                                     {type_id<op::Div>, divide},
                                                                     {type_id<op::Max>, maximum},
                                                                     {type_id<op::Min>, minimum},
                                                                     {type_id<op::PRelu>, parametric_relu},
                                                                     {type_id<op::HardSwish>, hard_swish},
                                                                     {type_id<op::Sigmoid>, sigmoid},
                                                                     {type_id<op::Tanh>, tanh},
                                                                     {type_id<op::Erf>, erf},
                                                                     {type_id<op::Exp>, exp},
                                                                     {type_id<op::Sqrt>, sqrt},
                                                                     {type_id<op::Sin>, sin},
                                                                     {type_id<op::Cos>, cos},
                                                                     {type_id<op::Log>, log},
                                                                     {type_id<op::Abs>, abs},
                                                                     {type_id<op::Reciprocal>, reciprocal}};
  for (const auto& [id, operation] : without_attributes) {
    const Stage stage{operation};
    if (call.op().id == id && call.inputs().size() == (stage.is_binary() ? 2 : 1)) return stage;
  }
  if (call.is<op::Relu>()) return Stage{.bounds = {.low = 0}};
  if (call.is<op::Clip>()) return clip_stage(call);
  if (call.is<op::Neg>()) return Stage{affine, -1, -0.0F};
  if (call.is<op::Pow>() && only_number(call.input(1)) == 2 &&
      broadcasts_into(call.input(1).shape(), call.input(0).shape()))
    return Stage{square};
  if (const auto leaky = call.as<op::LeakyRelu>()) return Stage{leaky_relu, leaky->alpha};
  if (const auto hard = call.as<op::HardSigmoid>()) return Stage{affine, hard->alpha, hard->beta, {0, 1}};
  if (const auto gate = call.as<op::Swish>()) return Stage{swish, gate->alpha};
  if (const auto unit = call.as<op::Gelu>())
    return Stage{unit->approximate == op::GeluApproximation::tanh ? tanh_gelu : gelu};
  if (call.op().scalar == nullptr) return {};
  return Stage{.operation = scalar,
               .scalar = {call.op().scalar, Access::live(call).payload, call.op().formula}};
}

/// The same for its second operand.
inline std::optional<Stage> mirrored(Stage stage) {
  if (!stage.is_binary() || stage.operation == Operation::parametric_relu) return {};
  if (stage.operation == Operation::subtract) stage.operation = Operation::subtract_from;
  if (stage.operation == Operation::divide) stage.operation = Operation::divide_into;
  return stage;
}

inline bool is_stage(Node node) {
  return node.kind() == NodeKind::call && node.element_type() == ElementType::f32 && stage_of(node);
}

inline constexpr auto has_stage = pattern::predicate("an f32 call with a vector kernel", is_stage);

inline bool is_one_for_each_filter(const Shape& shape, const Shape& result) {
  return broadcasts_into(shape, result) &&
         (shape.element_count().is(1) || (shape[-1].is_constant() && shape.element_count() == shape[-1]));
}

/// A copy of a call's attributes that lives as long as its model, since the call itself goes.
inline const void* kept_attributes(Node call) {
  using Kept = std::shared_ptr<std::vector<AnyOp>>;
  UserData& of_model = Access::live(call.graph()).store->user_data;
  if (!of_model.has<Kept>()) of_model.set(std::make_shared<std::vector<AnyOp>>());
  return (*of_model.get<Kept>())->emplace_back(AnyOp::of(call)).erased();
}

struct FuseStages {
  static constexpr auto pattern = pattern::any<>(has_stage);

  const Machine* machine = nullptr;

  bool rewrite(const auto& /*match*/, Rewriter& rewriter) const {
    const Node root = rewriter.root();
    Stage stage = *stage_of(root);
    if (stage.operation == Operation::scalar) stage.scalar.op = kept_attributes(root);
    const Node first = root.input(0), second = stage.is_binary() ? root.input(1) : Node();
    const std::optional<Stage> mirror = mirrored(stage);
    const auto takes = [&](Node producer, const Stage& link, Node other) {
      const bool may_be_loaded = machine->accelerator && (producer.is<Linear>() || is_loaded_layer(producer));
      return can_take(producer, other, root) && (!may_be_loaded || machine->accelerator->fuses(link));
    };
    // The later operand's call can add to the earlier one in place.
    const bool mirrors =
        mirror && takes(second, *mirror, first) && (!takes(first, stage, second) || second.id() > first.id());
    if (mirrors) return extend(second, *mirror, first, rewriter);
    if (takes(first, stage, second)) return extend(first, stage, second, rewriter);
    const bool first_is_whole = !mirror || broadcasts_into(second.shape(), first.shape());
    return first_is_whole ? finish(Elementwise(), {first}, stage, second, rewriter)
                          : finish(Elementwise(), {second}, *mirror, first, rewriter);
  }

 private:
  /// Each new stage copies the call that takes it, so a long chain is cut into several calls.
  static constexpr std::size_t most_stages = 32;

  template <class Op>
  static bool has_room(Node producer) {
    return producer.is<Op>() && producer.as<Op>()->stages.size() < most_stages;
  }

  static bool can_take(Node producer, Node other, Node root) {
    if (!has_room<Linear>(producer) && !has_room<QuantizedLinear>(producer) &&
        !has_room<Elementwise>(producer))
      return false;
    if (producer.use_count() != 1 || producer.graph() != root.graph()) return false;
    if (!other) return true;
    if (producer.is<Elementwise>()) return broadcasts_into(other.shape(), producer.shape());
    return is_one_for_each_filter(other.shape(), producer.shape()) ||
           equal(other.shape(), producer.shape()) == Truth::yes;
  }

  static bool extend(Node producer, const Stage& stage, Node other, Rewriter& rewriter) {
    if (const auto linear = producer.as<Linear>())
      return finish(*linear, producer.inputs().to_vector(), stage, other, rewriter, producer);
    if (const auto linear = producer.as<QuantizedLinear>())
      return finish(*linear, producer.inputs().to_vector(), stage, other, rewriter, producer);
    return finish(*producer.as<Elementwise>(), producer.inputs().to_vector(), stage, other, rewriter,
                  producer);
  }

  template <class Op>
  static bool finish(Op op, std::vector<Node> operands, Stage stage, Node other, Rewriter& rewriter,
                     Node producer = {}) {
    op.summary = cat(op.summary, producer ? "+" : "", summary_of(rewriter.root()));
    stage.operand = operands.size();
    if (other) operands.push_back(other);
    if (stage.operation == Operation::copy && !op.stages.empty() && op.stages.back().bounds == Bounds()) {
      op.stages.back().bounds = stage.bounds;
    } else {
      op.stages.push_back(stage);
    }
    return rewriter.replace(labeled(rewriter.call(op, operands), producer ? producer : rewriter.root()));
  }
};

/// Folds a Linear's first stages into its constant weights and a bias, and packs them.
struct PackWeights {
  static constexpr auto pattern = call<Linear>(pattern::any<>, pattern::constant<"weights">, rest<>);

  const Machine* machine = nullptr;
  FilterPacker* packer = nullptr;

  bool rewrite(const auto& match, Rewriter& rewriter) const {
    return (machine->accelerator && load(match.root(), rewriter)) || pack(match.root(), rewriter);
  }

  /// Takes the first stages of `call` into `scales` and `bias`, and omits their operands. False if it took
  /// none.
  static bool fold_first(std::vector<Stage>& stages, Node call, std::vector<Node>& operands,
                         std::vector<float>& scales, std::vector<float>& bias) {
    bool took_any = false;
    for (; !stages.empty() && fold(stages.front(), call, scales, bias); took_any = true) {
      operands[stages.front().operand] = {};
      stages.front() = {.bounds = stages.front().bounds};
      if (stages.front().bounds == Bounds()) stages.erase(stages.begin());
    }
    return took_any;
  }

 private:
  /// False if the stage is no finite constant scale or shift for each filter.
  static bool fold(const Stage& stage, Node call, std::vector<float>& scales, std::vector<float>& bias) {
    const bool shifts = stage.operation == Operation::add;
    if (!shifts && (stage.operation != Operation::multiply || call.has_user_data<Guarded>())) return false;
    const auto constant = call.input(stage.operand).as<Constant>();
    if (!constant || !is_one_for_each_filter(constant.shape(), call.shape())) return false;
    const std::vector<float> values = constant->to_vector<float>();
    if (!std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); }))
      return false;
    if (!shifts) scales.resize(bias.size(), 1);
    for (std::size_t i = 0; i < bias.size(); ++i) {
      const float value = values[values.size() == 1 ? 0 : i];
      bias[i] = shifts ? bias[i] + value : bias[i] * value;
      if (!shifts) scales[i] *= value;
    }
    return true;
  }

  bool load(Call<Linear> root, Rewriter& rewriter) const {
    const Tensor weights = *root.input(1).as<Constant>();
    const auto loaded = loaded_once(root.input(1), *root, {}, [&] {
      return packer->load(*root, {weights.bytes().data(), root->layout}, expected_rows(root, root->layout));
    });
    if (!loaded) return false;
    release_pages(weights.bytes(), weights.owner());
    Linear op = *root;
    op.filters = std::make_shared<const Filters>(Filters{.method = Method::loaded, .loaded = loaded});
    std::vector<Node> operands = root.inputs().to_vector();
    operands[1] = {};
    return rewriter.replace(labeled(rewriter.call(op, operands), root));
  }

  bool pack(Call<Linear> root, Rewriter& rewriter) const {
    Linear op = *root;
    std::vector<Node> operands = root.inputs().to_vector();
    std::vector<float> scales, bias(static_cast<std::size_t>(op.layout.all_filters()));
    fold_first(op.stages, root, operands, scales, bias);
    const Tensor weights = *operands[1].as<Constant>();
    const Method method = method_for(op, root.shape(), *machine);
    const auto pack = [&] { return packer->pack({weights.bytes().data(), op.layout, scales}, method); };
    Filters filters = scales.empty() ? packed_once(operands[1], op.layout, method, pack) : pack();
    release_pages(weights.bytes(), weights.owner());
    filters.bias = std::move(bias);
    op.filters = std::make_shared<const Filters>(std::move(filters));
    operands[1] = {};
    return rewriter.replace(labeled(rewriter.call(op, operands), root));
  }
};

}  // namespace graft::detail::fast
