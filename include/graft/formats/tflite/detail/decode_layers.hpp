#pragma once

// From builtins to node types: layers, activations and reductions.

#include <graft/formats/tflite/detail/builtin.hpp>
#include <graft/formats/tflite/detail/file_operator.hpp>
#include <graft/formats/tflite/detail/sparse.hpp>

namespace graft::tflite::detail::decode {

using X = const FileOperator&;

template <class Op>
Op windowed(X x) {
  Op op;
  require(x.option("padding") == 0 || x.option("padding") == options::valid_padding, "with padding ",
          x.option("padding"));
  op.auto_pad = x.flag("padding") ? op::AutoPad::valid : op::AutoPad::same_upper;
  op.strides = {x.option("stride_h"), x.option("stride_w")};
  return op;
}

inline std::vector<Bits> dilations(X x) {
  return {x.option("dilation_h_factor"), x.option("dilation_w_factor")};
}

inline Draft conv(X x) {
  auto op = windowed<op::ChannelsLastConv>(x);
  op.dilations = dilations(x);
  require(x.size(1, 3) > 0, "with empty weights");
  op.group = x.shape(0)[3].constant().value_or(x.size(1, 3)) / x.size(1, 3);
  return {op, x.operands()};
}

inline Draft depthwise_conv(X x) {
  auto op = windowed<op::ChannelsLastDepthwiseConv>(x);
  op.dilations = dilations(x);
  return {op, x.operands()};
}

/// Kernels work the padding out from the size of the result alone, as that of the forward convolution.
inline op::ChannelsLastConvTranspose transposed_to(X x, const std::array<Bits, 2>& sizes) {
  auto op = windowed<op::ChannelsLastConvTranspose>(x);
  const graft::detail::ops::Window forward = graft::detail::ops::Window::of(op);
  forward.check(2);
  std::vector<Bits> pads(4);
  std::vector<Bits> output_padding(2);
  bool is_inverse = true;
  bool is_implied = true;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Bits size = sizes[axis];
    const Bits kernel = x.size(1, static_cast<Bits>(axis) + 1);
    const Bits input = x.size(2, static_cast<Bits>(axis) + 1);
    require(size > 0 && std::max({size, kernel, input}) <= INT32_MAX,
            "with an output shape that does not fit");
    const Bits places = *forward.output_size(axis, size, kernel).constant();
    pads[axis] = std::max<Bits>((places - 1) * op.strides[axis] + kernel - size, 0) / 2;
    const Bits surplus = (input - 1) * op.strides[axis] + kernel - pads[axis] - size;
    (surplus > 0 ? pads[axis + 2] : output_padding[axis]) = std::abs(surplus);
    is_inverse = is_inverse && places == input;
    const Bits implied =
        x.flag("padding") ? (input - 1) * op.strides[axis] + kernel : input * op.strides[axis];
    is_implied = is_implied && size == implied && kernel >= op.strides[axis];
  }
  if (is_inverse) {
    // Without a size of its own, the result follows an input that is given a new shape.
    if (!is_implied) op.output_shape = {sizes[0], sizes[1]};
  } else {
    op.auto_pad = op::AutoPad::not_set;
    op.pads = pads;
    op.output_padding = output_padding;
  }
  return op;
}

inline Draft transposed_layer(X x, const op::ChannelsLastConvTranspose& op) {
  Draft draft{op, {2, 1}};
  if (x.has_input(3)) draft.operands.emplace_back(3);
  return draft;
}

inline Draft transpose_conv(X x) {
  const std::vector<Bits> result = x.integers(0);
  require(result.size() == 4 && result[0] == x.size(2, 0) && result[3] == x.size(1, 0),
          "with an output shape that does not fit");
  return transposed_layer(x, transposed_to(x, {result[1], result[2]}));
}

template <class Op>
Draft pool(X x) {
  auto op = windowed<Op>(x);
  op.kernel_shape = {x.option("filter_height"), x.option("filter_width")};
  return {op, x.operands()};
}

inline Draft fully_connected(X x) {
  x.require_option("weights_format", 0);
  require(x.list("quant_spec").empty(), "with a quant_spec");
  return {op::FullyConnected{x.flag("keep_num_dims")}, x.operands()};
}

inline Draft batch_matmul(X x) {
  if (!x.flag("adj_x") && !x.flag("adj_y")) return {op::MatMul{}, x.operands()};
  return {op::TransposedMatMul{x.flag("adj_x"), x.flag("adj_y")}, x.operands()};
}

/// Of input 0, or of an operator's result.
inline Draft clip(float lowest, float highest) {
  return {op::Clip{}, {0, Tensor::scalar(lowest), Tensor::scalar(highest)}};
}

inline Draft activation(Bits code) {
  if (code == relu_activation) return {op::Relu{}, {0}};
  require(code == relu6_activation || code == unit_activation, "with a fused activation that does not clip");
  return code == relu6_activation ? clip(0, 6) : clip(-1, 1);
}

inline Draft gelu(X x) {
  return {op::Gelu{x.flag("approximate") ? op::GeluApproximation::tanh : op::GeluApproximation::none},
          x.operands()};
}

inline Draft softmax(X x) {
  require(x.real("beta") == 1, "with a beta other than 1");
  return {op::Softmax{}, x.operands()};
}

inline Draft l2_normalization(X /*x*/) {
  return {op::ov::NormalizeL2{least_square_sum, op::ov::NormalizeEpsMode::max}, {0, index_list({-1})}};
}

/// At rank 3 the channels are on axis 1.
inline Draft instance_norm(X x) {
  if (x.shape(0).has_rank(3)) return {op::InstanceNormalization{x.real("epsilon")}, x.operands()};
  require(x.shape(0).has_rank(4), "with a rank other than 3 or 4");
  return {op::circle::InstanceNorm{x.real("epsilon")}, x.operands()};
}

inline Draft rope(X x) {
  x.require_option("mode", 0);
  return {op::circle::RoPE{}, x.operands()};
}

template <class Op>
Draft reduce(X x) {
  require(x.has_input(1), "without axes");
  return {Op{.keepdims = x.flag("keep_dims"), .noop_with_empty_axes = true}, x.operands()};
}

template <class Op>
Draft arg_reduce(X x) {
  return {Op{.axis = x.integer(1), .keepdims = false}, {0}};
}

template <bool Nearest>
Draft resize(X x) {
  return {op::tflite::Resize{Nearest, x.flag("align_corners"), x.flag("half_pixel_centers")}, x.operands()};
}

inline Draft quantize(X x) {
  const Type& result = x.output(0).type;
  require(result.is_quantized(), "without a scale");
  return {op::Quantize{result.element_type(), result.quantization()}, x.operands()};
}

inline Draft fake_quant(X x) {
  return {op::FakeQuant{x.real("min"), x.real("max"), x.option("num_bits"), x.flag("narrow_range")},
          x.operands()};
}

inline Draft densify(X x) {
  const FileTensor& sparse = x.input(0);
  const ElementType type = sparse.type.element_type();
  const auto extents = sparse.type.shape().extents();
  require(sparse.table->has("sparsity") && !sparse.producer && !sparse.is_input && extents &&
              is_computable(type) && !sparse.type.is_quantized(),
          "of other than plain sparse weights");
  const auto width = static_cast<std::size_t>(bit_width(type) / 8);
  const std::vector<Bits> positions =
      sparse_positions(*sparse.table->child("sparsity"), *extents, sparse.data.view.size() / width);
  const Bytes values{sparse.data.view.substr(0, positions.size() * width), sparse.data.owner};
  return {op::Densify{*extents, tensor_viewing(type, {std::ssize(positions)}, values), index_list(positions)},
          {}};
}

inline Draft add_n(X x) { return {op::Sum{}, x.operands()}; }

inline Draft cast(X x) { return {op::Cast{x.output(0).type.element_type()}, x.operands()}; }

inline Draft cumsum(X x) { return {op::CumSum{x.flag("exclusive"), x.flag("reverse")}, x.operands()}; }

inline Draft leaky_relu(X x) { return {op::LeakyRelu{x.real("alpha")}, x.operands()}; }

inline Draft relu6(X /*x*/) { return clip(0, 6); }

inline Draft relu_0_to_1(X /*x*/) { return clip(0, 1); }

inline Draft relu_n1_to_1(X /*x*/) { return clip(-1, 1); }

inline Draft rms_norm(X x) { return {op::RMSNormalization{.epsilon = x.real("epsilon")}, x.operands()}; }

inline Draft square(X /*x*/) { return {op::Pow{}, {0, Tensor::scalar(2.0F)}}; }

}  // namespace graft::tflite::detail::decode
