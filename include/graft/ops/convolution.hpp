#pragma once

#include <graft/ops/detail/cost.hpp>
#include <graft/ops/window.hpp>

namespace graft {
namespace detail::ops {

/// The kernel's size on each spatial axis, after the checks that both convolutions share. Nothing if no
/// operand has a rank.
inline std::optional<std::vector<Dim>> checked_kernel(const Window& window, std::int64_t group, Operands x) {
  if (group < 1) fail("group cannot be ", group);
  const Node ranked = x[0].shape().has_rank() ? x[0] : x[1];
  if (!ranked.shape().has_rank()) return std::nullopt;
  require_rank_at_least(ranked, 3, ranked == x[0] ? "the input" : "the weights");
  require_rank(x[1], ranked.shape().rank(), "the weights");
  std::vector<Dim> kernel(ranked.shape().rank() - 2);
  window.check(kernel.size());
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    kernel[axis] = unify(x[1].shape()[static_cast<std::int64_t>(axis) + 2],
                         window.kernel_shape.empty() ? Dim() : window.kernel_shape[axis],
                         "the weights' size and kernel_shape");
    const std::int64_t size = kernel[axis].constant().value_or(1);
    if (size < 1 || size > largest_window_setting) fail("a kernel cannot have a size of ", size);
  }
  const auto grouped = x[1].shape()[0].constant();
  if (grouped && *grouped % group != 0) fail(*grouped, " channels do not divide into ", group, " groups");
  return kernel;
}

inline Type infer_conv(const Window& window, std::int64_t group, Operands x) {
  const ElementType type = common_element_type(x);
  const auto kernel = checked_kernel(window, group, x);
  if (!kernel) return {type, Shape::unranked()};
  const Shape& input = x[0].shape();
  const Shape& weights = x[1].shape();
  unify(input[1], weights[1] * group, "the channels of the input and of the weights");
  require_element_count(x[2], weights[0], "the bias");
  std::vector<Dim> dims{input[0], weights[0]};
  for (std::size_t axis = 0; axis < kernel->size(); ++axis)
    dims.push_back(window.output_size(axis, input[std::ssize(dims)], (*kernel)[axis]));
  return {type, std::move(dims)};
}

/// A transposed convolution's size on a spatial axis, before pads are cut off.
inline Dim uncropped_size(const Window& window, std::span<const std::int64_t> output_padding,
                          std::size_t axis, const Dim& input, const Dim& kernel) {
  if (!kernel.is_constant()) return {};
  return (input - 1) * window.stride(axis) + window.reach(axis, *kernel.constant()) +
         (output_padding.empty() ? 0 : output_padding[axis]);
}

inline Type infer_conv_transpose(const Window& window, std::int64_t group,
                                 std::span<const std::int64_t> output_padding,
                                 std::span<const std::int64_t> output_shape, Operands x) {
  const ElementType type = common_element_type(x);
  const auto kernel = checked_kernel(window, group, x);
  if (!kernel) return {type, Shape::unranked()};
  // Some exporters list batch and channels too.
  if (output_shape.size() == kernel->size() + 2) output_shape = output_shape.subspan(2);
  require_window_list(output_shape, kernel->size(), 0, "output_shape");
  require_window_list(output_padding, kernel->size(), 0, "output_padding");
  const Shape& input = x[0].shape();
  unify(input[1], x[1].shape()[0], "the channels of the input and of the weights");
  std::vector<Dim> dims{input[0], x[1].shape()[1] * group};
  require_element_count(x[2], dims[1], "the bias");
  for (std::size_t axis = 0; axis < kernel->size(); ++axis) {
    const Dim size = input[std::ssize(dims)];
    const Dim cropped = uncropped_size(window, output_padding, axis, size, (*kernel)[axis]) -
                        (window.pad_before(axis) + window.pad_after(axis));
    const Dim implied = window.pads_to_same() ? size * window.stride(axis) : cropped;
    dims.push_back(checked_size(output_shape.empty() ? implied : output_shape[axis]));
  }
  return {type, std::move(dims)};
}

}  // namespace detail::ops

namespace op {

/// `(x, weights, [bias]) -> y`: A convolution over any number of spatial axes. x is [batch, channels, ...],
/// the weights are [filters, channels / group, ...], and the bias has one element for each filter. TFLite has
/// `ChannelsLastConv` instead.
struct Conv {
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

  static void attributes(auto& self, auto& visit) {
    detail::ops::Window::list_attributes(self, visit);
    visit("group", self.group);
  }

  Type infer(Operands x) const { return detail::ops::infer_conv(detail::ops::Window::of(*this), group, x); }
  Cost cost(Operands x, const Type& result) const { return detail::ops::convolution_cost(result, x[1], 1); }
};

/// `(x, weights, [bias]) -> y`: A transposed convolution of x [batch, channels, ...]. The weights are
/// [channels, filters / group, ...], and the pads crop the result.
struct ConvTranspose {
  static constexpr Arity arity{2, 3};

  /// How the padding is chosen. With `not_set`, `pads` gives it.
  AutoPad auto_pad = AutoPad::not_set;
  /// The distance between the kernel's elements on each spatial axis. Empty means ones.
  std::vector<std::int64_t> dilations = {};
  /// Channels and filters form this many groups, and a filter reads only its own.
  std::int64_t group = 1;
  /// The kernel's size on each spatial axis. Empty means that of the weights.
  std::vector<std::int64_t> kernel_shape = {};
  /// Added to the end of each spatial axis of the result. Empty means zeros.
  std::vector<std::int64_t> output_padding = {};
  /// The result's spatial sizes, from which the pads then follow. It may be empty.
  std::vector<std::int64_t> output_shape = {};
  /// What is cropped from the start of each spatial axis, then from each end. Empty means zeros.
  std::vector<std::int64_t> pads = {};
  /// The step on each spatial axis. Empty means ones.
  std::vector<std::int64_t> strides = {};

  static void attributes(auto& self, auto& visit) {
    detail::ops::Window::list_attributes(self, visit);
    visit("group", self.group);
    visit("output_padding", self.output_padding);
    visit("output_shape", self.output_shape);
  }

  Type infer(Operands x) const {
    return detail::ops::infer_conv_transpose(detail::ops::Window::of(*this), group, output_padding,
                                             output_shape, x);
  }
  Cost cost(Operands x, const Type& /*result*/) const {
    return detail::ops::convolution_cost(x[0].type(), x[1], 1);
  }
};

/// This header's node types. The list may grow.
using ConvolutionOps = TypeList<Conv, ConvTranspose>;

}  // namespace op
}  // namespace graft
