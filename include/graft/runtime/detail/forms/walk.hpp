#pragma once

#include <graft/ops/detail/values.hpp>
#include <graft/runtime/detail/routine.hpp>

namespace graft::detail::fast {

/// A way through several strided arrays at once, as planes of rows and columns.
class Walk {
 public:
  struct Axis {
    Index size;
    Extents strides;
  };

  /// Each array has a stride for each size. Axes that all of them cross in one stride are merged.
  Walk(const Extents& sizes, const std::vector<Extents>& strides, bool merges = true) {
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      Axis next{sizes[axis], {}};
      for (const Extents& array : strides) next.strides.push_back(array[axis]);
      if (merges && next.size == 1) continue;
      if (merges && !axes_.empty() && continues(axes_.back(), next)) {
        next.size *= axes_.back().size;
        axes_.pop_back();
      }
      axes_.push_back(std::move(next));
    }
    while (axes_.size() < 2) axes_.insert(axes_.begin(), {1, Extents(strides.size(), axes_.empty() ? 1 : 0)});
  }

  /// At least two, and the columns last.
  std::span<const Axis> axes() const { return axes_; }
  Index columns() const { return axes_.back().size; }
  Index rows() const { return axes_.end()[-2].size; }
  /// The rows of all the planes.
  Index all_rows() const {
    Index count = 1;
    for (std::size_t axis = 0; axis + 1 < axes_.size(); ++axis) count *= axes_[axis].size;
    return count;
  }
  Index column_stride(std::size_t array) const { return axes_.back().strides[array]; }
  Index row_stride(std::size_t array) const { return axes_.end()[-2].strides[array]; }

  Index offset(std::size_t array, Index plane, Index row, Index column = 0) const {
    Index total = row * row_stride(array) + column * column_stride(array);
    for (auto axis = axes_.rbegin() + 2; plane > 0; plane /= axis->size, ++axis)
      total += plane % axis->size * axis->strides[array];
    return total;
  }

  /// Makes the axis along which an array is contiguous, if it is an outer one, that of the rows.
  void bring_in_contiguous_axis(std::size_t array) {
    for (auto axis = axes_.begin(); axis < axes_.end() - 2; ++axis) {
      if (axis->strides[array] == 1) return std::swap(*axis, axes_.end()[-2]);
    }
  }

  void swap_rows_and_columns() { std::swap(axes_.back(), axes_.end()[-2]); }

 private:
  static bool continues(const Axis& outer, const Axis& inner) {
    for (std::size_t i = 0; i < outer.strides.size(); ++i) {
      if (outer.strides[i] != inner.strides[i] * inner.size) return false;
    }
    return true;
  }

  std::vector<Axis> axes_;
};

/// Shares out the rows, or the columns if there is one row. Calls `visit(plane, rows, columns, task)` on
/// bands of at most `height` rows.
template <class Visit>
void split_walk(const Frame& frame, const Walk& walk, Index tasks, Index height, const Visit& visit) {
  const bool by_rows = walk.all_rows() > 1;
  const auto work = [&](Range share, Index task) {
    for_each_band(by_rows ? share : Range{0, 1}, walk.rows(), height, [&](Index plane, Range rows) {
      visit(plane, rows, by_rows ? Range{0, walk.columns()} : share, task);
    });
  };
  frame.split(by_rows ? walk.all_rows() : walk.columns(), tasks, work, by_rows ? 1 : widest_vector);
}

/// Array i is operand i, broadcast, and the last array is the result.
inline Walk broadcasting_walk(const Request& request) {
  const Extents& sizes = request.result().extents;
  std::vector<Extents> strides;
  strides.reserve(request.operands.size() + 1);
  for (const Value& operand : request.operands)
    strides.push_back(broadcast_layout(operand.extents, sizes.size()).strides);
  strides.push_back(row_major_strides(sizes));
  return {sizes, strides};
}

}  // namespace graft::detail::fast
