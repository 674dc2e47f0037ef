#pragma once

// Which elements a Slice takes.

#include <algorithm>
#include <graft/ops/detail/values.hpp>

namespace graft::detail::ops {

/// What a Slice asks of one axis.
struct SliceBounds {
  std::size_t axis = 0;
  Dim start;
  Dim end;
  Dim step;
};

/// The first index and the number of elements, where everything is a number.
inline std::pair<std::int64_t, std::int64_t> slice_of(std::int64_t size, const SliceBounds& bounds) {
  if (size <= 0) return {0, 0};
  const std::int64_t step = *bounds.step.constant();
  const auto index = [&](const Dim& bound, std::int64_t lowest) {
    const std::int64_t value = *bound.constant();
    return std::clamp(value < 0 ? value + size : value, lowest, step > 0 ? size : size - 1);
  };
  const std::int64_t first = index(bounds.start, 0);
  // ONNX Runtime takes the largest integer to mean "to the end" in either direction.
  const bool to_the_start = step < 0 && (bounds.end.is(INT64_MAX) || bounds.end.is(INT32_MAX));
  const std::int64_t distance = (to_the_start ? -1 : index(bounds.end, step > 0 ? 0 : -1)) - first;
  if (step > 0) return {first, distance > 0 ? (distance - 1) / step + 1 : 0};
  return {first, distance < 0 ? (distance + 1) / step + 1 : 0};
}

inline bool is_before_any_start(const Dim& bound) { return bound.is(INT64_MIN) || bound.is(-INT64_MAX); }

/// The index that a bound of a forward slice stands for.
inline Dim forward_index(const Dim& bound, const Dim& size) {
  if (bound.is(0) || is_before_any_start(bound)) return 0;
  if (bound.is(INT64_MAX) || equal(bound, size) == Truth::yes) return size;
  if (is_nonnegative(bound)) return min(bound, size);
  if ((bound + size).is(0)) return 0;
  return at_most(bound, -1) == Truth::yes ? excess(size, 0 - bound) : Dim();
}

inline Dim slice_length(const Dim& size, const SliceBounds& bounds) {
  const auto& [axis, start, end, step] = bounds;
  if (!step.is_constant()) return {};
  if (size.is_constant() && start.is_constant() && end.is_constant())
    return slice_of(*size.constant(), bounds).second;
  if (*step.constant() < 0) {
    const bool reverses = step.is(-1) && (start.is(-1) || start.is(INT64_MAX)) && is_before_any_start(end);
    return reverses ? size : Dim();
  }
  const Dim first = forward_index(start, size);
  const Dim last = forward_index(end, size);
  const bool in_order = first.is(0) || equal(last, size) == Truth::yes;
  return divide_rounding_up(in_order ? last - first : excess(last, first), *step.constant());
}

/// The bounds from lists of starts, ends, axes and steps.
inline std::vector<SliceBounds> slice_bounds(std::size_t rank, const std::vector<Dim>& starts,
                                             const std::vector<Dim>& ends, const Extents& axes,
                                             const std::vector<Dim>& steps) {
  if (starts.size() != axes.size() || ends.size() != axes.size() || steps.size() != axes.size())
    fail("starts, ends, axes and steps differ in length");
  std::vector<SliceBounds> bounds;
  for (const std::size_t axis : distinct_axes(axes, rank)) {
    const std::size_t i = bounds.size();
    if (steps[i].is(0)) fail("a step is 0");
    bounds.push_back({axis, starts[i], ends[i], steps[i]});
  }
  return bounds;
}

/// For bounds that are all numbers.
inline Layout slice_layout(const Extents& extents, const std::vector<SliceBounds>& all_bounds) {
  Layout layout{0, row_major_strides(extents)};
  for (const SliceBounds& bounds : all_bounds) {
    const auto [first, count] = slice_of(extents[bounds.axis], bounds);
    layout.offset += first * layout.strides[bounds.axis];
    // A step that is never taken may be too large to multiply.
    layout.strides[bounds.axis] *= count > 1 ? *bounds.step.constant() : 1;
  }
  return layout;
}

/// Nothing if it is not known which axes are sliced.
inline std::optional<std::vector<SliceBounds>> known_slice_bounds(Operands x) {
  const auto starts = known_values(x[1]);
  const auto axes = x[3]     ? known_integers(x[3])
                    : starts ? std::optional(first_axes(starts->size()))
                             : std::nullopt;
  if (!axes || !x[0].shape().has_rank()) return std::nullopt;
  const std::vector<Dim> unknown(axes->size());
  return slice_bounds(x[0].shape().rank(), starts.value_or(unknown), known_values(x[2]).value_or(unknown),
                      *axes, x[4] ? known_values(x[4]).value_or(unknown) : std::vector<Dim>(axes->size(), 1));
}

inline Type infer_slice(Operands x) {
  for (const Node list : x.after(1)) require_integers(list, "a list of bounds, axes or steps");
  const auto all_bounds = known_slice_bounds(x);
  if (!all_bounds) return type_of_same_rank(x[0]);
  std::vector<Dim> dims = x[0].shape().dims();
  bool all_numbers = true;
  for (const SliceBounds& bounds : *all_bounds) {
    dims[bounds.axis] = slice_length(dims[bounds.axis], bounds);
    all_numbers = all_numbers && bounds.start.is_constant() && bounds.end.is_constant();
  }
  Type result(x[0].element_type(), std::move(dims));
  const auto values = all_numbers ? values_to_follow(x[0], result) : std::nullopt;
  if (!values) return result;
  return with_values_at(result, *values, slice_layout(*x[0].shape().extents(), *all_bounds));
}

}  // namespace graft::detail::ops
