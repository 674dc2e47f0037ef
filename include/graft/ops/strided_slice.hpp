#pragma once

#include <graft/ops/detail/slice.hpp>

namespace graft {
namespace op {

/// `(x, begin, end, [strides]) -> y`: NumPy's basic indexing. Entry i of the lists and bit i of each mask
/// make up the i-th index. Axes that no entry reaches stay whole.
struct StridedSlice {
  static constexpr Arity arity{3, 4};

  /// The entry's begin is ignored, and the slice starts as early as it can.
  std::int64_t begin_mask = 0;
  /// Likewise for the end.
  std::int64_t end_mask = 0;
  /// The entry stands for all axes that the others leave.
  std::int64_t ellipsis_mask = 0;
  /// The entry adds an axis of size 1.
  std::int64_t new_axis_mask = 0;
  /// The entry takes the one element at its begin, and drops the axis.
  std::int64_t shrink_axis_mask = 0;

  static void attributes(auto& self, auto& visit) {
    visit("begin_mask", self.begin_mask);
    visit("end_mask", self.end_mask);
    visit("ellipsis_mask", self.ellipsis_mask);
    visit("new_axis_mask", self.new_axis_mask);
    visit("shrink_axis_mask", self.shrink_axis_mask);
  }

  Type infer(Operands x) const;
};

}  // namespace op

namespace detail::ops {

/// What a StridedSlice takes of one axis of its operand. Each part is a number if the size and the bounds
/// are.
struct StridedAxis {
  /// Counted from 0.
  Dim start;
  Dim count;
  Dim step = 1;
  bool is_dropped = false;
};

/// A StridedSlice with its masks applied.
struct ResolvedStridedSlice {
  /// One for each axis of the operand.
  std::vector<StridedAxis> axes;
  /// The axes of the result that are new.
  Extents new_axes;
  std::vector<Dim> result;

  void add(const StridedAxis& axis) {
    axes.push_back(axis);
    if (!axis.is_dropped) result.push_back(axis.count);
  }

  /// Where the result's elements lie, with an axis for each of the operand's. Nothing unless all is numbers.
  std::optional<Layout> layout(const Extents& extents) const {
    Layout found{0, row_major_strides(extents)};
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const StridedAxis& axis = axes[i];
      if (!Shape{axis.start, axis.count, axis.step}.is_static()) return std::nullopt;
      found.offset += *axis.start.constant() * found.strides[i];
      found.strides[i] *= *axis.count.constant() > 1 ? *axis.step.constant() : 1;
    }
    return found;
  }

  /// The result's shape, before axes are dropped or added.
  Shape counts() const {
    std::vector<Dim> dims(axes.size());
    for (std::size_t i = 0; i < dims.size(); ++i) dims[i] = axes[i].count;
    return dims;
  }
};

inline bool mask_has(std::int64_t mask, std::size_t entry) { return entry < 64 && (mask >> entry & 1) != 0; }

inline StridedAxis shrunk_axis(const Dim& size, const Dim& index) {
  const Dim start = is_nonnegative(index) ? index : at_most(index, -1) == Truth::yes ? size + index : Dim();
  if (at_most(0, start) == Truth::no || at_most(start, size - 1) == Truth::no)
    fail("index ", index, " is out of range for an axis of size ", size);
  return {start, 1, 1, true};
}

/// A bound that is left out is masked.
inline StridedAxis strided_axis(const Dim& size, const std::optional<Dim>& begin,
                                const std::optional<Dim>& end, const Dim& step) {
  if (step.is(0)) fail("a stride is 0");
  if (!step.is_constant()) return {{}, {}, step};
  const bool forward = *step.constant() > 0;
  SliceBounds bounds{0, begin.value_or(forward ? 0 : -1), end.value_or(forward ? INT64_MAX : INT64_MIN),
                     step};
  if (forward) return {forward_index(bounds.start, size), slice_length(size, bounds), step};
  // Backwards NumPy takes nothing from before the first element, or up to an end past the last. A Slice does.
  if (at_most(bounds.start + size, -1) == Truth::yes || at_most(size, bounds.end) == Truth::yes)
    return {0, 0, step};
  if (Shape{size, bounds.start, bounds.end}.is_static()) {
    const auto [first, count] = slice_of(*size.constant(), bounds);
    return {first, count, step};
  }
  return {bounds.start.is(-1) ? size - 1 : Dim(), slice_length(size, bounds), step};
}

/// Nothing if the operand's rank or the number of entries is not known.
inline std::optional<ResolvedStridedSlice> resolve_strided_slice(const op::StridedSlice& op, Operands x) {
  const Shape& shape = x[0].shape();
  const auto begins = known_values(x[1]);
  if (!shape.has_rank() || !begins) return std::nullopt;
  const std::size_t count = begins->size();
  const std::vector<Dim> ends = known_values(x[2]).value_or(std::vector<Dim>(count));
  const std::vector<Dim> steps = known_values(x[3]).value_or(std::vector<Dim>(count, x[3] ? Dim() : 1));
  if (ends.size() != count || steps.size() != count) fail("begin, end and strides differ in length");

  std::size_t indexed = 0;
  for (std::size_t i = 0; i < count; ++i) indexed += mask_has(op.ellipsis_mask | op.new_axis_mask, i) ? 0 : 1;
  if (indexed > shape.rank()) fail(indexed, " indices are too many for shape ", shape);
  ResolvedStridedSlice slice;
  const auto next_size = [&] { return shape.dims()[slice.axes.size()]; };
  std::size_t whole = shape.rank() - indexed;
  const auto add_whole_axes = [&] {
    for (; whole > 0; --whole) slice.add({0, next_size()});
  };
  for (std::size_t i = 0; i < count; ++i) {
    const auto begin = mask_has(op.begin_mask, i) ? std::nullopt : std::optional((*begins)[i]);
    const auto end = mask_has(op.end_mask, i) ? std::nullopt : std::optional(ends[i]);
    if (mask_has(op.ellipsis_mask, i)) {
      add_whole_axes();
    } else if (mask_has(op.new_axis_mask, i)) {
      slice.new_axes.push_back(std::ssize(slice.result));
      slice.result.emplace_back(1);
    } else if (mask_has(op.shrink_axis_mask, i)) {
      slice.add(shrunk_axis(next_size(), begin.value_or(0)));
    } else {
      slice.add(strided_axis(next_size(), begin, end, steps[i]));
    }
  }
  add_whole_axes();
  return slice;
}

}  // namespace detail::ops

inline Type op::StridedSlice::infer(Operands x) const {
  for (const Node list : x.after(1)) detail::ops::require_integers(list, "a list of bounds or strides");
  const auto slice = detail::ops::resolve_strided_slice(*this, x);
  if (!slice) return {x[0].element_type(), graft::Shape::unranked()};
  Type result(x[0].element_type(), slice->result);
  const auto values = detail::ops::values_to_follow(x[0], result);
  const auto layout = values ? slice->layout(*x[0].shape().extents()) : std::nullopt;
  if (!layout) return result;
  return result.with_values(
      detail::ops::with_values_at({x[0].element_type(), slice->counts()}, *values, *layout).values());
}

}  // namespace graft
