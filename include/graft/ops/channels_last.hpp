#pragma once

// Convolution and pooling of [batch, height, width, channels] images, and the dense layer that goes with
// them, as TFLite has them. Their windows are those of window.hpp, over height and width.

#include <graft/ops/convolution.hpp>
#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detail/posing.hpp>
#include <graft/ops/pooling.hpp>

namespace graft {
namespace detail::ops {

/// Axis i of the result is axis `order[i]` of an operand of rank 4.
using ImageOrder = std::array<std::int64_t, 4>;

inline constexpr ImageOrder to_channels_first{0, 3, 1, 2};
inline constexpr ImageOrder to_channels_last{0, 2, 3, 1};
/// Turns depthwise weights into Conv's, and those of a transposed convolution into ConvTranspose's.
inline constexpr ImageOrder last_axis_first{3, 0, 1, 2};

inline Type reordered_image(const Type& image, const ImageOrder& order) {
  const Shape& shape = image.shape();
  return {image.element_type(), {shape[order[0]], shape[order[1]], shape[order[2]], shape[order[3]]}};
}

/// What a channels-first node type gives for the same operands, with the channels put back last.
template <class Op>
Type infer_channels_last(const Op& channels_first, Operands x, const ImageOrder& weight_order = {}) {
  PosingOperands posing(x);
  require_rank(x[0], 4, "the input");
  posing.pose(0, reordered_image(x[0].type(), to_channels_first));
  if (x[1]) {
    require_rank(x[1], 4, "the weights");
    posing.pose(1, reordered_image(x[1].type(), weight_order));
  }
  return reordered_image(channels_first.infer(posing.operands()), to_channels_last);
}

template <class Op, class Other>
Op with_window_of(const Other& other) {
  Op op;
  op.auto_pad = other.auto_pad;
  op.dilations = other.dilations;
  op.kernel_shape = other.kernel_shape;
  op.pads = other.pads;
  op.strides = other.strides;
  return op;
}

template <class Op>
op::Conv as_conv(const Op& convolution, std::int64_t group) {
  auto conv = with_window_of<op::Conv>(convolution);
  conv.group = group;
  return conv;
}

template <class Op>
op::ConvTranspose as_conv_transpose(const Op& convolution) {
  auto conv = with_window_of<op::ConvTranspose>(convolution);
  conv.output_padding = convolution.output_padding;
  conv.output_shape = convolution.output_shape;
  return conv;
}

inline Type infer_fully_connected(Operands x, bool keep_num_dims) {
  require_rank(x[1], 2, "the weights");
  const Shape& input = x[0].shape();
  const Dim depth = x[1].shape()[1];
  const Dim units = x[1].shape()[0];
  require_element_count(x[2], units, "the bias");
  const ElementType type = common_element_type(x);
  if (!keep_num_dims) {
    const Dim count = input.element_count();
    if (depth.is(0) || (count.is_constant() && depth.is_constant() && !divides(depth, count)))
      fail("an input of shape ", input, " does not divide into rows of ", depth);
    return {type, {input.has_rank(2) && input[1] == depth ? input[0] : count / depth, units}};
  }
  require_rank_at_least(x[0], 1, "the input");
  if (!input.has_rank()) return {type, input};
  unify(input[-1], depth, "the last sizes of the input and of the weights");
  std::vector<Dim> dims = input.dims();
  dims.back() = units;
  return {type, std::move(dims)};
}

}  // namespace detail::ops

namespace op {

/// `(x, weights, [bias]) -> y`: A Conv whose weights are [filters, height, width, channels / group].
struct ChannelsLastConv {
  static constexpr Arity arity{2, 3};

  /// How the padding is chosen. With `not_set`, `pads` gives it.
  AutoPad auto_pad = AutoPad::not_set;
  /// The distance between the kernel's elements on each spatial axis. Empty means ones.
  std::vector<std::int64_t> dilations = {};
  /// Channels and filters form this many groups, and a filter reads only its own.
  std::int64_t group = 1;
  /// The kernel's size on each spatial axis. Empty means that of the weights.
  std::vector<std::int64_t> kernel_shape = {};
  /// The padding before each spatial axis, then after each. Empty means zeros.
  std::vector<std::int64_t> pads = {};
  /// The step on each spatial axis. Empty means ones.
  std::vector<std::int64_t> strides = {};

  static void attributes(auto& self, auto& visit) { Conv::attributes(self, visit); }

  Type infer(Operands x) const {
    return detail::ops::infer_channels_last(detail::ops::as_conv(*this, group), x,
                                            detail::ops::to_channels_first);
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::convolution_cost(result, x[1], -1); }
};

/// `(x, weights, [bias]) -> y`: A convolution in which each channel has filters of its own. The weights are
/// [1, height, width, filters].
struct ChannelsLastDepthwiseConv {
  static constexpr Arity arity{2, 3};

  /// How the padding is chosen. With `not_set`, `pads` gives it.
  AutoPad auto_pad = AutoPad::not_set;
  /// The distance between the kernel's elements on each spatial axis. Empty means ones.
  std::vector<std::int64_t> dilations = {};
  /// The kernel's size on each spatial axis. Empty means that of the weights.
  std::vector<std::int64_t> kernel_shape = {};
  /// The padding before each spatial axis, then after each. Empty means zeros.
  std::vector<std::int64_t> pads = {};
  /// The step on each spatial axis. Empty means ones.
  std::vector<std::int64_t> strides = {};

  static void attributes(auto& self, auto& visit) { detail::ops::Window::list_attributes(self, visit); }

  Type infer(Operands x) const {
    if (x[1].shape().has_rank(4)) detail::ops::unify(x[1].shape()[0], 1, "the weights' first size and 1");
    const std::int64_t channels = x[0].shape()[3].constant().value_or(1);
    return detail::ops::infer_channels_last(detail::ops::as_conv(*this, channels), x,
                                            detail::ops::last_axis_first);
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::convolution_cost(result, x[1], -1); }
};

/// `(x, weights, [bias]) -> y`: A ConvTranspose whose weights are [filters, height, width, channels].
struct ChannelsLastConvTranspose {
  static constexpr Arity arity{2, 3};

  /// How the padding is chosen. With `not_set`, `pads` gives it.
  AutoPad auto_pad = AutoPad::not_set;
  /// The distance between the kernel's elements on each spatial axis. Empty means ones.
  std::vector<std::int64_t> dilations = {};
  /// The kernel's size on each spatial axis. Empty means that of the weights.
  std::vector<std::int64_t> kernel_shape = {};
  /// Added to the end of each spatial axis of the result. Empty means zeros.
  std::vector<std::int64_t> output_padding = {};
  /// Height and width.
  std::vector<std::int64_t> output_shape = {};
  /// What is cropped from the start of each spatial axis, then from each end. Empty means zeros.
  std::vector<std::int64_t> pads = {};
  /// The step on each spatial axis. Empty means ones.
  std::vector<std::int64_t> strides = {};

  static void attributes(auto& self, auto& visit) {
    detail::ops::Window::list_attributes(self, visit);
    visit("output_padding", self.output_padding);
    visit("output_shape", self.output_shape);
  }

  Type infer(Operands x) const {
    return detail::ops::infer_channels_last(detail::ops::as_conv_transpose(*this), x,
                                            detail::ops::last_axis_first);
  }
  Cost cost(Operands x, const Type& /*result*/) const {
    return detail::ops::convolution_cost(x[0].type(), x[1], -1);
  }
};

/// MaxPool or AveragePool. Padding neither wins nor counts.
template <class ChannelsFirst>
struct ChannelsLastPool {
  static constexpr std::string_view name =
      std::is_same_v<ChannelsFirst, MaxPool> ? "ChannelsLastMaxPool" : "ChannelsLastAveragePool";
  static constexpr Arity arity{1};

  /// How the padding is chosen. With `not_set`, `pads` gives it.
  AutoPad auto_pad = AutoPad::not_set;
  /// The distance between the window's elements on each spatial axis. Empty means ones.
  std::vector<std::int64_t> dilations = {};
  /// The window's size on each spatial axis.
  std::vector<std::int64_t> kernel_shape = {1, 1};
  /// The padding before each spatial axis, then after each. Empty means zeros.
  std::vector<std::int64_t> pads = {};
  /// The step on each spatial axis. Empty means ones.
  std::vector<std::int64_t> strides = {};

  static void attributes(auto& self, auto& visit) { detail::ops::Window::list_attributes(self, visit); }

  Type infer(Operands x) const {
    return detail::ops::infer_channels_last(detail::ops::with_window_of<ChannelsFirst>(*this), x);
  }
  Cost cost(Operands /*x*/, const Type& result) const {
    return detail::ops::pooling_cost(kernel_shape, result, -1);
  }
};

/// `(x) -> y`: The largest element in each window.
using ChannelsLastMaxPool = ChannelsLastPool<MaxPool>;
/// `(x) -> y`: The mean of each window.
using ChannelsLastAveragePool = ChannelsLastPool<AveragePool>;

/// `(x, weights, [bias]) -> y`: x, cut into rows, times the transpose of weights [units, depth]. The result
/// is [rows, units].
struct FullyConnected {
  static constexpr Arity arity{2, 3};

  /// Whether the result instead has x's shape but for the last size.
  bool keep_num_dims = false;

  static void attributes(auto& self, auto& visit) { visit("keep_num_dims", self.keep_num_dims); }

  Type infer(Operands x) const { return detail::ops::infer_fully_connected(x, keep_num_dims); }
  Cost cost(Operands x, const Type& result) const { return detail::ops::product_cost(x[1], result); }
};

/// This header's node types. The list may grow.
using ChannelsLastOps = TypeList<ChannelsLastConv, ChannelsLastDepthwiseConv, ChannelsLastConvTranspose,
                                 ChannelsLastMaxPool, ChannelsLastAveragePool, FullyConnected>;

}  // namespace op
}  // namespace graft
