#pragma once

// Every convolution and pool behind one face, so that a rule about windows or weights is written once.

#include <algorithm>
#include <graft/ops/channels_last.hpp>
#include <graft/ops/convolution_layout.hpp>
#include <graft/passes/detail/spelling.hpp>
#include <graft/rewrite/rewriter.hpp>

namespace graft::passes::detail {

using SlidingTypes = TypeList<op::Conv, op::ConvTranspose, op::MaxPool, op::AveragePool, op::ChannelsLastConv,
                              op::ChannelsLastDepthwiseConv, op::ChannelsLastConvTranspose,
                              op::ChannelsLastMaxPool, op::ChannelsLastAveragePool>;

/// Whether a window can hold each of these numbers.
inline bool fits_window(const Extents& settings) {
  return std::all_of(settings.begin(), settings.end(),
                     [](std::int64_t setting) { return setting >= 0 && setting <= largest_window_setting; });
}

/// What a rule may change in a window.
struct WindowChange {
  /// Every start, then every end.
  Extents pads;
  /// Empty to keep them.
  Extents dilations = {};
  bool rounds_down = false;
  bool counts_padding = false;
};

/// A call of one of the SlidingTypes.
class SlidingLayer {
 public:
  explicit SlidingLayer(Node call) : call_(call) {
    for_each_type<SlidingTypes>([&]<class Op> {
      if (call.is<Op>()) describe(*call.as<Op>());
    });
  }

  Node call() const { return call_; }
  const Window& window() const { return window_; }
  /// Only `channel_axis` says anything about a pool.
  const ConvolutionLayout& layout() const { return layout_; }
  /// Of a depthwise convolution, 1: its weights have every filter on one axis.
  std::int64_t group() const { return group_; }
  bool rounds_up() const { return rounds_up_ && !window_.pads_to_same(); }
  bool counts_padding() const { return counts_padding_; }
  bool has_output_shape() const { return !output_shape_.empty(); }

  /// OpenVINO has grouped convolutions of one group too.
  bool is_grouped() const {
    return group_ != 1 || call_.is<op::ChannelsLastDepthwiseConv>() ||
           call_.spelling().op.starts_with("Group");
  }

  /// The rest needs the result to have a rank.
  std::size_t spatial_rank() const { return call_.shape().rank() - 2; }
  std::size_t channel_axis() const { return normalize_axis(layout_.channel_axis, call_.shape().rank()); }
  /// Where a spatial axis lies in the input and in the result.
  std::size_t image_axis(std::size_t spatial) const { return spatial + (layout_.channel_axis == 1 ? 2 : 1); }

  Dim size_of(Node image, std::size_t spatial) const {
    return image.shape()[static_cast<std::int64_t>(image_axis(spatial))];
  }

  Dim kernel(std::size_t spatial) const {
    if (!window_.kernel_shape.empty()) return window_.kernel_shape[spatial];
    return call_.input(1).shape()[static_cast<std::int64_t>(layout_.kernel_axis + spatial)];
  }

  /// The entries for the spatial axes, of one for each axis of an image. Nothing unless the batch's and the
  /// channels' are `neutral`.
  std::optional<Extents> spatial_entries(std::span<const std::int64_t> entries, std::int64_t neutral) const {
    if (entries.size() != call_.shape().rank() || entries[0] != neutral || entries[channel_axis()] != neutral)
      return std::nullopt;
    const std::span spatial = entries.subspan(image_axis(0), spatial_rank());
    return Extents(spatial.begin(), spatial.end());
  }

  /// Every start, then every end, whatever `auto_pad` is. Nothing if they depend on a size that is not
  /// static.
  std::optional<Extents> explicit_pads() const {
    const std::size_t count = spatial_rank();
    Extents pads(2 * count);
    for (std::size_t axis = 0; axis < count; ++axis) {
      pads[axis] = window_.pad_before(axis);
      pads[count + axis] = window_.pad_after(axis);
      if (!window_.pads_to_same() && !has_output_shape()) continue;
      const auto total = implied_padding(axis).constant();
      if (!total || *total < 0) return std::nullopt;
      pads[axis] = window_.auto_pad == op::AutoPad::same_upper ? *total / 2 : *total - *total / 2;
      pads[count + axis] = *total - pads[axis];
    }
    return pads;
  }

  /// This layer on another image, with explicit pads.
  Node with_window(Node image, const WindowChange& change, Rewriter& rewriter) const {
    std::vector<Node> operands = call_.inputs().to_vector();
    operands[0] = image;
    Node result;
    for_each_type<SlidingTypes>([&]<class Op> {
      if (call_.is<Op>()) result = rewriter.call(changed(*call_.as<Op>(), change), operands);
    });
    return spelled_like(result, call_);
  }

 private:
  template <class Op>
  void describe(const Op& op) {
    window_ = Window::of(op);
    if constexpr (ConvolutionType<Op>) {
      layout_ = convolution_layout<Op>;
    } else {
      layout_.channel_axis = list_contains<op::ChannelsLastOps, Op> ? -1 : 1;
    }
    if constexpr (requires { op.group; }) group_ = op.group;
    if constexpr (requires { op.ceil_mode; }) rounds_up_ = op.ceil_mode;
    if constexpr (requires { op.count_include_pad; }) counts_padding_ = op.count_include_pad;
    if constexpr (requires { op.output_shape; }) {
      output_padding_ = op.output_padding;
      output_shape_ = op.output_shape;
    }
  }

  template <class Op>
  static Op changed(Op op, const WindowChange& change) {
    op.auto_pad = op::AutoPad::not_set;
    op.pads = change.pads;
    if (!change.dilations.empty()) op.dilations = change.dilations;
    if constexpr (requires { op.ceil_mode; }) op.ceil_mode = op.ceil_mode && !change.rounds_down;
    if constexpr (requires { op.count_include_pad; }) op.count_include_pad = change.counts_padding;
    if constexpr (requires { op.output_shape; }) op.output_shape.clear();
    return op;
  }

  /// How much padding on an axis gives the result its size.
  Dim implied_padding(std::size_t axis) const {
    const Dim input = size_of(call_.input(0), axis);
    const Dim output = size_of(call_, axis);
    if (layout_.is_transposed)
      return uncropped_size(window_, output_padding_, axis, input, kernel(axis)) - output;
    if (!input.is_constant() || !kernel(axis).is_constant()) return {};
    const Dim total =
        (output - 1) * window_.stride(axis) + window_.reach(axis, *kernel(axis).constant()) - input;
    // ONNX Runtime goes its own way with a dilated pool, and shifts windows that leave two elements over.
    const bool is_dilated_pool = call_.inputs().size() == 1 && window_.dilation(axis) != 1;
    return is_dilated_pool || at_most(total, -2) == Truth::yes ? Dim() : max(total, 0);
  }

  Node call_;
  Window window_{};
  ConvolutionLayout layout_;
  std::int64_t group_ = 1;
  bool rounds_up_ = false;
  bool counts_padding_ = false;
  std::span<const std::int64_t> output_padding_;
  std::span<const std::int64_t> output_shape_;
};

}  // namespace graft::passes::detail
