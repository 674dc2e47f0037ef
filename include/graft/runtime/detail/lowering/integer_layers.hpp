#pragma once

// ONNX's three ways to quantise a convolution or a dense layer all become a QuantizedLinear: between
// DequantizeLinear and QuantizeLinear, as a QLinear layer, and as an Integer one.

#include <graft/passes/constant_folding.hpp>
#include <graft/runtime/detail/lowering/levels.hpp>
#include <graft/runtime/detail/lowering/quantized.hpp>

namespace graft::detail::fast {

/// A constant that has one element, or is a list of one for each filter. Zeros if it is omitted, and nothing
/// if it is anything else.
inline std::vector<float> for_each_filter(Node parameter, ElementType type, const WeightLayout& layout) {
  const auto filters = static_cast<std::size_t>(layout.all_filters());
  if (!parameter) return std::vector<float>(filters);
  const auto constant = parameter.as<Constant>();
  if (!constant || constant->element_type() != type) return {};
  std::vector<float> values = constant->to_vector<float>();
  if (values.size() == 1) values.resize(filters, float{values[0]});
  if (values.size() != filters || constant->rank() > 1) values.clear();
  return values;
}

/// A convolution or a matrix product with constant weights in bytes.
struct IntegerLayer {
  Linear linear;
  Constant weights;
  std::vector<float> zero_points, scales = {};

  /// Without a `convolution`, the weights are [depth, filters], or the reverse if they are turned.
  static std::optional<IntegerLayer> of(const op::Conv* convolution, Node weights, Node zero_point,
                                        bool is_turned = false) {
    const Extents w = weight_extents(weights);
    if (!weights.is<Constant>() || !holds_plain_bytes(weights) ||
        (convolution != nullptr ? w.size() < 3 || w.size() > 5 : w.size() != 2))
      return {};
    Linear linear = convolution != nullptr ? linear_of(*convolution, w, 1)
                                           : Linear{{"MatMul"},
                                                    {},
                                                    is_turned ? WeightLayout{1, w[0], w[1], 1, w[1], 1, 0}
                                                              : WeightLayout{1, w[1], w[0], 1, 1, w[1], 0}};
    std::vector<float> zero_points = for_each_filter(zero_point, weights.element_type(), linear.layout);
    if (zero_points.empty()) return {};
    return IntegerLayer{std::move(linear), weights.as<Constant>(), std::move(zero_points)};
  }

  /// It gives floats if it has scales, and else the sums. `addend` is one for each filter, or omitted.
  Node build(Rewriter& rewriter, const Machine& machine, Node x, Node zero_point, Node addend = {}) const {
    QuantizedFilters filters;
    pack_levels(machine, linear, expected_rows(rewriter.root(), linear.layout), weights,
                {zero_points.begin(), zero_points.end()}, filters);
    QuantizedLinear op{{summary_of(rewriter.root())},
                       linear.window,
                       linear.layout,
                       std::make_shared<const QuantizedFilters>(std::move(filters)),
                       scales.empty() ? ElementType::i32 : ElementType::f32};
    op.scales = scales;
    op.bias.resize(scales.size());
    if (addend) op.stages.push_back({.operation = Operation::add, .operand = 2});
    const bool has_window = !linear.window.kernel_shape.empty();
    const Node result =
        labeled(rewriter.call(op, has_window ? with_channels_last(rewriter, x) : x, zero_point, addend),
                rewriter.root());
    return has_window ? with_channels_first(rewriter, result) : result;
  }
};

inline Node before_transpose(Node node) { return order_of(node).empty() ? node : node.input(0); }

/// Of a Conv or a MatMul whose factors are both dequantised bytes.
inline std::optional<IntegerLayer> dequantized_layer(Node root) {
  const auto convolution = root.as<op::Conv>();
  if ((!convolution && !root.is<op::MatMul>()) || root.is_interpreted() || !has_ranked_operands(root))
    return {};
  const std::optional<Levels> input = levels_taken(before_transpose(root.input(0)));
  const bool is_turned = !convolution && order_of(root.input(1)) == Extents{1, 0};
  const auto reals = (is_turned ? root.input(1).input(0) : root.input(1)).as<op::DequantizeLinear>();
  if (!input || !reals || reals.is_interpreted() || reals->block_size != 0) return {};
  auto layer =
      IntegerLayer::of(convolution ? &*convolution : nullptr, reals.input(0), reals.input(2), is_turned);
  constexpr Index deepest = INT32_MAX / (UINT8_MAX * UINT8_MAX);  // whose sums cannot overflow
  if (!layer || layer->linear.layout.depth() > deepest) return {};
  const std::int64_t filter_axis = convolution || is_turned ? 0 : 1;
  const bool is_per_axis = !only_number(reals.input(1)) || (reals.input(2) && !only_number(reals.input(2)));
  if (is_per_axis && reals->axis != filter_axis &&
      reals->axis != filter_axis - std::ssize(layer->weights->extents()))
    return {};
  layer->scales = for_each_filter(reals.input(1), ElementType::f32, layer->linear.layout);
  for (float& scale : layer->scales) {
    scale *= input->scale;
    if (!std::isfinite(scale)) return {};
  }
  return layer->scales.empty() ? std::nullopt : layer;
}

struct LowerDequantizedLayer {
  static constexpr auto pattern = call<op::Conv, op::MatMul>(rest<>).where(is_plain_f32);

  const Machine* machine = nullptr;

  bool rewrite(const auto& /*match*/, Rewriter& rewriter) const { return lower(rewriter.root(), rewriter); }

 private:
  bool lower(Node root, Rewriter& rewriter) const {
    const std::optional<IntegerLayer> layer = dequantized_layer(root);
    if (!layer) return rewriter.decline("there is no 8-bit kernel for it");
    const Node reals = before_transpose(root.input(0));
    const Levels levels = *levels_taken(reals);
    const Node x = reals == root.input(0)
                       ? reals.input(0)
                       : operand_in_order(rewriter, reals.input(0), order_of(root.input(0)));
    return rewriter.replace(
        layer->build(rewriter, *machine, x, rewriter.scalar(levels.type, levels.zero_point), root.input(2)));
  }
};

/// Weights that no kernel will read as they are stored are made floats, so that the other kernels can pack
/// them.
struct DequantizeOtherWeights {
  static constexpr auto pattern = call<op::DequantizeLinear, op::Dequantize, op::Cast>(rest<>).where(
      pattern::predicate("constant operands", is_foldable));

  const Machine* machine = nullptr;

  bool rewrite(const auto& /*match*/, Rewriter& rewriter) const {
    if (rewriter.root().is<op::DequantizeLinear>() && is_only_packed(rewriter.root()))
      return rewriter.decline("8-bit kernels read it");
    return passes::detail::fold(machine->evaluators, SIZE_MAX, rewriter);
  }

 private:
  static bool is_only_packed(Node weights) {
    const std::vector<Use> uses = weights.users();
    return std::all_of(uses.begin(), uses.end(), [&](const Use& use) {
      return use.user.is<op::Transpose>() ? !weights.is<op::Transpose>() && is_only_packed(use.user)
                                          : use.index == 1 && dequantized_layer(use.user);
    });
  }
};

/// A Cast to f32 that follows is done along with it.
struct LowerIntegerLayer {
  static constexpr auto pattern = call<op::ConvInteger, op::MatMulInteger>(rest<>);

  const Machine* machine = nullptr;

  bool rewrite(const auto& /*match*/, Rewriter& rewriter) const { return lower(rewriter.root(), rewriter); }

 private:
  static Node cast_of(Node sums) {
    if (sums.use_count() != 1) return {};
    const Node user = sums.users()[0].user;
    const bool is_cast = user.is<op::Cast>() && user.element_type() == ElementType::f32;
    return is_cast && user.graph() == sums.graph() && !user.is_interpreted() ? user : Node();
  }

  bool lower(Node root, Rewriter& rewriter) const {
    const Operands x = root.inputs();
    if (!has_ranked_operands(root) || !has_one_zero_point(x[0], x[2]))
      return rewriter.decline("the input has no rank, or several zero points");
    const Node cast = cast_of(root);
    const auto convolution = root.as<op::ConvInteger>();
    if (auto layer = IntegerLayer::of(convolution ? &*convolution : nullptr, x[1], x[3])) {
      if (cast) layer->scales.resize(layer->zero_points.size(), 1);
      const Node zero_point = x[2] ? x[2] : Node(rewriter.scalar(x[0].element_type(), 0));
      return rewriter.replace(cast ? cast : root, layer->build(rewriter, *machine, x[0], zero_point));
    }
    if (convolution || !cast || !has_one_zero_point(x[1], x[3]))
      return rewriter.decline("there is no kernel for these weights");
    const Node a = steps_as_floats(rewriter, x[0], x[2]), b = steps_as_floats(rewriter, x[1], x[3]);
    return rewriter.replace(cast, labeled(rewriter.call<op::MatMul>(a, b), root));
  }
};

/// Folds a QuantizedLinear's first stages into its scales and bias.
struct FoldIntoScales {
  static constexpr auto pattern = call<QuantizedLinear>(rest<>);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Call<QuantizedLinear> root = match.root();
    QuantizedLinear op = *root;
    std::vector<Node> operands = root.inputs().to_vector();
    if (!PackWeights::fold_first(op.stages, root, operands, op.scales, op.bias))
      return rewriter.decline("it starts with no constant scale or shift");
    return rewriter.replace(labeled(rewriter.call(op, operands), root));
  }
};

}  // namespace graft::detail::fast
