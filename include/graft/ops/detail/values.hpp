#pragma once

// Arithmetic on sizes, and the means to follow them as the values of small tensors.

#include <graft/ops/detail/checks.hpp>

namespace graft::detail::ops {

inline bool is_nonnegative(const Dim& value) { return at_most(0, value) == Truth::yes; }

/// max(a - b, 0), spelled so that it stays known when a and b are sizes.
inline Dim excess(const Dim& a, const Dim& b) { return at_most(a, b) == Truth::yes ? Dim(0) : a - min(b, a); }

inline bool divides(const Dim& divisor, const Dim& dividend) {
  return equal(dividend / divisor * divisor, dividend) == Truth::yes;
}

/// For a size and a positive divisor.
inline Dim divide_rounding_up(const Dim& size, std::int64_t divisor) {
  if (const auto number = size.constant()) return *number == 0 ? 0 : (*number - 1) / divisor + 1;
  return (divides(divisor, size) ? size : size + (divisor - 1)) / divisor;
}

inline Dim product(std::span<const Dim> dims) {
  Dim result = 1;
  for (const Dim& dim : dims) result = result * dim;
  return result;
}

inline Dim truth_value(Truth truth) {
  return truth == Truth::unknown ? Dim() : Dim(truth == Truth::yes ? 1 : 0);
}

/// The operand's values, if any are known and `result` is small enough to carry some.
inline std::optional<std::vector<Dim>> values_to_follow(Node operand, const Type& result) {
  if (operand.type().values().empty() && !operand.is<Constant>()) return std::nullopt;
  if (!result.shape().is_static() || !operand.shape().is_static()) return std::nullopt;
  const std::int64_t count = result.shape().element_count().constant().value_or(0);
  return count > 0 && count <= std::int64_t{Type::max_values} ? known_values(operand) : std::nullopt;
}

/// The type of `operand` under another shape, with its elements in the same order.
inline Type reshaped_type(Node operand, Shape shape) {
  const Type result(operand.element_type(), std::move(shape));
  auto values = values_to_follow(operand, result);
  return values ? with_known_values(result, std::move(*values)) : result;
}

/// How far apart neighbours along each axis lie in a row-major tensor.
inline Extents row_major_strides(const Extents& extents) {
  Extents strides(extents.size(), 1);
  for (std::size_t axis = extents.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * extents[axis];
  return strides;
}

/// Where a result's elements lie among its operand's, for Transpose, Slice, Split and Expand.
struct Layout {
  std::int64_t offset = 0;
  /// One for each axis of the result.
  Extents strides;
};

/// The layout that repeats a tensor of `extents` to fill a result of `rank`.
inline Layout broadcast_layout(const Extents& extents, std::size_t rank) {
  Layout layout{0, row_major_strides(extents)};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) layout.strides[axis] = 0;
  }
  layout.strides.insert(layout.strides.begin(), rank - extents.size(), 0);
  return layout;
}

/// `result`, which is static and not empty, with the values that `layout` picks for it.
inline Type with_values_at(const Type& result, const std::vector<Dim>& source, const Layout& layout) {
  const Extents extents = *result.shape().extents();
  std::vector<Dim> values(element_count(extents));
  for (std::size_t i = 0; i < values.size(); ++i) {
    auto rest = static_cast<std::int64_t>(i);
    std::int64_t position = layout.offset;
    for (std::size_t axis = extents.size(); axis-- > 0; rest /= extents[axis])
      position += rest % extents[axis] * layout.strides[axis];
    values[i] = source.at(static_cast<std::size_t>(position));
  }
  return with_known_values(result, std::move(values));
}

/// `result`, with `change` of each of the operand's values.
[[gnu::noinline]] inline Type map_values(const Type& result, Node operand, Dim (*change)(const Dim&)) {
  auto values = values_to_follow(operand, result);
  if (!values) return result;
  for (Dim& value : *values) value = change(value);
  return with_known_values(result, std::move(*values));
}

/// The shape whose sizes an operand lists.
inline Shape listed_shape(Node sizes) {
  require_integers(sizes, "the shape");
  auto values = known_values(sizes);
  if (!values) return Shape::unranked();
  for (const Dim& size : *values) checked_size(size);
  return std::move(*values);
}

/// The operand's type, where only the rank is sure to be kept.
inline Type type_of_same_rank(Node operand) {
  const Shape& shape = operand.shape();
  return {operand.element_type(), shape.has_rank() ? Shape::of_rank(shape.rank()) : shape};
}

}  // namespace graft::detail::ops
