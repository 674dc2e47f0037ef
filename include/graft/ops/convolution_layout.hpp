#pragma once

// What lets one rule serve every kind of convolution.

#include <graft/ops/channels_last.hpp>
#include <graft/ops/convolution.hpp>

namespace graft {

/// Where a convolution keeps things.
struct ConvolutionLayout {
  /// Of the input and the result: 1, or -1 for the last. It is 0 for a node type that is no convolution.
  std::int64_t channel_axis = 0;
  /// The axis of the weights that counts the result's channels; in a grouped ConvTranspose, those of a group.
  std::size_t filter_axis = 0;
  /// The weights' first spatial axis.
  std::size_t kernel_axis = 0;
  bool is_transposed = false;
};

/// The layout of a node type. Specialise it for a convolution of your own.
template <class Op>
inline constexpr ConvolutionLayout convolution_layout{};
template <>
inline constexpr ConvolutionLayout convolution_layout<op::Conv>{
    .channel_axis = 1, .filter_axis = 0, .kernel_axis = 2};
template <>
inline constexpr ConvolutionLayout convolution_layout<op::ConvTranspose>{
    .channel_axis = 1, .filter_axis = 1, .kernel_axis = 2, .is_transposed = true};
template <>
inline constexpr ConvolutionLayout convolution_layout<op::ChannelsLastConv>{
    .channel_axis = -1, .filter_axis = 0, .kernel_axis = 1};
template <>
inline constexpr ConvolutionLayout convolution_layout<op::ChannelsLastDepthwiseConv>{
    .channel_axis = -1, .filter_axis = 3, .kernel_axis = 1};
template <>
inline constexpr ConvolutionLayout convolution_layout<op::ChannelsLastConvTranspose>{
    .channel_axis = -1, .filter_axis = 0, .kernel_axis = 1, .is_transposed = true};

/// A node type that takes `(x, weights, [bias])`, and has the fields of a window and a `convolution_layout`.
template <class Op>
concept ConvolutionType = NodeType<Op> && convolution_layout<Op>.channel_axis != 0;

}  // namespace graft
