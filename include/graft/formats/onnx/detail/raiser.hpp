#pragma once

#include <graft/formats/onnx/detail/dialect.hpp>
#include <graft/formats/onnx/detail/opset_changes.hpp>
#include <graft/formats/onnx/detail/retired_operators.hpp>
#include <graft/formats/onnx/detail/standard_rows.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ir/detail/file_names.hpp>

namespace graft::onnx::detail {

/// Throws unless the nodes in field `number` of a message that is kept whole mean the same at opset `to`.
inline void check_unchanged(std::string_view message, std::uint32_t number, int from, int to) {
  NodeMessage node;
  for (const std::string_view bytes : repeated_field(message, number)) {
    node.parse(bytes);
    try {
      Draft draft(node, node.op_type, {}, to);
      if (is_standard(node.domain)) advance(draft, from, true);
      for (const std::string_view graph : node.graphs) check_unchanged(graph, GraphField::node, from, to);
    } catch (const Error& error) {
      throw error.within(node.place());
    }
  }
}

inline std::string raised_function(std::string_view function, int opset) try {
  Message out;
  for (Field field(function); field.next();) {
    if (field.number() != FunctionField::opset_import || !is_standard(decode_import(field.bytes()).domain)) {
      out.borrow(field.whole());
      continue;
    }
    Import import = decode_import(field.bytes());
    if (import.version < oldest_opset) fail("graft cannot raise opset ", import.version);
    check_unchanged(function, FunctionField::node, import.version, opset);
    import.version = std::max(import.version, opset);
    out.add_message(FunctionField::opset_import, encode_import(import));
  }
  return out.flattened();
} catch (const Error& error) {
  throw error.within("function " + quote(bytes_field(function, FunctionField::name)));
}

inline ModelSource raised_source(ModelSource source, int from, int opset) {
  for (std::string& function : source.functions) function = raised_function(function, opset);
  for (const std::string& step : source.training_info) {
    for (const std::uint32_t graph : {TrainingField::initialization, TrainingField::algorithm})
      check_unchanged(bytes_field(step, graph), GraphField::node, from, opset);
  }
  for (Import& import : source.imports) {
    if (is_standard(import.domain)) import.version = opset;
  }
  source.ir_version = std::max(source.ir_version, ir_version_for(opset));
  source.as_read = {};
  return source;
}

/// Finds all that must change, or throws, before it changes anything.
class Raiser {
 public:
  Raiser(const Model& model, const OperatorTable& table, int from, int to)
      : table_(table), from_(from), to_(to) {
    for_each_node(model.graph(), [&](Node node) {
      try {
        plan(node);
      } catch (const Error& error) {
        throw error.within(graft::detail::ir::as_in_file(node));
      }
    });
  }

  void apply() {
    // A draft holds handles to its operands, so users are replaced before what they use.
    for (; !drafts_.empty(); drafts_.pop_back()) convert(drafts_.back().first, drafts_.back().second);
    for (; !retired_.empty(); retired_.pop_back()) renew_retired(retired_.back());
    for (const Node node : flat_) {
      if (!node.is_alive()) continue;
      if (node.is<op::FlatSoftmax>()) {
        unflatten<op::Softmax>(node, node.as<op::FlatSoftmax>()->axis);
      } else {
        unflatten<op::LogSoftmax>(node, node.as<op::FlatLogSoftmax>()->axis);
      }
    }
    for (const Node node : resizes_) {
      if (node.is_alive()) renew_resize(node);
    }
    for (const Node node : attentions_) {
      if (node.is_alive()) drop_head_counts(node.as<op::Attention>());
    }
    for (const Node node : spelled_) {
      if (node.is_alive()) node.set_spelling({format_name, node.spelling().op, to_});
    }
  }

 private:
  struct Retired {
    Node node;
    ScaledCurve form;
    ElementType type;
  };

  void plan(Node node) {
    if (const auto opaque = node.as<op::Opaque>()) {
      if (!is_standard(opaque->domain)) return;
      message_.parse(opaque->encoded);
      Draft draft(message_, opaque->op_type, node.inputs().to_vector(), to_);
      if (plan_retired(node, draft)) return;
      advance(draft, from_);
      if (draft.is_changed) drafts_.emplace_back(opaque, std::move(draft));
    } else if ((node.is<op::FlatSoftmax>() || node.is<op::FlatLogSoftmax>()) &&
               to_ > row<op::FlatSoftmax>.until) {
      flat_.push_back(node);
    } else if (is_outdated_resize(node)) {
      if (!node.is<op::Resize>() && to_ > 10) resize_attributes(node);
      resizes_.push_back(node);
    } else if (const Operator* op = table_.find(node); op != nullptr && op->row->domain.empty()) {
      if (to_ > op->row->until) fail_to_convert(op->row->until + 1);
      if (is_integral(node.element_type())) check_takes_integers(op->row->name, from_, to_);
      if (node.is<op::Attention>() && to_ >= 25 && node.input(0).shape().has_rank(4))
        attentions_.push_back(node);
      if (node.spelling().format == format_name) spelled_.push_back(node);
    }
  }

  bool plan_retired(Node node, const Draft& draft) {
    if (from_ > last_experimental_opset || to_ <= last_experimental_opset) return false;
    const auto form = as_scaled_curve(draft);
    if (!form) return false;
    const ElementType type = element_type_through_retired(node.input(0));
    if (!is_floating(type) && (type != ElementType::unknown || to_ < row<op::CastLike>.since)) return false;
    retired_.push_back({node, *form, type});
    return true;
  }

  static void renew_retired(const Retired& old) {
    if (!old.node.is_alive()) return;
    Builder builder(old.node.graph());
    const std::array operands = spell_out(old.form, old.node.input(0), old.type, builder);
    if (old.form.bias) return replace(old.node, op::Add{}, operands);
    replace(old.node, op::Mul{}, operands);
  }

  /// As `step::attention_heads` does for an Opaque.
  static void drop_head_counts(Call<op::Attention> old) {
    if (!old->q_num_heads && !old->kv_num_heads) return;
    op::Attention attention = *old;
    attention.q_num_heads = attention.kv_num_heads = std::nullopt;
    replace(old, attention, old.inputs().to_vector());
  }

  /// Throws for a Resize whose coordinates the new opset lacks.
  bool is_outdated_resize(Node node) const {
    const auto resize = node.as<op::Resize>();
    if (!resize) return node.is<op::Resize10>() || (node.is<op::Upsample>() && to_ > 9);
    if (from_ >= 13 || to_ < 13) return false;
    if (resize->coordinate_transformation_mode == op::CoordinateMode::tf_half_pixel_for_nn)
      fail_to_convert(13);
    // An empty tensor used to stand for the scales when there were sizes.
    return node.input(2) && is_given(node.input(3)) != Truth::no;
  }

  /// The Resize for an Upsample or a Resize10. Throws if it rounds both up and down, or may.
  static op::Resize resize_attributes(Node early) {
    const auto upsample = early.as<op::Upsample>();
    op::Resize resize{upsample ? upsample->mode : early.as<op::Resize10>()->mode,
                      op::CoordinateMode::asymmetric};
    if (resize.mode != op::ResizeMode::nearest) return resize;
    const auto scales = early.input(1).as<Constant>();
    const auto rounding = upsample ? op::NearestMode::floor : early_rounding(scales ? *scales : Tensor());
    if (!rounding) fail_to_convert(11);
    resize.nearest_mode = *rounding;
    return resize;
  }

  void renew_resize(Node old) const {
    std::vector<Node> operands = old.inputs().to_vector();
    if (const auto resize = old.as<op::Resize>()) {
      operands[2] = {};
      return replace(old, *resize, operands);
    }
    if (to_ == 10) return replace(old, op::Resize10{old.as<op::Upsample>()->mode}, operands);
    const Node no_region =
        to_ < 13 ? Builder(old.graph()).constant(Tensor::list(std::vector<float>())) : Node();
    replace(old, resize_attributes(old), std::array{operands[0], no_region, operands[1]});
  }

  /// Keeps the type, so that nothing downstream can come to disagree.
  template <class Op>
  static void replace(Node old, const Op& op, std::span<const Node> operands) {
    const Node replacement = Builder(old.graph()).call_erased(op_info<Op>, &op, operands, &old.type());
    replacement.set_name(old.name());
    replacement.set_label(old.label());
    if (const Extras* extras = Access::live(old).extras) Access::live(replacement).ensure_extras() = *extras;
    FuncGraphManager::manage(old.graph()).replace(old, replacement);
    if (old.is_alive()) drop_if_dead(Access::live(old));
  }

  static void convert(Call<op::Opaque> old, const Draft& draft) {
    if (!old.is_alive()) return;
    Builder builder(old.graph());
    std::vector<Node> operands;
    for (const Draft::Operand& operand : draft.operands) {
      const Node node = operand.constant ? builder.constant(operand.constant) : operand.node;
      operands.push_back(operand.needs_cast ? builder.call<op::CastLike>(node, operands[0]) : node);
    }
    replace(old, op::Opaque{old->domain, draft.op_type, old->result, draft.encoded(old->encoded)}, operands);
  }

  template <class Softmax>
  void unflatten(Node old, std::int64_t axis) const {
    const Node x = old.input(0);
    const std::int64_t rank = std::ssize(x.shape().dims());
    bool only_axis = x.shape().has_rank();
    for (std::int64_t later = (axis < 0 ? axis + rank : std::min(axis, rank)) + 1; only_axis && later < rank;
         ++later)
      only_axis = x.shape()[later].is(1);
    if (only_axis) return replace(old, Softmax{axis}, std::array{x});
    Builder builder(old.graph());
    const Type matrix(x.element_type(), Shape::of_rank(2));
    const op::Flatten flatten{axis};
    const Node rows =
        builder.call<Softmax>(builder.call_erased(op_info<op::Flatten>, &flatten, std::array{x}, &matrix));
    replace(old, op::Reshape{.allowzero = to_ >= 14}, std::array<Node, 2>{rows, builder.call<op::Shape>(x)});
  }

  const OperatorTable& table_;
  int from_;
  int to_;
  NodeMessage message_;
  std::vector<std::pair<Call<op::Opaque>, Draft>> drafts_;
  std::vector<Retired> retired_;
  std::vector<Node> attentions_;
  std::vector<Node> flat_;
  std::vector<Node> resizes_;
  std::vector<Node> spelled_;
};

inline void raise(Model& model, int opset, const OperatorTable& fallback) try {
  check_opset(opset);
  const auto* source = model.user_data().get<ModelSource>();
  const OperatorTable& table = source != nullptr ? *source->table : fallback;
  const bool has_opset = model.format().format() == format_name;
  const int from = has_opset ? model.format().version() : opset;
  if (opset < from) fail("the model has opset ", from, ", and cannot be lowered to ", opset);
  if (opset == from && has_opset) return;
  if (from < oldest_opset)
    fail("the model has opset ", from, ", and graft raises only from ", oldest_opset, " on");
  Raiser raiser(model, table, from, opset);
  if (source == nullptr) {
    raiser.apply();
    return model.set_format(target_for(table, opset));
  }
  ModelSource raised = raised_source(*source, from, opset);
  raiser.apply();
  model.set_format(target_for(raised, opset));
  model.user_data().set(std::move(raised));
} catch (const protozero::exception&) {
  fail_damaged();
}

}  // namespace graft::onnx::detail
