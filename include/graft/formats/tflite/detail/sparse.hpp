#pragma once

#include <graft/formats/tflite/detail/tensors.hpp>
#include <graft/ops/detail/values.hpp>

namespace graft::tflite::detail {

/// One level of a sparse tensor's tree: an axis counted in blocks, or the places within its blocks.
struct SparseLevel {
  Bits size;
  /// How far one step moves in the dense tensor.
  Bits stride;
};

/// In the order of the axes, and then of the block map.
inline std::vector<SparseLevel> sparse_levels(const Table& sparsity, const Extents& extents) {
  const std::vector<Bits> order = sparsity.scalars("traversal_order");
  const auto dimensions = sparsity.tables("dim_metadata");
  const Extents strides = graft::detail::ops::row_major_strides(extents);
  std::vector<SparseLevel> levels;
  levels.reserve(extents.size());
  for (std::size_t axis = 0; axis < extents.size(); ++axis) levels.push_back({extents[axis], strides[axis]});
  const std::vector<Bits> blocked_axes = sparsity.scalars("block_map");
  if (order.size() != extents.size() + blocked_axes.size() || dimensions.size() != order.size() ||
      graft::detail::ops::distinct_axes(order, order.size()).empty())
    fail("the sparse levels do not fit the shape");
  for (const Bits axis : blocked_axes) {
    const auto place =
        static_cast<std::size_t>(std::find(order.begin(), order.end(), std::ssize(levels)) - order.begin());
    const Bits block = place < order.size() ? dimensions[place].scalar("dense_size") : 0;
    SparseLevel& outer = levels[normalize_axis(axis, extents.size())];
    if (block < 1 || outer.size % block != 0) fail("the blocks do not fit the shape");
    const SparseLevel inner{block, outer.stride};
    outer = {outer.size / block, outer.stride * block};
    levels.push_back(inner);
  }
  return levels;
}

inline std::vector<Bits> sparse_indices(const Table& dimension, std::string_view name) {
  const Table* list = dimension.child(name);
  return list != nullptr ? list->scalars("values") : std::vector<Bits>();
}

/// The positions one level further down the tree.
inline std::vector<Bits> descend(const std::vector<Bits>& parents, const Table& dimension, SparseLevel level,
                                 std::size_t most) {
  const bool is_dense = dimension.scalar("format") == 0;
  const std::vector<Bits> segments = sparse_indices(dimension, "array_segments");
  const std::vector<Bits> indices = sparse_indices(dimension, "array_indices");
  if (!is_dense && segments.size() != parents.size() + 1) fail("the segments do not fit the shape");
  std::vector<Bits> children;
  for (std::size_t parent = 0; parent < parents.size(); ++parent) {
    const Bits end = is_dense ? level.size : segments[parent + 1];
    for (Bits i = is_dense ? 0 : segments[parent]; i < end; ++i) {
      const bool is_listed = i >= 0 && i < std::ssize(indices);
      const Bits index = is_dense ? i : is_listed ? indices[static_cast<std::size_t>(i)] : -1;
      if (index < 0 || index >= level.size || children.size() == most) fail("a sparse index is out of range");
      children.push_back(parents[parent] + index * level.stride);
    }
  }
  return children;
}

/// The row-major position of each stored value. Throws if the tables do not fit the extents.
inline std::vector<Bits> sparse_positions(const Table& sparsity, const Extents& extents, std::size_t stored) {
  element_count(extents);
  const std::vector<SparseLevel> levels = sparse_levels(sparsity, extents);
  const std::vector<Bits> order = sparsity.scalars("traversal_order");
  const auto dimensions = sparsity.tables("dim_metadata");
  // Each position is a stored value or starts a segment, which bounds the work by the size of the file.
  std::size_t most = stored;
  for (const Table& dimension : dimensions) most += sparse_indices(dimension, "array_segments").size();
  std::vector<Bits> positions{0};
  for (std::size_t i = 0; i < order.size(); ++i)
    positions = descend(positions, dimensions[i], levels[normalize_axis(order[i], levels.size())], most);
  if (positions.size() > stored) fail("there are fewer values than indices");
  return positions;
}

}  // namespace graft::tflite::detail
