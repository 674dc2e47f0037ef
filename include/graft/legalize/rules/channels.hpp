#pragma once

// A layer of one layout as one of the other, between two Transposes.

#include <graft/legalize/detail/building.hpp>
#include <graft/legalize/detail/windows.hpp>

namespace graft::legal {
namespace detail {

inline Extents last_order() { return {to_channels_last.begin(), to_channels_last.end()}; }
inline Extents first_order() { return {to_channels_first.begin(), to_channels_first.end()}; }

/// Replaces the root by `layer` on the image in `order`, and on its weights in theirs.
inline bool replace_in_layout(Rewriter& rewriter, const AnyOp& layer, Node image, const Extents& order,
                              const Extents& weight_order = {}) {
  const Node root = rewriter.root();
  std::vector operands = operands_with(root, 0, operand_in_order(rewriter, image, order));
  if (root.input(1)) operands[1] = operand_in_order(rewriter, root.input(1), weight_order);
  const Node call = labeled(rewriter.call_erased(layer.info(), layer.erased(), operands), root);
  return rewriter.replace(rewriter.call(op::Transpose{undoing(order)}, call));
}

inline constexpr auto image = any<"image">(has_rank(4));
inline constexpr auto kernels = any<>(has_rank(4));

}  // namespace detail

/// A Conv with a group for each channel.
struct DepthwiseConvToChannelsLast {
  static constexpr auto pattern =
      call<op::Conv>(detail::image.where(has_static_dim(1)), detail::kernels.where(has_dim(1, 1)), rest<>)
          .where(!has_attribute(&op::Conv::group, 1));

  static bool rewrite(Call<op::Conv> conv, Node image, Rewriter& rewriter) {
    return detail::replace_in_layout(rewriter, detail::with_window_of<op::ChannelsLastDepthwiseConv>(*conv),
                                     image, detail::last_order(), {1, 2, 3, 0});
  }
};

/// Any other Conv.
struct ConvToChannelsLast {
  static constexpr auto pattern = call<op::Conv>(detail::image, detail::kernels, rest<>);

  static bool rewrite(Call<op::Conv> old, Node image, Rewriter& rewriter) {
    auto conv = detail::with_window_of<op::ChannelsLastConv>(*old);
    conv.group = old->group;
    return detail::replace_in_layout(rewriter, conv, image, detail::last_order(), detail::last_order());
  }
};

/// Without groups.
struct ConvTransposeToChannelsLast {
  static constexpr auto pattern = call<op::ConvTranspose>(detail::image, detail::kernels, rest<>)
                                      .where(has_attribute(&op::ConvTranspose::group, 1));

  static bool rewrite(Call<op::ConvTranspose> old, Node image, Rewriter& rewriter) {
    auto conv = detail::with_window_of<op::ChannelsLastConvTranspose>(*old);
    conv.output_padding = old->output_padding;
    if (!old->output_shape.empty())
      conv.output_shape.assign(old->output_shape.end() - 2, old->output_shape.end());
    return detail::replace_in_layout(rewriter, conv, image, detail::last_order(), {1, 2, 3, 0});
  }
};

/// Rounding up becomes more padding, and padding that counts becomes a Pad.
template <class Pool>
struct PoolToChannelsLast {
  static constexpr std::string_view name = "PoolToChannelsLast";
  static constexpr auto pattern = call<Pool>(detail::image);

  static bool rewrite(Call<Pool> old, Node image, Rewriter& rewriter) {
    auto pool = detail::with_window_of<op::ChannelsLastPool<Pool>>(*old);
    if (const bool counts = detail::SlidingLayer(old).counts_padding(); counts || old->ceil_mode) {
      auto window = detail::PlainWindow::of(old);
      if (!window) return detail::decline_dynamic_window(rewriter);
      if (counts) image = detail::padded_image(rewriter, image, std::exchange(window->pads, Extents(4)));
      pool.auto_pad = op::AutoPad::not_set;
      pool.pads = window->pads_with_overhang();
    }
    return detail::replace_in_layout(rewriter, pool, image, detail::last_order());
  }
};

/// DepthToSpace or SpaceToDepth, in mode `dcr`.
template <class Blocks>
struct BlocksToChannelsLast {
  static constexpr std::string_view name = "BlocksToChannelsLast";
  static constexpr auto pattern =
      call<Blocks>(detail::image).where(has_attribute(&Blocks::mode, op::DepthToSpaceMode::dcr));

  static bool rewrite(Call<Blocks> old, Node image, Rewriter& rewriter) {
    return detail::replace_in_layout(rewriter, op::ChannelsLastBlocks<Blocks>{old->blocksize}, image,
                                     detail::last_order());
  }
};

/// Any of the three convolutions.
struct ConvToChannelsFirst {
  static constexpr auto pattern =
      call<op::ChannelsLastConv, op::ChannelsLastDepthwiseConv, op::ChannelsLastConvTranspose>(
          detail::image, detail::kernels, rest<>);

  static bool rewrite(Node old, Node image, Rewriter& rewriter) {
    const Extents order = detail::first_order();
    if (const auto conv = old.as<op::ChannelsLastConv>())
      return detail::replace_in_layout(rewriter, detail::as_conv(*conv, conv->group), image, order, order);
    if (const auto conv = old.as<op::ChannelsLastConvTranspose>())
      return detail::replace_in_layout(rewriter, detail::as_conv_transpose(*conv), image, order,
                                       {3, 0, 1, 2});
    const auto channels = image.shape()[3].constant();
    if (!channels) return rewriter.decline("the number of channels is not static");
    return detail::replace_in_layout(rewriter,
                                     detail::as_conv(*old.as<op::ChannelsLastDepthwiseConv>(), *channels),
                                     image, order, {3, 0, 1, 2});
  }
};

/// A pool, DepthToSpace or SpaceToDepth.
template <template <class> class Twin, class Op>
struct TwinToChannelsFirst {
  static constexpr std::string_view name = "TwinToChannelsFirst";
  static constexpr auto pattern = call<Twin<Op>>(detail::image);

  static bool rewrite(Call<Twin<Op>> old, Node image, Rewriter& rewriter) {
    if constexpr (requires { old->blocksize; }) {
      return detail::replace_in_layout(rewriter, Op{old->blocksize}, image, detail::first_order());
    } else {
      return detail::replace_in_layout(rewriter, detail::with_window_of<Op>(*old), image,
                                       detail::first_order());
    }
  }
};

/// The rules whose layers have their channels last.
using ChannelsLastLayers =
    GraphRewrite<DepthwiseConvToChannelsLast, ConvToChannelsLast, ConvTransposeToChannelsLast,
                 PoolToChannelsLast<op::MaxPool>, PoolToChannelsLast<op::AveragePool>,
                 BlocksToChannelsLast<op::DepthToSpace>, BlocksToChannelsLast<op::SpaceToDepth>>;

/// The rules whose layers have their channels first.
using ChannelsFirstLayers =
    GraphRewrite<ConvToChannelsFirst, TwinToChannelsFirst<op::ChannelsLastPool, op::MaxPool>,
                 TwinToChannelsFirst<op::ChannelsLastPool, op::AveragePool>,
                 TwinToChannelsFirst<op::ChannelsLastBlocks, op::DepthToSpace>,
                 TwinToChannelsFirst<op::ChannelsLastBlocks, op::SpaceToDepth>>;

}  // namespace graft::legal
