#pragma once

// Orders of axes, and moving a Transpose through the calls that do not mind it.

#include <graft/eval/movement.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/pattern/predicates.hpp>
#include <vector>

namespace graft::detail {

/// A Transpose's order spelled out. Empty if the rank is unknown or zero.
inline Extents axis_order(Call<op::Transpose> transpose) {
  const std::vector<std::size_t> axes = permutation(transpose->perm, transpose.shape().dims().size());
  return {axes.begin(), axes.end()};
}

/// One entry of `axis_order`, for tests that run at every Transpose and so should not allocate.
inline std::int64_t source_axis(Call<op::Transpose> transpose, std::int64_t axis) {
  const auto rank = std::ssize(transpose.shape().dims());
  const std::int64_t source =
      transpose->perm.empty() ? -1 - axis : transpose->perm[static_cast<std::size_t>(axis)];
  return source < 0 ? source + rank : source;
}

/// Whether the axes that may be longer than 1 stay in order, where `source_of(axis)` is the operand's axis
/// that one of the `result` comes from.
bool moves_no_element(const Shape& result, const auto& source_of) {
  for (std::int64_t axis = 0, last = -1; axis < std::ssize(result.dims()); ++axis) {
    if (result[axis].is(1)) continue;
    const std::int64_t source = source_of(axis);
    if (source < std::exchange(last, source)) return false;
  }
  return result.has_rank();
}

inline constexpr auto keeps_element_order =
    pattern::predicate("the other axes left in order", [](Call<op::Transpose> transpose) {
      return moves_no_element(transpose.shape(),
                              [&](std::int64_t axis) { return source_axis(transpose, axis); });
    });

inline Extents undoing(const Extents& order) {
  Extents inverse(order.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    inverse[static_cast<std::size_t>(order[i])] = static_cast<std::int64_t>(i);
  return inverse;
}

/// The one order that does `first`, then `second`.
inline Extents one_order(const Extents& first, Extents second) {
  for (std::int64_t& axis : second) axis = first[static_cast<std::size_t>(axis)];
  return second;
}

/// `x` in another order, with no more calls than that takes: a Transpose that x is takes the order up.
inline Node in_order(Builder& builder, Node x, Extents order) {
  if (const auto inner = x.as<op::Transpose>(); inner && inner.shape().has_rank(order.size())) {
    order = one_order(axis_order(inner), std::move(order));
    x = inner.input(0);
  }
  return std::is_sorted(order.begin(), order.end()) ? x : builder.call(op::Transpose{std::move(order)}, x);
}

/// Whether an operand broadcasts alike in every order of the axes.
inline bool is_one_element(Node operand) { return !operand || operand.shape().element_count().is(1); }

/// A constant operand of a call whose axes are to take this order.
inline Node constant_in_order(Builder& builder, const Tensor& value, const Extents& order) {
  Extents aligned = value.extents();
  aligned.insert(aligned.begin(), order.size() - aligned.size(), 1);
  const std::array operands{value.reshaped(aligned).aligned()};
  return builder.constant(evaluate(op::Transpose{order}, Inputs(operands)));
}

/// Whether the call, of this rank, can run on operands whose axes are in any one order.
inline bool ignores_order(Node call, std::size_t rank) {
  if (call.kind() != NodeKind::call || !call.shape().has_rank(rank)) return false;
  if (!has(call.op().traits, Traits::elementwise) && !call.is<op::Concat>() && !call.is<op::Softmax>())
    return false;
  const Operands inputs = call.inputs();
  return std::all_of(inputs.begin(), inputs.end(), [&](Node input) {
    if (input && input.is<Constant>()) return is_computable(input.element_type());
    return is_one_element(input) || input.shape().has_rank(rank);
  });
}

/// A call that `ignores_order`, on operands that have been put in this order.
inline Node call_in_order(Builder& builder, Node call, const Extents& order, std::span<const Node> operands) {
  const auto moved = [&](std::int64_t axis) { return undoing(order)[normalize_axis(axis, order.size())]; };
  if (const auto concat = call.as<op::Concat>())
    return builder.call(op::Concat{moved(concat->axis)}, operands);
  if (const auto softmax = call.as<op::Softmax>()) {
    op::Softmax turned = *softmax;
    turned.axis = moved(turned.axis);
    return builder.call(turned, operands);
  }
  return builder.call_like(call, operands);
}

}  // namespace graft::detail
