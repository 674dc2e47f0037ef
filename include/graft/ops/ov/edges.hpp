#pragma once

// OpenVINO's slices, gathers and pads, which part from the common node types only past the edge of an axis.
// A layer is read as one of these only if it may get there.

#include <graft/ops/detail/posing.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/ov/movement.hpp>
#include <graft/ops/strided_slice.hpp>

namespace graft {
namespace detail::ops {

/// Whether a backward `op::Slice` takes this end for "to the start".
inline bool is_largest_integer(const Dim& end) { return end.is(INT64_MAX) || end.is(INT32_MAX); }

/// The ends with which an `op::Slice` takes what an `op::ov::Slice` does. Nothing if their number is unknown.
inline std::optional<std::vector<Dim>> common_slice_ends(Operands x) {
  auto ends = known_values(x[2]);
  const auto steps = known_values(x[4]);
  for (std::size_t i = 0; ends && steps && i < std::min(ends->size(), steps->size()); ++i) {
    Dim& end = (*ends)[i];
    if (is_largest_integer(end) && !is_nonnegative((*steps)[i])) end = end - 1;
  }
  return ends;
}

/// Likewise the begins for an `op::StridedSlice`.
inline std::optional<std::vector<Dim>> common_slice_begins(const op::StridedSlice& masks, Operands x) {
  auto begins = known_values(x[1]);
  const auto steps = known_values(x[3]);
  if (!begins || !steps || steps->size() != begins->size()) return begins;
  const auto is_index = [&](std::size_t i) {
    return !mask_has(masks.ellipsis_mask | masks.new_axis_mask, i);
  };
  const std::vector<Dim>& sizes = x[0].shape().dims();
  std::size_t whole = sizes.size();
  for (std::size_t i = 0; i < begins->size() && whole > 0; ++i) whole -= is_index(i) ? 1 : 0;
  for (std::size_t i = 0, axis = 0; i < begins->size() && axis < sizes.size(); ++i) {
    if (mask_has(masks.ellipsis_mask, i)) axis += std::exchange(whole, 0);
    if (!is_index(i)) continue;
    Dim& begin = (*begins)[i];
    const bool is_before_axis = at_most(begin + sizes[axis++], -1) == Truth::yes;
    if (is_before_axis && !mask_has(masks.shrink_axis_mask, i)) begin = 0;
  }
  return begins;
}

/// What `op` infers if a list among its operands holds `values` instead.
template <class Op>
Type infer_with_list(const Op& op, Operands x, std::size_t index, std::optional<std::vector<Dim>> values) {
  PosingOperands posing(x);
  if (values) posing.pose(index, with_known_values(x[index].type().without_values(), std::move(*values)));
  return op.infer(posing.operands());
}

}  // namespace detail::ops

namespace op::ov {

/// `(x, starts, ends, [axes], [steps]) -> y`: An `op::Slice` for which the largest integer is an end like any
/// other: backwards, it takes nothing.
struct Slice {
  static constexpr Arity arity{3, 5};

  Type infer(Operands x) const {
    return detail::ops::infer_with_list(op::Slice{}, x, 2, detail::ops::common_slice_ends(x));
  }
};

/// `(x, begin, end, [strides]) -> y`: An `op::StridedSlice` whose begin, if it lies before the axis, is the
/// first element: backwards too.
struct StridedSlice {
  static constexpr Arity arity{3, 4};

  /// Its attributes.
  op::StridedSlice masks = {};

  static void attributes(auto& self, auto& visit) { op::StridedSlice::attributes(self.masks, visit); }

  Type infer(Operands x) const {
    return detail::ops::infer_with_list(masks, x, 1, detail::ops::common_slice_begins(masks, x));
  }
};

/// `(x, indices) -> y`: A BatchGather that gives zeros for an index outside the axis.
struct GatherOrZero {
  static constexpr Arity arity{2};

  std::int64_t axis = 0;
  std::int64_t batch_dims = 0;
  /// Otherwise every negative index is outside.
  bool counts_from_end = true;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("batch_dims", self.batch_dims);
    visit("counts_from_end", self.counts_from_end);
  }

  Type infer(Operands x) const { return BatchGather{axis, batch_dims}.infer(x); }
};

/// `(x, pads_before, pads_after) -> y`: An `op::Pad` that crops last, so what negative pads cut off may still
/// be mirrored.
struct Pad {
  static constexpr Arity arity{3};

  PadMode mode = PadMode::edge;

  static void attributes(auto& self, auto& visit) { visit("mode", self.mode); }

  Type infer(Operands x) const {
    const graft::Shape& shape = x[0].shape();
    std::vector<Dim> dims = shape.dims();
    for (const Node list : x.after(1)) {
      detail::ops::require_integers(list, "the pads");
      if (!shape.has_rank()) continue;
      detail::ops::require_element_count(list, std::ssize(dims), "the pads");
      const std::vector<Dim> pads = known_values(list).value_or(std::vector<Dim>(dims.size()));
      for (std::size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = dims[axis] + pads[axis];
    }
    for (const Dim& size : dims) detail::ops::checked_size(size);
    return {x[0].element_type(), shape.has_rank() ? graft::Shape(std::move(dims)) : shape};
  }
};

/// This header's node types. The list may grow.
using EdgeOps = TypeList<Slice, StridedSlice, GatherOrZero, Pad>;

}  // namespace op::ov
}  // namespace graft
