#pragma once

// Operands as Attention and RotaryEmbedding need them. Runtimes take less than the operators' definitions
// allow.

#include <algorithm>
#include <graft/ops/attention.hpp>
#include <graft/passes/detail/view_calls.hpp>

namespace graft::passes::detail {

/// A list of one size of `x`. It is read from before the calls that arrange heads, which are likely to go.
inline Node listed_size(Builder& builder, Node x, std::int64_t axis) {
  constexpr int most_calls = 8;
  const auto is_alike = [size = x.shape()[axis]](const Dim& other) {
    return equal(size, other) == Truth::yes;
  };
  for (int i = 0; i < most_calls && (is_layout_call(x) || is_call_of<op::Expand, op::RotaryEmbedding>(x));
       ++i) {
    const std::vector<Dim>& earlier = x.input(0).shape().dims();
    const auto found = std::find_if(earlier.begin(), earlier.end(), is_alike);
    if (found == earlier.end()) break;
    axis = found - earlier.begin();
    x = x.input(0);
  }
  return builder.call<op::Gather>(builder.call<op::Shape>(x), Tensor::list(Extents{axis}));
}

/// `value`, repeated along one axis to the size that `like` has on another.
inline Node stretched(Builder& builder, Node value, std::int64_t axis, Node like, std::int64_t like_axis) {
  if (equal(value.shape()[axis], like.shape()[like_axis]) == Truth::yes) return value;
  const auto later_axes = value.shape().rank() - 1 - normalize_axis(axis, value.shape().rank());
  const Node size = listed_size(builder, like, like_axis);
  if (later_axes == 0) return builder.call<op::Expand>(value, size);
  return builder.call<op::Expand>(value,
                                  builder.call<op::Concat>(size, Tensor::list(Extents(later_axes, 1))));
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
