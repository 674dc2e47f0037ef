#pragma once

// Convolutions in another form: dilated in place of blocks in the batch, and as the layers of OpenVINO's
// legacy plugins.

#include <algorithm>
#include <graft/ops/ov/blocks.hpp>
#include <graft/passes/detail/convolution_kinds.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// The spatial entries of an operand of SpaceToBatch or BatchToSpace.
inline std::optional<Extents> spatial_operand(const SlidingLayer& layer, Node list, std::int64_t neutral) {
  const auto entries = known_integers(list);
  return entries ? layer.spatial_entries(*entries, neutral) : std::nullopt;
}

inline bool takes_every_place_once(const SlidingLayer& layer) {
  for (std::size_t axis = 0; axis < layer.spatial_rank(); ++axis) {
    if (layer.window().stride(axis) != 1 || layer.window().dilation(axis) != 1) return false;
  }
  return layer.explicit_pads() == Extents(2 * layer.spatial_rank());
}

template <class Op, bool Grouped>
struct IntoLegacyLayer {
  static constexpr auto has_weights_to_regroup = predicate(
      "weights of a static shape", [](Node call) { return !Grouped || call.input(1).shape().is_static(); });
  static constexpr auto pattern = call<Op>(rest<>).where(with_groups(Grouped) && has_weights_to_regroup);

  /// The node type stays: a legacy layer has ONNX's weights and groups, and its spelling allows it a bias.
  static bool rewrite(Node call, Rewriter& rewriter) {
    const Spelling legacy{"openvino", call.is<op::Conv>() ? "ConvolutionIE" : "DeconvolutionIE", 0};
    const std::string& format = rewriter.target().format();
    if (!format.empty() && format != legacy.format) return rewriter.decline(format, " has no ", legacy.op);
    if (call.spelling() == legacy) return rewriter.decline("it is a ", legacy.op, " already");
    const Node converted = rewriter.call_like(call, call.inputs().to_vector());
    converted.set_spelling(legacy);
    return rewriter.replace(converted);
  }
};

}  // namespace detail

/// TensorFlow's spelling of a dilated convolution, grouped and depthwise ones included.
struct DilatedConvolutionConverter {
  static constexpr Synopsis synopsis{"BatchToSpace(Convolution(SpaceToBatch(x), W))",
                                     "Convolution(x, W), dilated by the blocks", Exactness::exact,
                                     "TFLite, Circle, OpenVINO"};
  static constexpr auto convolution = call<op::Conv, op::ChannelsLastConv, op::ChannelsLastDepthwiseConv>(
      call<op::ov::SpaceToBatch>(rest<>), rest<>);
  static constexpr auto pattern = call<op::ov::BatchToSpace>(convolution.where(has_static_rank), rest<>);

  static bool rewrite(Node to_space, Rewriter& rewriter) {
    const detail::SlidingLayer layer(to_space.input(0));
    const Node to_batch = layer.call().input(0);
    if (!detail::takes_every_place_once(layer))
      return rewriter.decline("the convolution has strides, dilations or pads");
    const auto blocks = detail::spatial_operand(layer, to_batch.input(1), 1);
    if (!blocks || blocks != detail::spatial_operand(layer, to_space.input(1), 1))
      return rewriter.decline("the blocks are not the same constants, or take in the channels");
    detail::WindowChange change{.pads = {}, .dilations = *blocks};
    for (const std::size_t side : {2U, 3U}) {
      const auto pads = detail::spatial_operand(layer, to_batch.input(side), 0);
      const auto crops = detail::spatial_operand(layer, to_space.input(side), 0);
      if (!pads || !crops)
        return rewriter.decline("pads or crops are not constant, or are on the batch or the channels");
      if (!detail::fits_window(*pads) || !detail::fits_window(*crops))
        return rewriter.decline("pads or crops are negative, or too large");
      for (std::size_t axis = 0; axis < pads->size(); ++axis)
        change.pads.push_back((*pads)[axis] - (*crops)[axis]);
    }
    if (!detail::fits_window(change.pads) || !detail::fits_window(change.dilations))
      return rewriter.decline("more is cropped than was padded, or the blocks are too large");
    return rewriter.replace(layer.with_window(to_batch.input(0), change, rewriter));
  }
};

/// A saved file has public layers in place of the legacy ones, here and in the next three passes.
struct ConvertConvolution : detail::IntoLegacyLayer<op::Conv, false> {
  static constexpr Synopsis synopsis{"Convolution", "ConvolutionIE", Exactness::exact, "OpenVINO"};
};

struct ConvertGroupConvolution : detail::IntoLegacyLayer<op::Conv, true> {
  static constexpr Synopsis synopsis{"GroupConvolution", "ConvolutionIE, with groups", Exactness::exact,
                                     "OpenVINO"};
};

struct ConvertDeconvolution : detail::IntoLegacyLayer<op::ConvTranspose, false> {
  static constexpr Synopsis synopsis{"ConvolutionBackpropData", "DeconvolutionIE", Exactness::exact,
                                     "OpenVINO"};
};

struct ConvertGroupDeconvolution : detail::IntoLegacyLayer<op::ConvTranspose, true> {
  static constexpr Synopsis synopsis{"GroupConvolutionBackpropData", "DeconvolutionIE, with groups",
                                     Exactness::exact, "OpenVINO"};
};

/// All four kinds of convolution become legacy layers.
using ConvertConvolutions = GraphRewrite<ConvertConvolution, ConvertGroupConvolution, ConvertDeconvolution,
                                         ConvertGroupDeconvolution>;

}  // namespace graft::passes
