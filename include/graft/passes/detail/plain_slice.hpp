#pragma once

// Slices that have constant bounds, take every element between them, and keep every axis.

#include <graft/ops/strided_slice.hpp>
#include <graft/passes/detail/relayout.hpp>

namespace graft::passes::detail {

/// What a slice takes of one axis. A bound may be negative or out of range, and is open if left out.
struct PlainRange {
  std::optional<std::int64_t> begin = {};
  std::optional<std::int64_t> end = {};
  /// Set by a rule: the axis is dropped.
  bool shrinks = false;
};

/// One for each axis of the operand.
using PlainRanges = std::vector<PlainRange>;

inline bool has_unit_steps(Node steps, std::size_t count) {
  return !steps || constant_integer_list(steps) == Extents(count, 1);
}

/// For a StridedSlice or a Slice. Nothing unless it is plain, and its operand has a rank.
inline std::optional<PlainRanges> plain_ranges(Node slice) {
  const auto strided = slice.as<op::StridedSlice>();
  const op::StridedSlice masks = strided ? *strided : op::StridedSlice{};
  const auto begins = constant_integer_list(slice.input(1));
  const auto ends = constant_integer_list(slice.input(2));
  if (!begins || !ends || !slice.input(0).shape().has_rank()) return std::nullopt;
  if (!has_unit_steps(slice.input(strided ? 3 : 4), begins->size())) return std::nullopt;
  const auto axes =
      strided || !slice.input(3) ? first_axes(begins->size()) : constant_integer_list(slice.input(3));
  if (!axes || axes->size() != begins->size() || ends->size() != begins->size()) return std::nullopt;
  PlainRanges ranges(slice.input(0).shape().rank());
  for (std::size_t i = 0; i < axes->size(); ++i) {
    if (mask_has(masks.ellipsis_mask | masks.new_axis_mask | masks.shrink_axis_mask, i)) return std::nullopt;
    PlainRange& range = ranges[normalize_axis((*axes)[i], ranges.size())];
    if (!mask_has(masks.begin_mask, i) && !is_before_any_start((*begins)[i])) range.begin = (*begins)[i];
    if (!mask_has(masks.end_mask, i) && (*ends)[i] != INT64_MAX) range.end = (*ends)[i];
  }
  return ranges;
}

/// The range that takes one element and drops its axis.
inline PlainRange shrunk_to(std::int64_t index) {
  return {index, index == -1 ? std::nullopt : std::optional(index + 1), true};
}

/// A StridedSlice, for at most 63 ranges.
inline Node sliced_by(Builder& builder, Node x, const PlainRanges& ranges) {
  op::StridedSlice masks;
  Extents begins;
  Extents ends;
  for (const PlainRange& range : ranges) {
    const std::int64_t bit = std::int64_t{1} << begins.size();
    if (!range.begin) masks.begin_mask |= bit;
    if (!range.end) masks.end_mask |= bit;
    if (range.shrinks) masks.shrink_axis_mask |= bit;
    begins.push_back(range.begin.value_or(0));
    ends.push_back(range.end.value_or(0));
  }
  return builder.call(masks, x, Tensor::list(begins), Tensor::list(ends),
                      Tensor::list(Extents(ends.size(), 1)));
}

}  // namespace graft::passes::detail
