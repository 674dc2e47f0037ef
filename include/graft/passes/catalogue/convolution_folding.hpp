#pragma once

// A constant for each channel moves into the weights or the bias of the convolution before it.

#include <graft/ops/shape.hpp>
#include <graft/passes/detail/channels.hpp>
#include <graft/passes/detail/convolution_kinds.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// A factor for each element of the weights' leading axes, which is the same along all the others.
struct LeadingFactors {
  Extents extents;
  Channels values;
};

/// Nothing if the factors repeat along an axis whose size is not static.
inline std::optional<LeadingFactors> weight_factors(const SlidingLayer& layer, const Channels& scale) {
  const std::size_t filter_axis = layer.layout().filter_axis;
  LeadingFactors factors{Extents(filter_axis + 1, 1), {}};
  if (filter_axis != 1 || !layer.is_grouped()) {
    factors.extents.back() = std::ssize(scale);
    factors.values = scale;
    return factors;
  }
  // The weights of a grouped ConvTranspose are [inputs, filters of a group, ...].
  const auto inputs = layer.call().input(1).shape()[0].constant();
  const std::int64_t filters = std::ssize(scale) / layer.group();
  if (!inputs || *inputs > (1 << 26) / filters) return std::nullopt;
  factors.extents = {*inputs, filters};
  for (std::int64_t input = 0; input < *inputs; ++input) {
    const auto first = scale.begin() + input / (*inputs / layer.group()) * filters;
    factors.values.insert(factors.values.end(), first, first + filters);
  }
  return factors;
}

/// The first sizes of `shape` that multiply to `count`, if there are such.
inline std::optional<Extents> leading_extents(const Shape& shape, std::size_t count) {
  Extents extents;
  for (const Dim& dim : shape.dims()) {
    if (!dim.is_constant()) break;
    extents.push_back(*dim.constant());
    if (element_count(extents) == count) return extents;
  }
  return std::nullopt;
}

/// `weights` times the factors. Constants are folded, and the product goes before any Reshape that it can,
/// where it meets what makes the weights. No node if a value would leave the type's range.
inline Node times_factors(Node weights, LeadingFactors factors, Rewriter& rewriter, int most_reshapes = 8) {
  const std::size_t count = factors.values.size();
  // More than one where the factors are broadcast over an axis before theirs.
  const Dim repeats = product(std::span(weights.shape().dims()).first(factors.extents.size())) /
                      static_cast<std::int64_t>(count);
  if (const auto constant = weights.as<Constant>()) {
    const Tensor scaled =
        scaled_weights(*constant, {1, static_cast<std::size_t>(*repeats.constant())}, factors.values);
    return scaled ? rewriter.constant(scaled) : Node();
  }
  if (weights.is<op::Reshape>() && repeats.is(1) && most_reshapes > 0) {
    if (const auto extents = leading_extents(weights.input(0).shape(), count)) {
      const Node scaled =
          times_factors(weights.input(0), {*extents, std::move(factors.values)}, rewriter, most_reshapes - 1);
      return scaled ? rewriter.call_like(weights, std::array{scaled, weights.input(1)}) : scaled;
    }
  }
  factors.extents.resize(weights.shape().rank(), 1);
  const Tensor factor = channel_tensor(weights.element_type(), factors.extents, factors.values);
  return factor ? rewriter.call<op::Mul>(weights, factor) : Node();
}

/// `bias` plus `shift`, where the bias may be missing or computed. No node if a value would not be finite.
inline Node shifted_bias(Node bias, Channels shift, ElementType type, Rewriter& rewriter) {
  const auto known = bias.as<Constant>();
  for (std::size_t i = 0; known && i < shift.size(); ++i) shift[i] += known->at(i);
  const Tensor addend = channel_tensor(type, {std::ssize(shift)}, shift);
  if (!addend) return {};
  return bias && !known ? Node(rewriter.call<op::Add>(bias, addend)) : rewriter.constant(addend);
}

/// What `constant` holds for each channel of the layer's result.
inline std::optional<Channels> channel_constant(const SlidingLayer& layer, Node constant) {
  const Node bias = layer.call().input(2);
  if (!layer.call().shape().has_rank() || (bias && !bias.shape().has_rank(1))) return std::nullopt;
  auto values = per_channel(constant, layer.call().shape(), layer.channel_axis(), layer.channel_axis() + 1);
  return values && !values->empty() ? values : std::nullopt;
}

inline bool fold_channel_scale(Node call, Node constant, Rewriter& rewriter) {
  const SlidingLayer layer(call);
  const auto scale = channel_constant(layer, constant);
  if (!scale) return rewriter.decline("the constant is not one number for each channel of ", call.shape());
  std::vector<Node> operands = call.inputs().to_vector();
  const auto factors = operands[1].shape().has_rank() ? weight_factors(layer, *scale) : std::nullopt;
  if (!factors) return rewriter.decline("too little is known of the weights' shape");
  operands[1] = times_factors(operands[1], *factors, rewriter);
  if (call.input(2)) operands[2] = times_factors(operands[2], {{std::ssize(*scale)}, *scale}, rewriter);
  if (!operands[1] || (call.input(2) && !operands[2]))
    return rewriter.decline("the weights or the bias would leave the range of ", call.element_type());
  return rewriter.replace(layer.with_operands(operands, rewriter));
}

inline bool fold_channel_shift(Node call, Node constant, Rewriter& rewriter) {
  const SlidingLayer layer(call);
  const auto shift = channel_constant(layer, constant);
  if (!shift) return rewriter.decline("the constant is not one number for each channel of ", call.shape());
  const Node bias = shifted_bias(call.input(2), *shift, call.element_type(), rewriter);
  if (!bias) return rewriter.decline("the bias would not be finite");
  return rewriter.replace(layer.with_operands(std::array{call.input(0), call.input(1), bias}, rewriter));
}

/// With another user the convolution would have to be computed twice.
constexpr auto absorbing(const auto& convolution) {
  return bind<"layer">(convolution.where(used_once && is_float));
}

template <bool (*Fold)(Node, Node, Rewriter&)>
struct IntoConvolution {
  static constexpr auto image = any<>;
  static constexpr auto channels = constant<"channels">;
  static constexpr auto takes = names<"layer", "channels">;
  static constexpr auto rewrite = Fold;
};

using IntoWeights = IntoConvolution<fold_channel_scale>;
using IntoBias = IntoConvolution<fold_channel_shift>;

}  // namespace detail

/// The weights may be computed, here and in the other passes that scale them. A bias is scaled too.
struct ConvolutionMultiplyFusion : detail::IntoWeights {
  static constexpr Synopsis synopsis{"Convolution(x, W) * c", "Convolution(x, W * c)"};
  static constexpr auto pattern = detail::absorbing(detail::forward_convolution<false>(image)) * channels;
};

struct GroupConvolutionMultiplyFusion : detail::IntoWeights {
  static constexpr Synopsis synopsis{"GroupConvolution(x, W) * c", "GroupConvolution(x, W * c)"};
  static constexpr auto pattern = detail::absorbing(detail::forward_convolution<true>(image)) * channels;
};

struct ConvolutionBackpropDataMultiplyFusion : detail::IntoWeights {
  static constexpr Synopsis synopsis{"ConvolutionBackpropData(x, W) * c",
                                     "ConvolutionBackpropData(x, W * c)"};
  static constexpr auto pattern =
      detail::absorbing(detail::backward_convolution<false>(image).where(detail::has_no_output_shape)) *
      channels;
};

struct GroupConvolutionBackpropDataMultiplyFusion : detail::IntoWeights {
  static constexpr Synopsis synopsis{"GroupConvolutionBackpropData(x, W) * c",
                                     "GroupConvolutionBackpropData(x, W * c)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern =
      detail::absorbing(detail::backward_convolution<true>(image).where(detail::has_no_output_shape)) *
      channels;
};

/// In OpenVINO only ConvolutionIE has a bias, so ConvertConvolutions has to come first.
struct ConvAddFusion : detail::IntoBias {
  static constexpr Synopsis synopsis{"ConvolutionIE(x, W, B) + c", "ConvolutionIE(x, W, B + c)"};
  static constexpr auto pattern =
      detail::absorbing(call<op::Conv, op::ChannelsLastConv, op::ChannelsLastDepthwiseConv>(rest<>)) +
      channels;
};

struct ConvMultiplyFusion : detail::IntoWeights {
  static constexpr Synopsis synopsis{"ConvolutionIE(x, W, B) * c", "ConvolutionIE(x, W * c, B * c)"};
  static constexpr auto pattern =
      detail::absorbing(call<op::Conv, op::ChannelsLastConv, op::ChannelsLastDepthwiseConv>(
          image, any<>(has_static_shape), rest<>)) *
      channels;
};

struct DeconvAddFusion : detail::IntoBias {
  static constexpr Synopsis synopsis{"DeconvolutionIE(x, W, B) + c", "DeconvolutionIE(x, W, B + c)"};
  static constexpr auto pattern =
      detail::absorbing(call<op::ConvTranspose, op::ChannelsLastConvTranspose>(rest<>)) + channels;
};

/// A constant for each channel moves into the legacy layer before it.
using ConvFusion = GraphRewrite<ConvAddFusion, ConvMultiplyFusion, DeconvAddFusion>;

}  // namespace graft::passes
