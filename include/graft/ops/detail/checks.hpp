#pragma once

// Checks that several node types make of their operands. Each throws only for what is provably wrong.

#include <graft/core/type_list.hpp>
#include <graft/ops/inference.hpp>
#include <span>
#include <vector>

namespace graft::detail::ops {

inline void require_rank(Node operand, std::size_t rank, const char* role) {
  if (operand.shape().has_rank() && operand.shape().rank() != rank)
    fail(role, " must have rank ", rank, ", but is ", operand.type());
}

inline void require_rank_at_least(Node operand, std::size_t rank, const char* role) {
  if (operand.shape().has_rank() && operand.shape().rank() < rank)
    fail(role, " must have rank ", rank, " or more, but is ", operand.type());
}

inline void require_axis(Node operand, std::int64_t axis) {
  if (operand.shape().has_rank()) normalize_axis(axis, operand.shape().rank());
}

/// An omitted operand passes this and the checks below.
inline void require_boolean(Node operand, const char* role) {
  const ElementType type = operand ? operand.element_type() : ElementType::unknown;
  if (type != ElementType::unknown && type != ElementType::boolean)
    fail(role, " must be boolean, but is ", operand.type());
}

inline void require_integers(Node operand, const char* role) {
  const ElementType type = operand ? operand.element_type() : ElementType::unknown;
  if (type != ElementType::unknown && !is_integral(type))
    fail(role, " must hold integers, but is ", operand.type());
}

inline void require_element_count(Node operand, const Dim& count, const char* role) {
  if (operand && equal(operand.shape().element_count(), count) == Truth::no)
    fail(role, " must have ", count, count.is(1) ? " element" : " elements", ", but is ", operand.type());
}

/// ONNX's unidirectional broadcasting: `part` may stretch, and `whole` may not.
inline void require_broadcasts_into(Node part, const Shape& whole, const char* role) {
  if (!part || !part.shape().has_rank() || !whole.has_rank()) return;
  const Shape& shape = part.shape();
  bool fits = shape.rank() <= whole.rank();
  for (std::int64_t axis = -std::ssize(shape.dims()); fits && axis < 0; ++axis)
    fits = equal(shape[axis], whole[axis]) != Truth::no || equal(shape[axis], 1) != Truth::no;
  if (!fits) fail(role, " of shape ", shape, " does not broadcast to ", whole);
}

/// The better known of two sizes that have to be equal.
inline Dim unify(const Dim& a, const Dim& b, const char* what) {
  if (equal(a, b) == Truth::no) fail(what, " differ: ", a, " and ", b);
  return a.is_unknown() || b.is_constant() ? b : a;
}

/// A size that has been worked out from operands or attributes.
inline Dim checked_size(const Dim& size) {
  if (at_most(0, size) == Truth::no) fail("the result would have a size of ", size);
  return size;
}

/// Axes as indices, in the order given. Throws if one is out of range or repeated.
inline std::vector<std::size_t> distinct_axes(std::span<const std::int64_t> axes, std::size_t rank) {
  std::vector<std::size_t> indices(axes.size());
  std::vector<char> seen(rank);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    indices[i] = normalize_axis(axes[i], rank);
    if (seen[indices[i]]++ != 0) fail("axis ", axes[i], " is named twice");
  }
  return indices;
}

/// 0, 1, ..., count - 1
inline std::vector<std::int64_t> first_axes(std::size_t count) {
  std::vector<std::int64_t> axes(count);
  for (std::size_t i = 0; i < count; ++i) axes[i] = static_cast<std::int64_t>(i);
  return axes;
}

}  // namespace graft::detail::ops
