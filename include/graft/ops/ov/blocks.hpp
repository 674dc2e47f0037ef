#pragma once

// Node types that move blocks of elements from one axis to another.

#include <array>
#include <graft/ops/detail/regrouping.hpp>
#include <string_view>

namespace graft {
namespace detail::ops {

/// An operand with one entry for each axis, none of them negative.
inline std::vector<Dim> entry_for_each_axis(Node list, std::size_t rank, const char* role) {
  require_integers(list, role);
  require_element_count(list, static_cast<std::int64_t>(rank), role);
  std::vector<Dim> entries = known_values(list).value_or(std::vector<Dim>(rank));
  for (const Dim& entry : entries) {
    if (at_most(0, entry) == Truth::no) fail(role, " must not be negative, but one is ", entry);
  }
  return entries;
}

/// The operands of a SpaceToBatch or a BatchToSpace whose data has a rank.
struct BatchBlocks {
  std::vector<Dim> sizes;
  std::vector<Dim> before;
  std::vector<Dim> after;

  explicit BatchBlocks(Operands x)
      : sizes(entry_for_each_axis(x[1], x[0].shape().rank(), "the block sizes")),
        before(entry_for_each_axis(x[2], sizes.size(), "the pads or crops")),
        after(entry_for_each_axis(x[3], sizes.size(), "the pads or crops")) {
    require_rank_at_least(x[0], 2, "the operand");
    sizes[0] = unify(sizes[0], 1, "the batch's block size and the only one allowed");
  }

  /// `dims` padded, or with a `sign` of -1 cropped.
  std::vector<Dim> with_margins(std::vector<Dim> dims, std::int64_t sign) const {
    for (std::size_t axis = 0; axis < dims.size(); ++axis)
      dims[axis] = checked_size(dims[axis] + (before[axis] + after[axis]) * sign);
    return dims;
  }
};

}  // namespace detail::ops

namespace op::ov {

/// `(x, block_sizes, pads_before, pads_after) -> y`: Pads with zeros, and then moves the offset in each block
/// in front of the batch. Each list has an entry for every axis.
struct SpaceToBatch {
  static constexpr Arity arity{4};

  Type infer(Operands x) const {
    if (!x[0].shape().has_rank()) return x[0].type();
    const detail::ops::BatchBlocks blocks(x);
    const std::vector<Dim> padded = blocks.with_margins(x[0].shape().dims(), 1);
    return {x[0].element_type(), detail::ops::space_to_batch_steps(padded, blocks.sizes).result};
  }
};

/// `(x, block_sizes, crops_before, crops_after) -> y`: The inverse of SpaceToBatch. The batch cannot be
/// cropped.
struct BatchToSpace {
  static constexpr Arity arity{4};

  Type infer(Operands x) const {
    if (!x[0].shape().has_rank()) return x[0].type();
    const detail::ops::BatchBlocks blocks(x);
    detail::ops::unify(blocks.before[0] + blocks.after[0], 0, "the batch's crops and the only ones allowed");
    const detail::ops::Regrouping steps =
        detail::ops::batch_to_space_steps(x[0].shape().dims(), blocks.sizes);
    return {x[0].element_type(), blocks.with_margins(steps.result, -1)};
  }
};

/// Which varies more slowly along the channels: the offset in a block, or the channel that it belongs to.
enum class BlockOrder : std::uint8_t { blocks_first, depth_first };

constexpr std::array<std::string_view, 2> enum_names(BlockOrder) { return {"blocks_first", "depth_first"}; }

/// DepthToSpace or SpaceToDepth, over any number of spatial axes and in either order.
template <bool ToSpace>
struct DepthBlocks {
  static constexpr std::string_view name = ToSpace ? "DepthToSpace" : "SpaceToDepth";
  static constexpr Arity arity{1};

  /// The side of a block.
  std::int64_t block_size = 1;
  BlockOrder mode = BlockOrder::blocks_first;

  static void attributes(auto& self, auto& visit) {
    visit("block_size", self.block_size);
    visit("mode", self.mode);
  }

  Type infer(Operands x) const {
    detail::ops::require_rank_at_least(x[0], 3, "the operand");
    if (!x[0].shape().has_rank()) return x[0].type();
    const auto steps = ToSpace ? detail::ops::depth_to_space_steps : detail::ops::space_to_depth_steps;
    return {x[0].element_type(),
            steps(x[0].shape().dims(), block_size, mode == BlockOrder::depth_first).result};
  }
};

/// `(x) -> y`: Spreads channels over blocks of the spatial axes.
using DepthToSpace = DepthBlocks<true>;
/// `(x) -> y`: Gathers blocks of the spatial axes into channels.
using SpaceToDepth = DepthBlocks<false>;

/// `(x) -> y`: Views `axis` as a matrix of `group` rows, and transposes that.
struct ShuffleChannels {
  static constexpr Arity arity{1};

  std::int64_t axis = 1;
  std::int64_t group = 1;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("group", self.group);
  }

  Type infer(Operands x) const {
    detail::ops::require_axis(x[0], axis);
    detail::ops::whole_blocks(x[0].shape()[axis], group);
    return x[0].type().without_values();
  }
};

/// This header's node types. The list may grow.
using BlockOps = TypeList<SpaceToBatch, BatchToSpace, DepthToSpace, SpaceToDepth, ShuffleChannels>;

}  // namespace op::ov
}  // namespace graft
