#pragma once

// Node types that read a shape, or change it and leave the elements in their order.

#include <graft/ops/detail/reshape.hpp>

namespace graft {
namespace detail::ops {

/// The sizes from axis `start` up to `end`. Both may be negative, and are clamped.
inline std::vector<Dim> sizes_between(const Shape& shape, std::int64_t start, std::int64_t end) {
  const auto rank = static_cast<std::int64_t>(shape.rank());
  const auto clamped = [&](std::int64_t axis) {
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const auto first = shape.dims().begin();
  return {first + clamped(start), first + std::max(clamped(start), clamped(end))};
}

inline Shape flattened(const Shape& shape, std::int64_t axis) {
  if (!shape.has_rank()) return {axis == 0 ? Dim(1) : Dim(), Dim()};
  if (axis != std::ssize(shape.dims())) normalize_axis(axis, shape.rank());
  return {product(sizes_between(shape, 0, axis)), product(sizes_between(shape, axis, INT64_MAX))};
}

inline Shape without_all_ones(const Shape& shape) {
  std::vector<Dim> dims;
  for (const Dim& dim : shape.dims()) {
    if (equal(dim, 1) == Truth::unknown) return Shape::unranked();
    if (!dim.is(1)) dims.push_back(dim);
  }
  return dims;
}

inline Shape squeezed(const Shape& shape, Node axes_operand) {
  require_integers(axes_operand, "the axes");
  if (!shape.has_rank()) return shape;
  if (!axes_operand || axes_operand.shape().element_count().is(0)) return without_all_ones(shape);
  const auto axes = known_integers(axes_operand);
  if (!axes) {
    const bool one_goes = axes_operand.shape().element_count().is(1) && shape.rank() > 0;
    return one_goes ? Shape::of_rank(shape.rank() - 1) : Shape::unranked();
  }
  std::vector<char> goes(shape.rank());
  for (const std::int64_t axis : *axes) {
    goes[normalize_axis(axis, shape.rank())] = 1;
    if (equal(shape[axis], 1) == Truth::no) fail("axis ", axis, " of shape ", shape, " is not of size 1");
  }
  std::vector<Dim> dims;
  for (std::size_t axis = 0; axis < goes.size(); ++axis) {
    if (goes[axis] == 0) dims.push_back(shape.dims()[axis]);
  }
  return dims;
}

inline Shape unsqueezed(const Shape& shape, Node axes_operand) {
  require_integers(axes_operand, "the axes");
  const auto listed = known_values(axes_operand);
  if (!shape.has_rank() || !listed) return Shape::unranked();
  const std::size_t rank = shape.rank() + listed->size();
  const auto axes = Shape(*listed).extents();
  if (!axes) return Shape::of_rank(rank);
  std::vector<Dim> dims(rank);
  for (const std::size_t axis : distinct_axes(*axes, rank)) dims[axis] = 1;
  auto next = shape.dims().begin();
  for (Dim& dim : dims) {
    if (dim.is_unknown()) dim = *next++;
  }
  return dims;
}

}  // namespace detail::ops

namespace op {

/// `(x) -> sizes`: The operand's sizes from axis `start` up to `end`, as a list.
struct Shape {
  static constexpr Arity arity{1};

  std::int64_t start = 0;
  std::optional<std::int64_t> end = {};

  static void attributes(auto& self, auto& visit) {
    visit("start", self.start);
    visit("end", self.end);
  }

  Type infer(Operands x) const {
    if (!x[0].shape().has_rank()) return {ElementType::i64, {Dim()}};
    std::vector<Dim> sizes = detail::ops::sizes_between(x[0].shape(), start, end.value_or(INT64_MAX));
    const Type list(ElementType::i64, {std::ssize(sizes)});
    return detail::ops::with_known_values(list, std::move(sizes));
  }
};

/// `(x) -> count`: The number of elements, as a scalar.
struct Size {
  static constexpr Arity arity{1};

  Type infer(Operands x) const {
    return detail::ops::with_known_values({ElementType::i64, {}}, {x[0].shape().element_count()});
  }
};

/// `(x, shape) -> y`: The same elements in another shape, in which -1 takes what is left.
struct Reshape {
  static constexpr Arity arity{2};

  /// Whether a 0 in the shape means a size of 0, rather than that axis's old size.
  bool allowzero = false;

  static void attributes(auto& self, auto& visit) { visit("allowzero", self.allowzero); }

  Type infer(Operands x) const {
    detail::ops::require_integers(x[1], "the shape");
    auto target = known_values(x[1]);
    if (!target) return {x[0].element_type(), graft::Shape::unranked()};
    return detail::ops::reshaped_type(
        x[0], detail::ops::ReshapeTarget(x[0].shape(), std::move(*target), allowzero).result());
  }
};

/// `(x) -> y`: A matrix whose rows span the axes from `axis` on.
struct Flatten {
  static constexpr Arity arity{1};

  std::int64_t axis = 1;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const {
    return detail::ops::reshaped_type(x[0], detail::ops::flattened(x[0].shape(), axis));
  }
};

/// `(x, [axes]) -> y`: Drops those axes, or else all of size 1.
struct Squeeze {
  static constexpr Arity arity{1, 2};

  Type infer(Operands x) const {
    return detail::ops::reshaped_type(x[0], detail::ops::squeezed(x[0].shape(), x[1]));
  }
};

/// `(x, axes) -> y`: Adds axes of size 1, which are counted in the result.
struct Unsqueeze {
  static constexpr Arity arity{2};

  Type infer(Operands x) const {
    return detail::ops::reshaped_type(x[0], detail::ops::unsqueezed(x[0].shape(), x[1]));
  }
};

/// This header's node types. The list may grow.
using ShapeOps = TypeList<Shape, Size, Reshape, Flatten, Squeeze, Unsqueeze>;

}  // namespace op
}  // namespace graft
