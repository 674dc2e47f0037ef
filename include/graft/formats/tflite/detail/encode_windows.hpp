#pragma once

// From node types to builtins: convolutions and pools. Each throws if no one operator will do.

#include <graft/formats/tflite/detail/encoding.hpp>
#include <graft/ops/detail/made_constants.hpp>

namespace graft::tflite::detail::encode {

using X = const NewCall&;
using graft::detail::ops::filled_constant;
using graft::detail::ops::Window;

inline constexpr Bits same_padding = 0;

/// What SAME adds to an axis in all.
inline Bits same_total(const Window& window, std::size_t axis, const Dim& size, Bits kernel) {
  const Bits stride = window.stride(axis);
  const Bits last_step = stride == 1 ? 1 : (constant_size(size) % stride + stride - 1) % stride + 1;
  return std::max<Bits>(window.reach(axis, kernel) - last_step, 0);
}

inline Bits padding(const Window& window, const Shape& image, const Shape& kernel) {
  if (window.auto_pad == op::AutoPad::same_upper) return same_padding;
  const auto is_zero = [](Bits pad) { return pad == 0; };
  if (!window.pads_to_same() &&
      (!window.has_pads() || std::all_of(window.pads.begin(), window.pads.end(), is_zero)))
    return options::valid_padding;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto place = static_cast<Bits>(axis) + 1;
    const Bits total = same_total(window, axis, image[place], constant_size(kernel[place]));
    need(window.pads_to_same()
             ? total % 2 == 0
             : window.pad_before(axis) == total / 2 && window.pad_after(axis) == total - total / 2,
         "the padding SAME or VALID");
  }
  return same_padding;
}

inline std::vector<EncodedOption> window_options(const Window& window, Bits padding) {
  return {{"padding", padding}, {"stride_h", window.stride(0)}, {"stride_w", window.stride(1)}};
}

inline bool is_dilated(const Window& window) { return window.dilation(0) != 1 || window.dilation(1) != 1; }

/// The bias as a list, or no input.
inline EncodedInput given_bias(X x) {
  if (!x[2] || x[2].shape().has_rank(1)) return x[2];
  const auto constant = x[2].as<Constant>();
  need(constant && !constant.type().is_quantized(), "a bias of rank 1");
  return constant->reshaped({std::ssize(*constant)});
}

inline EncodedInput zero_bias(X x) {
  const Extents extents{constant_size(x.node.shape()[3])};
  if (!x[0].type().is_quantized()) return filled_constant(x.node.element_type(), extents, 0);
  Quantization quantization{x[1].type().quantization().scales};
  for (float& scale : quantization.scales) scale *= x[0].type().quantization().scales[0];
  quantization.zero_points.resize(quantization.scales.size());
  const ElementType type = x[0].element_type() == ElementType::i16 ? ElementType::i64 : ElementType::i32;
  return {filled_constant(type, extents, 0), quantization};
}

inline Encoding convolution(std::string_view name, X x, const Window& window) {
  Encoding encoding{name,
                    {x[0], x[1], x[2] ? given_bias(x) : zero_bias(x)},
                    window_options(window, padding(window, x[0].shape(), x[1].shape()))};
  encoding.options.push_back({"dilation_h_factor", window.dilation(0)});
  encoding.options.push_back({"dilation_w_factor", window.dilation(1)});
  return encoding;
}

inline Encoding conv(X x) {
  const auto& op = x.op<op::ChannelsLastConv>();
  Encoding encoding = convolution("CONV_2D", x, Window::of(op));
  encoding.version = op.group != 1 ? 6 : 1;
  return encoding;
}

inline Encoding depthwise_conv(X x) {
  const Window window = Window::of(x.op<op::ChannelsLastDepthwiseConv>());
  Encoding encoding = convolution("DEPTHWISE_CONV_2D", x, window);
  encoding.options.push_back({"depth_multiplier", constant_size(x[1].shape()[3] / x[0].shape()[3])});
  encoding.version = is_dilated(window) ? 2 : 1;
  return encoding;
}

/// Whether kernels, which work the padding out from the result's size, crop as the node does. LiteRT's also
/// need the forward convolution to give the input's size back.
inline bool crops_as(Bits padding, X x, const op::ChannelsLastConvTranspose& op) {
  const Window window = Window::of(op);
  Window forward = window;
  forward.auto_pad = padding == same_padding ? op::AutoPad::same_upper : op::AutoPad::valid;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto place = static_cast<Bits>(axis) + 1;
    const Bits input = constant_size(x[0].shape()[place]);
    const Bits kernel = constant_size(x[1].shape()[place]);
    const Bits size = constant_size(x.node.shape()[place]);
    const Bits whole =
        constant_size(graft::detail::ops::uncropped_size(window, op.output_padding, axis, input, kernel));
    const Bits surplus = std::max<Bits>(whole - size, 0);
    const Bits even_share = op.auto_pad == op::AutoPad::same_upper ? surplus / 2 : surplus - surplus / 2;
    const Bits before =
        window.pads_to_same() || !op.output_shape.empty() ? even_share : window.pad_before(axis);
    if (padding != same_padding && size < kernel) return false;
    if (before != (padding == same_padding ? same_total(window, axis, size, kernel) / 2 : 0)) return false;
    if (x.format == Format::tflite && !forward.output_size(axis, size, kernel).is(input)) return false;
  }
  return true;
}

inline Encoding transpose_conv(X x) {
  const auto& op = x.op<op::ChannelsLastConvTranspose>();
  need(!is_dilated(Window::of(op)), "no dilation");
  need(x.node.shape().is_static(), "a static shape");
  const Bits likely = op.auto_pad == op::AutoPad::same_upper ? same_padding : options::valid_padding;
  const Bits padding = crops_as(likely, x, op) ? likely : options::valid_padding - likely;
  need(crops_as(padding, x, op), "the padding SAME or VALID");
  Encoding encoding{"TRANSPOSE_CONV",
                    {int32_list(*x.node.shape().extents()), x[1], x[0]},
                    window_options(Window::of(op), padding),
                    x[2] ? 3 : 1};
  if (x[2]) encoding.inputs.push_back(given_bias(x));
  return encoding;
}

inline Encoding pooling(std::string_view name, X x, const Window& window) {
  need(!is_dilated(window), "no dilation");
  const Shape kernel{1, window.kernel_shape[0], window.kernel_shape[1]};
  Encoding encoding{name, x.operands(), window_options(window, padding(window, x[0].shape(), kernel))};
  encoding.options.push_back({"filter_height", window.kernel_shape[0]});
  encoding.options.push_back({"filter_width", window.kernel_shape[1]});
  return encoding;
}

}  // namespace graft::tflite::detail::encode
