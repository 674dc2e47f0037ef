#pragma once

#include <graft/ops/movement.hpp>
#include <graft/ops/strided_slice.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <optional>
#include <vector>

namespace graft::passes::detail {

/// Where on each axis a Slice or StridedSlice starts, if it takes one solid block and keeps the axes.
inline std::optional<std::vector<Dim>> block_corner(Node slice) {
  const Shape& shape = slice.input(0).shape();
  std::vector<Dim> corner(shape.dims().size(), 0);
  if (const auto strided = slice.as<op::StridedSlice>()) {
    const auto resolved = resolve_strided_slice(*strided, slice.inputs());
    if (!resolved || !resolved->new_axes.empty()) return std::nullopt;
    for (std::size_t axis = 0; axis < corner.size(); ++axis) {
      if (resolved->axes[axis].is_dropped || !resolved->axes[axis].step.is(1)) return std::nullopt;
      corner[axis] = resolved->axes[axis].start;
    }
    return corner;
  }
  const auto all_bounds = slice.is<op::Slice>() ? known_slice_bounds(slice.inputs()) : std::nullopt;
  if (!all_bounds) return std::nullopt;
  for (const SliceBounds& bounds : *all_bounds) {
    if (!bounds.step.is(1)) return std::nullopt;
    corner[bounds.axis] = forward_index(bounds.start, shape.dims()[bounds.axis]);
  }
  return corner;
}

/// For a slice that has a `block_corner`.
inline bool takes_whole_axis(Node slice, std::int64_t axis) {
  return equal(slice.shape()[axis], slice.input(0).shape()[axis]) == Truth::yes;
}

}  // namespace graft::passes::detail
