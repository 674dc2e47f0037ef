#pragma once

// A constant for each channel moves into the weights or the bias of the convolution before it.

#include <graft/passes/detail/convolution_kinds.hpp>
#include <graft/passes/weight_folding.hpp>

namespace graft::passes {
namespace detail {

/// With another user the convolution would have to be computed twice.
constexpr auto absorbing(const auto& convolution) {
  return bind<"layer">(convolution.where(used_once && is_float));
}

struct IntoConvolution {
  static constexpr auto image = any<>;
  static constexpr auto channels = constant<"channels">;
  static constexpr auto takes = names<"layer", "channels">;
  static constexpr auto rewrite = fold_arithmetic<LayerOperands::computed_too>;
};

}  // namespace detail

/// The weights may be computed, here and in the other passes that scale them. A bias is scaled too.
struct ConvolutionMultiplyFusion : detail::IntoConvolution {
  static constexpr Synopsis synopsis{"Convolution(x, W) * c", "Convolution(x, W * c)"};
  static constexpr auto pattern = detail::absorbing(detail::forward_convolution<false>(image)) * channels;
};

struct GroupConvolutionMultiplyFusion : detail::IntoConvolution {
  static constexpr Synopsis synopsis{"GroupConvolution(x, W) * c", "GroupConvolution(x, W * c)"};
  static constexpr auto pattern = detail::absorbing(detail::forward_convolution<true>(image)) * channels;
};

struct ConvolutionBackpropDataMultiplyFusion : detail::IntoConvolution {
  static constexpr Synopsis synopsis{"ConvolutionBackpropData(x, W) * c",
                                     "ConvolutionBackpropData(x, W * c)"};
  static constexpr auto pattern =
      detail::absorbing(detail::backward_convolution<false>(image).where(detail::has_no_output_shape)) *
      channels;
};

struct GroupConvolutionBackpropDataMultiplyFusion : detail::IntoConvolution {
  static constexpr Synopsis synopsis{"GroupConvolutionBackpropData(x, W) * c",
                                     "GroupConvolutionBackpropData(x, W * c)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern =
      detail::absorbing(detail::backward_convolution<true>(image).where(detail::has_no_output_shape)) *
      channels;
};

/// In OpenVINO only ConvolutionIE has a bias, so ConvertConvolutions has to come first.
struct ConvAddFusion : detail::IntoConvolution {
  static constexpr Synopsis synopsis{"ConvolutionIE(x, W, B) + c", "ConvolutionIE(x, W, B + c)"};
  static constexpr auto pattern =
      detail::absorbing(call<op::Conv, op::ChannelsLastConv, op::ChannelsLastDepthwiseConv>(rest<>)) +
      channels;
};

struct ConvMultiplyFusion : detail::IntoConvolution {
  static constexpr Synopsis synopsis{"ConvolutionIE(x, W, B) * c", "ConvolutionIE(x, W * c, B * c)"};
  static constexpr auto pattern =
      detail::absorbing(call<op::Conv, op::ChannelsLastConv, op::ChannelsLastDepthwiseConv>(
          image, any<>(has_static_shape), rest<>)) *
      channels;
};

struct DeconvAddFusion : detail::IntoConvolution {
  static constexpr Synopsis synopsis{"DeconvolutionIE(x, W, B) + c", "DeconvolutionIE(x, W, B + c)"};
  static constexpr auto pattern =
      detail::absorbing(call<op::ConvTranspose, op::ChannelsLastConvTranspose>(rest<>)) + channels;
};

/// A constant for each channel moves into the legacy layer before it.
using ConvFusion = GraphRewrite<ConvAddFusion, ConvMultiplyFusion, DeconvAddFusion>;

}  // namespace graft::passes
