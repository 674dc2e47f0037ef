#pragma once

// From node types to builtins: layers, activations and reductions. Each throws if no one operator will do.

#include <graft/formats/tflite/detail/encode_windows.hpp>

namespace graft::tflite::detail::encode {

/// It leaves the name to its row.
template <class Op, std::size_t Count = Op::arity.max>
Encoding twin(X x) {
  need(attributes_of(Op{}) == real_attributes(x.node), "the default of each attribute");
  need(x.node.inputs().size() == Count, "another number of operands");
  return {{}, x.operands()};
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
  using graft::detail::ops::ClipRange;
  const ClipRange range = graft::detail::ops::clip_range(x.node);
  if (range == ClipRange{0, graft::detail::ops::unbounded}) return {"RELU", {x[0]}};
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
          {x[0], has_axes ? as_int32_list(x[1]) : int32_list(graft::detail::ops::first_axes(implied))},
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

inline Encoding channels_last_max_pool(X x) {
  return pooling("MAX_POOL_2D", x, Window::of(x.op<op::ChannelsLastMaxPool>()));
}

inline Encoding channels_last_average_pool(X x) {
  return pooling("AVERAGE_POOL_2D", x, Window::of(x.op<op::ChannelsLastAveragePool>()));
}

inline Encoding mat_mul(X x) { return batch_matmul(x, {}); }

inline Encoding transposed_mat_mul(X x) { return batch_matmul(x, x.op<op::TransposedMatMul>()); }

inline Encoding leaky_relu(X x) {
  return {"LEAKY_RELU", x.operands(), {{"alpha", bits_of(x.op<op::LeakyRelu>().alpha)}}};
}

inline Encoding gelu(X x) {
  return {
      "GELU", x.operands(), {{"approximate", x.op<op::Gelu>().approximate == op::GeluApproximation::tanh}}};
}

inline Encoding reciprocal(X x) { return {"DIV", {Tensor::scalar(1.0F), x[0]}}; }

inline Encoding arctangent(X x) {
  const auto sizes = x[0].shape().extents();
  need(sizes.has_value(), "a static shape");
  return {"ATAN2", {x[0], filled_constant(x[0].element_type(), *sizes, 1)}};
}

inline Encoding instance_norm(X x) {
  return circle_norm("INSTANCE_NORM", x, x.op<op::circle::InstanceNorm>().epsilon);
}

inline Encoding dequantize(X x) {
  return {"DEQUANTIZE", x.operands(), {}, x[0].type().quantization().is_per_axis() ? 5 : 1};
}

}  // namespace graft::tflite::detail::encode
