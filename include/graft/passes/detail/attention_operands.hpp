#pragma once

// Operands as Attention and RotaryEmbedding need them. Runtimes take less than the operators' definitions
// allow.

#include <cmath>
#include <graft/ops/attention.hpp>
#include <graft/ops/logic.hpp>
#include <graft/passes/detail/view_calls.hpp>

namespace graft::passes::detail {

/// `value`, repeated along one axis to the size that `like` has on another.
inline Node stretched(Builder& builder, Node value, std::int64_t axis, Node like, std::int64_t like_axis) {
  if (equal(value.shape()[axis], like.shape()[like_axis]) == Truth::yes) return value;
  const auto later_axes = value.shape().rank() - 1 - normalize_axis(axis, value.shape().rank());
  const Node size = builder.call<op::Gather>(builder.call<op::Shape>(like), Tensor::list(Extents{like_axis}));
  if (later_axes == 0) return builder.call<op::Expand>(value, size);
  return builder.call<op::Expand>(value,
                                  builder.call<op::Concat>(size, Tensor::list(Extents(later_axes, 1))));
}

/// ONNX Runtime takes a row of the lowest number to be masked out and gives zeros, where a softmax gives
/// equal weights. The next number up hides a key just as well, and is not special.
inline Node without_lowest(Builder& builder, Node mask) {
  const bool is_half = mask.element_type() == ElementType::f16;
  const float lowest = is_half ? -65504 : std::numeric_limits<float>::lowest();
  const float next = is_half ? -65472 : std::nextafter(lowest, 0.0F);
  const auto raised = [&](Constant constant) -> Node {
    std::vector<float> values = constant->to_vector<float>();
    if (std::find(values.begin(), values.end(), lowest) == values.end()) return constant;
    std::replace(values.begin(), values.end(), lowest, next);
    return builder.constant(
        is_half ? Tensor::of(constant->extents(), std::vector<Half>(values.begin(), values.end()))
                : Tensor::of(constant->extents(), values));
  };
  if (mask.is<Constant>()) return raised(mask.as<Constant>());
  if (mask.is<op::Where>() && mask.input(1).is<Constant>() && mask.input(2).is<Constant>())
    return builder.call<op::Where>(mask.input(0), raised(mask.input(1).as<Constant>()),
                                   raised(mask.input(2).as<Constant>()));
  return builder.call<op::Where>(builder.call<op::Equal>(mask, lowest), next, mask);
}

/// `value` with its heads one after another in the last axis, if that takes no Transpose. Else empty.
inline Node with_heads_merged(Builder& builder, Node value) {
  const Shape& shape = value.shape();
  if (!shape.has_rank(4) || !shape[1].is_constant() || !shape[3].is_constant()) return {};
  if (const auto rotary = value.as<op::RotaryEmbedding>()) {
    std::vector<Node> operands = value.inputs().to_vector();
    if (value.use_count() != 1 || operands[0].is<op::RotaryEmbedding>()) return {};
    operands[0] = with_heads_merged(builder, operands[0]);
    op::RotaryEmbedding merged = *rotary;
    merged.num_heads = shape[1].constant();
    return operands[0] ? Node(builder.call(merged, operands)) : Node();
  }
  View view = view_of(value, layout_chain(value));
  if (!view.transpose({0, 2, 1, 3})) return {};
  view.shape = {shape[0], shape[2], shape[1] * shape[3]};
  const Node merged = calls_for(view, builder, false);
  for (Node call = merged; call && call != view.source; call = call.input(0)) {
    if (call.is<op::Transpose>()) return {};
  }
  return merged;
}

/// Keys or values before each of their heads was repeated for a group of queries. Empty if none was.
inline Node without_repeated_heads(Builder& builder, Node value) {
  const View view = view_of(value, layout_chain(value));
  if (!view.source.is<op::Expand>() || view.runs != View{view.source}.runs) return {};
  const Shape& all = value.shape();
  const Shape& groups = view.source.shape();
  const Node x = view.source.input(0);
  const bool repeats_each_head = equal(x.shape(), {all[0], groups[1], 1, all[2], all[3]}) == Truth::yes &&
                                 equal(groups, {all[0], groups[1], groups[2], all[2], all[3]}) == Truth::yes;
  return repeats_each_head ? reshaped_by_constant(builder, x, {all[0], groups[1], all[2], all[3]}) : Node();
}

}  // namespace graft::passes::detail
