#pragma once

// Chains of Reshape, Transpose, Pad and slices that are one operator on blocks.

#include <graft/ops/channels_last_blocks.hpp>
#include <graft/ops/ov/blocks.hpp>
#include <graft/passes/detail/plain_slice.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// A Transpose or Reshape of a static image, which may exchange its batch and its channels.
constexpr auto image_move(const auto& image) {
  return call<op::Transpose, op::Reshape>(image.where(has_rank(4)).where(has_static_shape), rest<>);
}

inline bool exchanges_batch_with(Node move, std::size_t channel_axis) {
  Extents order = first_axes(4);
  std::swap(order[0], order[channel_axis]);
  if (const auto transpose = move.as<op::Transpose>()) return axis_order(transpose) == order;
  const Shape& from = move.input(0).shape();
  std::vector<Dim> dims = from.dims();
  std::swap(dims[0], dims[channel_axis]);
  return move.shape() == Shape(dims) && moves_no_element(move.shape(), [&](std::int64_t axis) {
           return order[static_cast<std::size_t>(axis)];
         });
}

/// What the chain from the move `first` to the root does with blocks of an image.
struct BatchBlockChain {
  Node first;
  std::size_t channel_axis = 1;
  std::int64_t block = 1;
  /// The pads or crops before each axis, then those after.
  Extents margins = Extents(8);
};

template <class Op>
bool replace_with_batch_blocks(Rewriter& rewriter, const BatchBlockChain& chain) {
  const std::size_t channels = chain.channel_axis;
  if (!exchanges_batch_with(chain.first, channels) || !exchanges_batch_with(rewriter.root(), channels))
    return rewriter.decline("the first or the last call does not exchange the batch and the channels");
  const Extents before(chain.margins.begin(), chain.margins.begin() + 4);
  const Extents after(chain.margins.begin() + 4, chain.margins.end());
  if (before[0] != 0 || after[0] != 0 || before[channels] != 0 || after[channels] != 0)
    return rewriter.decline("the batch or the channels are padded or cropped");
  Extents blocks(4, chain.block);
  blocks[0] = blocks[channels] = 1;
  return rewriter.replace(rewriter.call<Op>(chain.first.input(0), Tensor::list(blocks), Tensor::list(before),
                                            Tensor::list(after)));
}

/// A Reshape, a Transpose and a Reshape with static shapes, of which the first two have no other user.
inline constexpr auto static_regrouping = [] {
  const auto view =
      call<op::Reshape>(any<"x">(has_static_shape), any<>).where(used_once).where(has_static_shape);
  const auto moved = call<op::Transpose>(view).where(used_once);
  return call<op::Reshape>(moved, any<>).where(has_static_shape);
}();

inline Regrouping regrouping_at(Node root) {
  const auto moved = root.input(0).as<op::Transpose>();
  return {moved.input(0).shape().dims(), axis_order(moved), root.shape().dims()};
}

/// The block size with which `found` is a DepthToSpace of `dims` in that order, if there is one.
inline std::optional<std::int64_t> depth_block_size(const std::vector<Dim>& dims, const Regrouping& found,
                                                    bool depth_first) {
  if (dims.size() < 3 || found.result.size() != dims.size() || found.view.size() != 2 * dims.size() - 2)
    return std::nullopt;
  const std::int64_t block = *found.view[depth_first ? 2 : 1].constant();
  if (block == 0 || found.result[1] * product(std::vector<Dim>(dims.size() - 2, block)) != dims[1])
    return std::nullopt;
  return depth_to_space_steps(dims, block, depth_first) == found ? std::optional(block) : std::nullopt;
}

inline bool spreads_last_axis(const Shape& image, const Regrouping& found) {
  if (!image.has_rank(4) || found.order != Extents{0, 1, 3, 2, 4, 5} || has_empty_axis(image)) return false;
  const Dim& block = found.view[3];
  const Dim& channels = found.view[5];
  return found.view == std::vector<Dim>{image[0], image[1], image[2], block, block, channels} &&
         found.result == std::vector<Dim>{image[0], image[1] * block, image[2] * block, channels};
}

inline bool is_channel_shuffle(const Shape& image, const Regrouping& found) {
  const std::vector<Dim>& view = found.view;
  if (!image.has_rank(4) || found.result != image.dims() || view.size() < 4 || has_empty_axis(image))
    return false;
  const bool keeps_rest = view == std::vector<Dim>{image[0], view[1], view[2], image[2] * image[3]} ||
                          view == std::vector<Dim>{image[0], view[1], view[2], image[2], image[3]};
  Extents order = first_axes(view.size());
  std::swap(order[1], order[2]);
  return keeps_rest && found.order == order;
}

}  // namespace detail

struct ConvertDepthToSpace;
struct ConvertShuffleChannels3;

struct BatchToSpaceFusion {
  static constexpr Synopsis synopsis{"DepthToSpace and a crop, between two exchanges of batch and channels",
                                     "BatchToSpace", Exactness::exact, "TFLite, Circle, OpenVINO"};
  static constexpr auto spread =
      call<op::DepthToSpace, op::ChannelsLastDepthToSpace>(detail::image_move(any<>));
  static constexpr auto pattern =
      detail::image_move(bind<"slice">(call<op::StridedSlice, op::Slice>(spread, rest<>)));

  static bool rewrite(Node slice, Rewriter& rewriter) {
    const Node spread = slice.input(0);
    const auto planar = spread.as<op::DepthToSpace>();
    if (planar && planar->mode != op::DepthToSpaceMode::dcr)
      return rewriter.decline("the depth comes before the blocks");
    const auto ranges = detail::plain_ranges(slice);
    if (!ranges || !spread.shape().is_static()) return rewriter.decline("the slice is not a constant crop");
    detail::BatchBlockChain chain{
        spread.input(0), planar ? 1U : 3U,
        planar ? planar->blocksize : spread.as<op::ChannelsLastDepthToSpace>()->blocksize};
    for (std::size_t axis = 0; axis < 4; ++axis) {
      const std::int64_t size = *spread.shape().dims()[axis].constant();
      const detail::PlainRange& range = (*ranges)[axis];
      const auto [first, count] =
          detail::slice_of(size, {axis, range.begin.value_or(0), range.end.value_or(size), 1});
      chain.margins[axis] = first;
      chain.margins[4 + axis] = size - first - count;
    }
    return detail::replace_with_batch_blocks<op::ov::BatchToSpace>(rewriter, chain);
  }
};

struct SpaceToBatchFusion {
  static constexpr Synopsis synopsis{
      "A zero Pad and SpaceToDepth, between two exchanges of batch and channels", "SpaceToBatch",
      Exactness::exact, "TFLite, Circle, OpenVINO"};
  static constexpr auto pad = call<op::Pad>(detail::image_move(any<>), any<>, or_absent(0));
  static constexpr auto pattern =
      detail::image_move(bind<"packed">(call<op::SpaceToDepth, op::ChannelsLastSpaceToDepth>(pad)));

  static bool rewrite(Node packed, Rewriter& rewriter) {
    const auto pad = packed.input(0).as<op::Pad>();
    if (pad->mode != op::PadMode::constant) return rewriter.decline("the padding is not zeros");
    const auto pads = detail::constant_integer_list(pad.input(1));
    if (!pads || pads->size() != 8 || *std::min_element(pads->begin(), pads->end()) < 0)
      return rewriter.decline("the pads are computed or negative");
    const auto planar = packed.as<op::SpaceToDepth>();
    if (planar && planar->mode != op::DepthToSpaceMode::dcr)
      return rewriter.decline("the depth comes before the blocks");
    const std::int64_t block =
        planar ? planar->blocksize : packed.as<op::ChannelsLastSpaceToDepth>()->blocksize;
    return detail::replace_with_batch_blocks<op::ov::SpaceToBatch>(
        rewriter, {pad.input(0), planar ? 1U : 3U, block, *pads});
  }
};

struct DepthToSpaceFusion {
  static constexpr Synopsis synopsis{"Reshape, Transpose and Reshape that spread channels over blocks",
                                     "DepthToSpace", Exactness::exact};
  using Inverse = ConvertDepthToSpace;
  static constexpr auto pattern = detail::static_regrouping;

  static bool rewrite(Node x, Rewriter& rewriter) {
    const detail::Regrouping found = detail::regrouping_at(rewriter.root());
    if (detail::spreads_last_axis(x.shape(), found))
      return rewriter.replace(rewriter.call(op::ChannelsLastDepthToSpace{*found.view[3].constant()}, x));
    for (const bool depth_first : {true, false}) {
      const auto block = detail::depth_block_size(x.shape().dims(), found, depth_first);
      if (!block) continue;
      if (x.shape().has_rank(4)) {
        const auto mode = depth_first ? op::DepthToSpaceMode::crd : op::DepthToSpaceMode::dcr;
        return rewriter.replace(rewriter.call(op::DepthToSpace{*block, mode}, x));
      }
      const auto mode = depth_first ? op::ov::BlockOrder::depth_first : op::ov::BlockOrder::blocks_first;
      return rewriter.replace(rewriter.call(op::ov::DepthToSpace{*block, mode}, x));
    }
    return rewriter.decline("the shapes and the order are not those of a DepthToSpace");
  }
};

struct ShuffleChannelsFusion {
  static constexpr Synopsis synopsis{"Reshape, Transpose and Reshape that interleave groups of channels",
                                     "ShuffleChannels", Exactness::exact, "OpenVINO"};
  using Inverse = ConvertShuffleChannels3;
  static constexpr auto pattern = detail::static_regrouping;

  /// Leave a chain alone if a target has a -1, which might mean something else once the inputs are reshaped.
  bool reshape_constants_check = false;

  bool rewrite(Node root, Node x, Rewriter& rewriter) const {
    const detail::Regrouping found = detail::regrouping_at(root);
    if (!detail::is_channel_shuffle(x.shape(), found))
      return rewriter.decline("the shapes and the order are not those of a channel shuffle");
    for (const Node reshape : {root.input(0).input(0), root}) {
      const auto target = detail::constant_integer_list(reshape.input(1));
      if (!target) return rewriter.decline("a Reshape's target is computed");
      if (reshape_constants_check && std::find(target->begin(), target->end(), -1) != target->end())
        return rewriter.decline("a Reshape's target has a -1");
    }
    return rewriter.replace(rewriter.call(op::ov::ShuffleChannels{1, *found.view[1].constant()}, x));
  }
};

}  // namespace graft::passes
