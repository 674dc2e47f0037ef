#pragma once

// Rules that spell block moves and broadcasts with Reshape, Transpose, Pad, StridedSlice and Tile.

#include <graft/ops/channels_last_blocks.hpp>
#include <graft/ops/ov/blocks.hpp>
#include <graft/ops/ov/movement.hpp>
#include <graft/ops/rearrangement.hpp>
#include <graft/ops/strided_slice.hpp>
#include <graft/passes/detail/static_moves.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

inline constexpr auto has_countable_shape = predicate("a static shape", [](Node node) {
  return node.shape().is_static() && node.shape().element_count().is_constant();
});

/// A call whose operands after the first are constant, and whose operand and result have static shapes.
template <class Op>
inline constexpr auto static_batch_move =
    call<Op>(any<>(has_countable_shape), constant<>, constant<>, constant<>).where(has_countable_shape);

inline Node take_static_steps(Builder& builder, Node x, const Regrouping& steps) {
  const Node view = moved_to_extents(builder, x, *Shape(steps.view).extents());
  return moved_to_extents(builder, moved_to_order(builder, view, steps.order),
                          *Shape(steps.result).extents());
}

/// The block sizes for each move: all at once, or one axis at a time from the first.
inline std::vector<std::vector<Dim>> blocks_in_turn(const std::vector<Dim>& sizes, bool one_by_one) {
  if (!one_by_one) return {sizes};
  std::vector<std::vector<Dim>> moves;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (!sizes[axis].is(1)) moves.emplace_back(sizes.size(), 1)[axis] = sizes[axis];
  }
  return moves;
}

/// With channels last, a row of a block stays together, and changes places with the columns of blocks.
inline Regrouping channels_last_steps(Node call, std::int64_t block, bool to_space) {
  const Shape& deep = to_space ? call.input(0).shape() : call.shape();
  Regrouping steps{{deep[0] * deep[1], block, deep[2], deep[3] / block}, {0, 2, 1, 3}, call.shape().dims()};
  if (to_space) std::swap(steps.view[1], steps.view[2]);
  return steps;
}

inline Regrouping depth_move_steps(Node call) {
  if (const auto move = call.as<op::ChannelsLastDepthToSpace>())
    return channels_last_steps(call, move->blocksize, true);
  if (const auto move = call.as<op::ChannelsLastSpaceToDepth>())
    return channels_last_steps(call, move->blocksize, false);
  const std::vector<Dim>& dims = call.input(0).shape().dims();
  constexpr auto depth_first = op::ov::BlockOrder::depth_first;
  if (const auto move = call.as<op::DepthToSpace>())
    return depth_to_space_steps(dims, move->blocksize, move->mode == op::DepthToSpaceMode::crd);
  if (const auto move = call.as<op::ov::DepthToSpace>())
    return depth_to_space_steps(dims, move->block_size, move->mode == depth_first);
  if (const auto move = call.as<op::SpaceToDepth>())
    return space_to_depth_steps(dims, move->blocksize, move->mode == op::DepthToSpaceMode::crd);
  const auto move = call.as<op::ov::SpaceToDepth>();
  return space_to_depth_steps(dims, move->block_size, move->mode == depth_first);
}

inline bool spell_out_depth_move(Rewriter& rewriter) {
  const Node root = rewriter.root();
  return rewriter.replace(take_static_steps(rewriter, root.input(0), depth_move_steps(root)));
}

}  // namespace detail

struct ConvertBatchToSpace {
  static constexpr Synopsis synopsis{"BatchToSpace", "Reshape, Transpose, Reshape, StridedSlice",
                                     Exactness::exact, "TFLite, Circle, OpenVINO"};
  static constexpr auto pattern = detail::static_batch_move<op::ov::BatchToSpace>;

  /// Move one axis at a time, so that the rank grows by only one.
  bool convert_by_elements = true;

  bool rewrite(Node root, Rewriter& rewriter) const {
    const detail::BatchBlocks blocks(root.inputs());
    Node value = root.input(0);
    for (const std::vector<Dim>& sizes : detail::blocks_in_turn(blocks.sizes, convert_by_elements))
      value = detail::take_static_steps(rewriter, value,
                                        detail::batch_to_space_steps(value.shape().dims(), sizes));
    if (value.shape() == root.shape()) return rewriter.replace(value);
    const Extents begin = *Shape(blocks.before).extents();
    Extents end = *root.shape().extents();
    for (std::size_t axis = 0; axis < end.size(); ++axis) end[axis] += begin[axis];
    return rewriter.replace(rewriter.call<op::StridedSlice>(value, Tensor::list(begin), Tensor::list(end),
                                                            Tensor::list(Extents(end.size(), 1))));
  }
};

struct ConvertSpaceToBatch {
  static constexpr Synopsis synopsis{"SpaceToBatch", "Pad, Reshape, Transpose, Reshape", Exactness::exact,
                                     "TFLite, Circle, OpenVINO"};
  static constexpr auto pattern = detail::static_batch_move<op::ov::SpaceToBatch>;

  /// Move one axis at a time, so that the rank grows by only one.
  bool convert_by_elements = true;

  bool rewrite(Rewriter& rewriter) const {
    const detail::BatchBlocks blocks(rewriter.root().inputs());
    Node value = rewriter.root().input(0);
    Extents pads = *Shape(blocks.before).extents();
    for (const Dim& pad : blocks.after) pads.push_back(*pad.constant());
    if (std::count(pads.begin(), pads.end(), 0) != std::ssize(pads))
      value = rewriter.call<op::Pad>(value, Tensor::list(pads));
    // The axis that is moved last ends up outermost.
    for (auto moves = detail::blocks_in_turn(blocks.sizes, convert_by_elements); !moves.empty();
         moves.pop_back())
      value = detail::take_static_steps(rewriter, value,
                                        detail::space_to_batch_steps(value.shape().dims(), moves.back()));
    return rewriter.replace(value);
  }
};

struct ConvertDepthToSpace {
  static constexpr Synopsis synopsis{"DepthToSpace", "Reshape, Transpose, Reshape", Exactness::exact};
  static constexpr auto pattern = call<op::DepthToSpace, op::ov::DepthToSpace, op::ChannelsLastDepthToSpace>(
      any<>(detail::has_countable_shape));
  static constexpr auto rewrite = detail::spell_out_depth_move;
};

struct ConvertSpaceToDepth {
  static constexpr Synopsis synopsis{"SpaceToDepth", "Reshape, Transpose, Reshape", Exactness::exact};
  static constexpr auto pattern = call<op::SpaceToDepth, op::ov::SpaceToDepth, op::ChannelsLastSpaceToDepth>(
      any<>(detail::has_countable_shape));
  static constexpr auto rewrite = detail::spell_out_depth_move;
};

struct ConvertBroadcastToTiles {
  static constexpr Synopsis synopsis{"Broadcast or Expand to a constant shape", "Reshape, Tile",
                                     Exactness::exact};
  static constexpr auto pattern =
      call<op::ov::Broadcast, op::Expand>(any<>(has_static_shape), constant<>, rest<>)
          .where(has_static_shape);

  static bool rewrite(Rewriter& rewriter) {
    using op::ov::BroadcastMode;
    const Node root = rewriter.root();
    const Node x = root.input(0);
    const auto broadcast = root.as<op::ov::Broadcast>();
    const op::ov::Broadcast how = broadcast ? *broadcast : op::ov::Broadcast();
    Extents repeats = *root.shape().extents();
    if (how.mode == BroadcastMode::explicit_axes && !root.input(2).is<Constant>())
      return rewriter.decline("the axes are not constant");
    if (how.mode == BroadcastMode::pdpd && !x.shape().has_rank(repeats.size()))
      return rewriter.decline("the ranks differ in the pdpd mode");
    const auto aligned = detail::aligned_for_broadcast(root.inputs(), how.mode, how.axis, repeats.size());
    if (!aligned) return rewriter.decline("the axes are not known");
    const Extents extents = *Shape(*aligned).extents();
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      if (extents[axis] != 1) repeats[axis] = 1;
    }
    const Node tile = detail::moved_to_extents(rewriter, x, extents);
    return rewriter.replace(repeats.empty() ? tile : rewriter.call<op::Tile>(tile, Tensor::list(repeats)));
  }
};

}  // namespace graft::passes
