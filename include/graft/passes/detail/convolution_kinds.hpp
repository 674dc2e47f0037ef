#pragma once

// Patterns for OpenVINO's four kinds of convolution, each with the node types of every format that are of
// that kind.

#include <graft/passes/detail/sliding_layer.hpp>
#include <graft/pattern.hpp>

namespace graft::passes::detail {

constexpr auto with_groups(bool grouped) {
  return predicate(grouped ? "a grouped convolution" : "a convolution without groups",
                   [grouped](Node call) { return SlidingLayer(call).is_grouped() == grouped; });
}

/// Each takes the pattern of the image, and leaves the other operands open.
template <bool Grouped>
constexpr auto forward_convolution(const auto& image) {
  return call<op::Conv, op::ChannelsLastConv, op::ChannelsLastDepthwiseConv>(image, rest<>)
      .where(with_groups(Grouped));
}

template <bool Grouped>
constexpr auto backward_convolution(const auto& image) {
  return call<op::ConvTranspose, op::ChannelsLastConvTranspose>(image, rest<>).where(with_groups(Grouped));
}

/// TFLite's transposed convolution always has an output shape, so there it does not count.
inline constexpr auto has_no_output_shape = predicate("no output shape", [](Node call) {
  return !call.is<op::ConvTranspose>() || call.as<op::ConvTranspose>()->output_shape.empty();
});

}  // namespace graft::passes::detail
