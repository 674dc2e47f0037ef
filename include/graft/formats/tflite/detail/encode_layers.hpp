#pragma once

// From node types to builtins: layers, activations and reductions. Each throws if no one operator will do.

#include <graft/formats/tflite/detail/encoding.hpp>

namespace graft::tflite::detail::encode {

using X = const NewCall&;
using graft::detail::Window;

inline constexpr Bits same_padding = 0;

/// What SAME adds to an axis in all.
inline Bits same_total(const Window& window, std::size_t axis, const Dim& size, Bits kernel) {
  const Bits stride = window.stride(axis);
  const Bits last_step = stride == 1 ? 1 : (constant_size(size) + stride - 1) % stride + 1;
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
  if (!x[0].type().is_quantized()) return Tensor::filled(x.node.element_type(), extents, 0);
  Quantization quantization{x[1].type().quantization().scales};
  for (float& scale : quantization.scales) scale *= x[0].type().quantization().scales[0];
  quantization.zero_points.resize(quantization.scales.size());
  const ElementType type = x[0].element_type() == ElementType::i16 ? ElementType::i64 : ElementType::i32;
  return {Tensor::filled(type, extents, 0), quantization};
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
        constant_size(graft::detail::uncropped_size(window, op.output_padding, axis, input, kernel));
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

inline Encoding fully_connected(X x) {
  const bool keeps = x.op<op::FullyConnected>().keep_num_dims;
  return {"FULLY_CONNECTED", {x[0], x[1], given_bias(x)}, {{"keep_num_dims", keeps}}, keeps ? 5 : 1};
}

inline Encoding gemm(X x) {
  const auto& op = x.op<op::Gemm>();
  need(op.alpha == 1 && op.beta == 1 && !op.trans_a && op.trans_b, "the form of a dense layer");
  need(!x[2] || x[2].shape() == Shape{x.node.shape()[1]}, "a bias of rank 1");
  return {"FULLY_CONNECTED", {x[0], x[1], x[2]}};
}

inline Encoding batch_matmul(X x, const op::TransposedMatMul& op) {
  need(x.rank() >= 2 && x[1].shape().rank() >= 2, "matrices");
  return {"BATCH_MATMUL", x.operands(), {{"adj_x", op.transpose_a}, {"adj_y", op.transpose_b}}};
}

inline Encoding clip(X x) {
  using graft::detail::ClipRange;
  const ClipRange range = graft::detail::clip_range(x.node);
  if (range == ClipRange{0, graft::detail::unbounded}) return {"RELU", {x[0]}};
  if (range == ClipRange{0, 6}) return {"RELU6", {x[0]}};
  if (range == ClipRange{0, 1}) return {"RELU_0_TO_1", {x[0]}};
  need(range == ClipRange{-1, 1}, "the bounds of one of the RELU operators");
  return {"RELU_N1_TO_1", {x[0]}};
}

inline Encoding pow(X x) {
  const auto exponent = x[1].as<Constant>();
  if (x[0].element_type() == ElementType::f32 && exponent && exponent->size() == 1 && exponent->at(0) == 2 &&
      broadcasts_into(exponent.shape(), x[0].shape()))
    return {"SQUARE", {x[0]}};
  need(x[0].element_type() == x[1].element_type(), "an exponent of the type of the base");
  return {"POW", x.operands()};
}

template <class Op>
Encoding softmax(X x) {
  need(x.is_last_axis(x.op<Op>().axis), "the last axis");
  if (std::is_same_v<Op, op::LogSoftmax>) return {"LOG_SOFTMAX", x.operands()};
  return {"SOFTMAX", x.operands(), {{"beta", bits_of(1)}}};
}

inline Encoding l2_normalization(X x) {
  const auto& op = x.op<op::ov::NormalizeL2>();
  const std::vector<Bits> axes = constant_integers(x[1]);
  need(axes.size() == 1 && x.is_last_axis(axes[0]), "the last axis");
  need(op.eps == least_square_sum && op.eps_mode == op::ov::NormalizeEpsMode::max,
       "the epsilon of the kernel");
  return {"L2_NORMALIZATION", {x[0]}};
}

inline Encoding circle_norm(std::string_view name, X x, float epsilon) {
  for (const Node operand : x.node.inputs().after(1))
    need(operand.shape().has_rank(1) && operand.element_type() == x[0].element_type(), "factors of rank 1");
  return {name, x.operands(), {{"epsilon", bits_of(epsilon)}}};
}

inline Encoding instance_norm_of_rank_3(X x) {
  need(x.rank() == 3, "the channels last");
  return circle_norm("INSTANCE_NORM", x, x.op<op::InstanceNormalization>().epsilon);
}

inline Encoding rms_norm(X x) {
  const auto& op = x.op<op::RMSNormalization>();
  need(x.is_last_axis(op.axis) && (x.rank() == 3 || x.rank() == 4), "the last of 3 or 4 axes");
  return circle_norm("RMS_NORM", x, op.epsilon);
}

inline Encoding rope(X x) {
  need(x.rank() == 4, "rank 4");
  return {"ROPE", x.operands()};
}

inline Encoding reduction(std::string_view name, X x, bool keepdims, bool noop_with_empty_axes) {
  const bool has_axes = x[1] && !x[1].shape().element_count().is(0);
  need(noop_with_empty_axes || !x[1] || x[1].shape().is_static(), "a known number of axes");
  const std::size_t implied = has_axes || noop_with_empty_axes ? 0 : x.rank();
  return {name,
          {x[0], has_axes ? as_int32_list(x[1]) : int32_list(graft::detail::first_axes(implied))},
          {{"keep_dims", keepdims}}};
}

template <op::Reducer Kind>
Encoding reduce(X x) {
  constexpr std::string_view for_numbers[] = {"MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"};
  std::string_view name = for_numbers[static_cast<std::size_t>(Kind)];
  if (x[0].element_type() == ElementType::boolean && Kind == op::Reducer::max) name = "REDUCE_ANY";
  if (x[0].element_type() == ElementType::boolean && Kind == op::Reducer::min) name = "REDUCE_ALL";
  const auto& op = x.op<op::Reduce<Kind>>();
  return reduction(name, x, op.keepdims, op.noop_with_empty_axes);
}

template <op::Reducer Kind>
Encoding arg_reduce(X x) {
  const auto& op = x.op<op::ArgReduce<Kind>>();
  need(!op.keepdims && !op.select_last_index, "the first index, without its axis");
  return {Kind == op::Reducer::max ? "ARG_MAX" : "ARG_MIN",
          {x[0], int32_scalar(op.axis)},
          {{"output_type", options::int64_type}}};
}

inline Encoding sum(X x) {
  need(x.node.inputs().size() > 1, "two operands or more");
  for (const Node operand : x.node.inputs())
    need(equal(operand.shape(), x[0].shape()) == Truth::yes, "operands of one shape");
  return {"ADD_N", x.operands()};
}

inline Encoding cumulative_sum(X x) {
  const auto& op = x.op<op::CumSum>();
  const bool is_ready = x[1].element_type() == ElementType::i32;
  return {"CUMSUM",
          {x[0], is_ready ? EncodedInput(x[1]) : int32_scalar(constant_integers(x[1]).at(0))},
          {{"exclusive", op.exclusive}, {"reverse", op.reverse}}};
}

inline Encoding resize(X x) {
  const auto& op = x.op<op::tflite::Resize>();
  return {op.nearest ? "RESIZE_NEAREST_NEIGHBOR" : "RESIZE_BILINEAR",
          {x[0], as_int32_list(x[1])},
          {{"align_corners", op.align_corners}, {"half_pixel_centers", op.half_pixel_centers}},
          op.half_pixel_centers || (op.nearest && op.align_corners) ? 3 : 1};
}

inline Encoding cast(X x) {
  return {"CAST",
          {x[0]},
          {{"in_data_type", type_number(x[0].element_type())},
           {"out_data_type", type_number(x.node.element_type())}}};
}

inline Encoding quantize(X x) {
  const ElementType type = x.node.element_type();
  need(type == ElementType::u8 || type == ElementType::i8 || type == ElementType::i16, "8 or 16 bits");
  need(type != ElementType::u8 || x[0].element_type() != ElementType::i16, "a signed result");
  return {"QUANTIZE",
          x.operands(),
          {},
          x.node.type().quantization().is_per_axis() ? 3
          : type == ElementType::i16                 ? 2
                                                     : 1};
}

inline Encoding fake_quant(X x) {
  const auto& op = x.op<op::FakeQuant>();
  need(!op.narrow_range, "the whole range");
  return {"FAKE_QUANT",
          x.operands(),
          {{"min", bits_of(op.min)}, {"max", bits_of(op.max)}, {"num_bits", op.num_bits}}};
}

inline constexpr Encoder layers[] = {
    {type_id<op::ChannelsLastConv>, conv},
    {type_id<op::ChannelsLastDepthwiseConv>, depthwise_conv},
    {type_id<op::ChannelsLastConvTranspose>, transpose_conv},
    {type_id<op::ChannelsLastMaxPool>,
     [](X x) { return pooling("MAX_POOL_2D", x, Window::of(x.op<op::ChannelsLastMaxPool>())); }},
    {type_id<op::ChannelsLastAveragePool>,
     [](X x) { return pooling("AVERAGE_POOL_2D", x, Window::of(x.op<op::ChannelsLastAveragePool>())); }},
    {type_id<op::FullyConnected>, fully_connected},
    {type_id<op::Gemm>, gemm},
    {type_id<op::MatMul>, [](X x) { return batch_matmul(x, {}); }},
    {type_id<op::TransposedMatMul>, [](X x) { return batch_matmul(x, x.op<op::TransposedMatMul>()); }},
    {type_id<op::Clip>, clip},
    {type_id<op::LeakyRelu>,
     [](X x) {
       return Encoding{"LEAKY_RELU", x.operands(), {{"alpha", bits_of(x.op<op::LeakyRelu>().alpha)}}};
     }},
    {type_id<op::Gelu>,
     [](X x) {
       return Encoding{"GELU",
                       x.operands(),
                       {{"approximate", x.op<op::Gelu>().approximate == op::GeluApproximation::tanh}}};
     }},
    {type_id<op::Pow>, pow},
    {type_id<op::Reciprocal>, [](X x) { return Encoding{"DIV", {Tensor::scalar(1.0F), x[0]}}; }},
    {type_id<op::Softmax>, softmax<op::Softmax>},
    {type_id<op::LogSoftmax>, softmax<op::LogSoftmax>},
    {type_id<op::ov::NormalizeL2>, l2_normalization},
    {type_id<op::circle::InstanceNorm>,
     [](X x) { return circle_norm("INSTANCE_NORM", x, x.op<op::circle::InstanceNorm>().epsilon); }},
    {type_id<op::InstanceNormalization>, instance_norm_of_rank_3},
    {type_id<op::RMSNormalization>, rms_norm},
    {type_id<op::circle::RoPE>, rope},
    {type_id<op::ReduceMean>, reduce<op::Reducer::mean>},
    {type_id<op::ReduceSum>, reduce<op::Reducer::sum>},
    {type_id<op::ReduceMax>, reduce<op::Reducer::max>},
    {type_id<op::ReduceMin>, reduce<op::Reducer::min>},
    {type_id<op::ReduceProd>, reduce<op::Reducer::product>},
    {type_id<op::Sum>, sum},
    {type_id<op::CumSum>, cumulative_sum},
    {type_id<op::ArgMax>, arg_reduce<op::Reducer::max>},
    {type_id<op::ArgMin>, arg_reduce<op::Reducer::min>},
    {type_id<op::tflite::Resize>, resize},
    {type_id<op::Cast>, cast},
    {type_id<op::Quantize>, quantize},
    {type_id<op::Dequantize>,
     [](X x) {
       return Encoding{"DEQUANTIZE", x.operands(), {}, x[0].type().quantization().is_per_axis() ? 5 : 1};
     }},
    {type_id<op::FakeQuant>, fake_quant}};

}  // namespace graft::tflite::detail::encode
