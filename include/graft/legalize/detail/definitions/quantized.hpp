#pragma once

// What ONNX Runtime's quantiser writes for 8 bits. Sums in f32 may put a result on the next level.

#include <graft/legalize/detail/definitions/unknown_call.hpp>
#include <graft/legalize/detail/windows.hpp>

namespace graft::legal::detail {

/// Of the operand at `index`, which its scale and zero point follow.
inline Node dequantized_at(Builder& b, UnknownCall& call, std::size_t index, std::int64_t axis = 1) {
  return b.call(op::DequantizeLinear{axis}, call[index], call[index + 1], call.optional(index + 2));
}

/// By the scale at `index` and the zero point after it, which is by default 0 in the first operand's type.
inline Results quantized_by(Builder& b, Node reals, UnknownCall& call, std::size_t index) {
  const Node zero = call.optional(index + 1);
  return {b.call<op::QuantizeLinear>(reals, call[index], zero ? zero : b.scalar(call[0].element_type(), 0))};
}

template <class Op>
Results linear_conversion(Builder& b, UnknownCall& call) {
  return {b.call(Op{call.integer("axis", 1)}, call[0], call[1], call.optional(2))};
}

template <class Op>
Results q_linear_unary(Builder& b, UnknownCall& call) {
  return quantized_by(b, b.call(call.settings<Op>(), dequantized_at(b, call, 0)), call, 3);
}

template <class Op>
Results q_linear_binary(Builder& b, UnknownCall& call) {
  const Node left = dequantized_at(b, call, 0), right = dequantized_at(b, call, 3);
  return quantized_by(b, b.call<Op>(left, right), call, 6);
}

/// `layer(image)` takes and gives channels first, and the call may have them last.
Node in_own_layout(Builder& b, UnknownCall& call, Node image, const auto& layer) {
  if (!call.attribute("channels_last", false)) return layer(image);
  const std::size_t rank = known_rank(image);
  if (rank < 3) undefined("without a spatial axis");
  return b.call(op::Transpose{channels_last_order(rank)},
                layer(b.call(op::Transpose{channels_first_order(rank)}, image)));
}

inline Results q_linear_conv(Builder& b, UnknownCall& call) {
  return {in_own_layout(b, call, call[0], [&](Node image) -> Node {
    return b.call(call.settings<op::QLinearConv>(), image, call[1], call[2], call[3], call[4], call[5],
                  call[6], call[7], call.optional(8));
  })};
}

inline Results q_linear_global_pool(Builder& b, UnknownCall& call) {
  const auto pool = [&](Node image) -> Node { return b.call<op::GlobalAveragePool>(image); };
  return quantized_by(b, in_own_layout(b, call, dequantized_at(b, call, 0), pool), call, 3);
}

/// Unlike an AveragePool, it counts as padding what a window has beyond the pads.
inline Results q_linear_pool(Builder& b, UnknownCall& call) {
  const auto pool = [&](Node image) -> Node {
    auto op = call.settings<op::AveragePool>();
    const Node usual = b.call(op, image);
    if (!op.ceil_mode || !op.count_include_pad) return usual;
    const auto window = PlainWindow::of(usual);
    if (!window) undefined("that rounds up and counts its padding, on an image of open size");
    op.auto_pad = op::AutoPad::not_set;
    op.ceil_mode = false;
    op.pads = window->pads_with_overhang();
    return b.call(op, image);
  };
  return quantized_by(b, in_own_layout(b, call, dequantized_at(b, call, 0), pool), call, 3);
}

inline Results q_linear_softmax(Builder& b, UnknownCall& call) {
  const Node x = dequantized_at(b, call, 0);
  const std::int64_t opset = call.count("opset"), axis = call.integer("axis", opset < 13 ? 1 : -1);
  if (opset >= 13) return quantized_by(b, b.call(op::Softmax{axis}, x), call, 3);
  const Node rows = b.call<op::Softmax>(b.call(op::Flatten{axis}, x));
  return quantized_by(b, b.call<op::Reshape>(rows, b.call<op::Shape>(x)), call, 3);
}

inline Results q_linear_concat(Builder& b, UnknownCall& call) {
  std::vector<Node> parts;
  for (std::size_t i = 2; i < call.operand_count(); i += 3) parts.push_back(dequantized_at(b, call, i));
  return {b.call<op::QuantizeLinear>(b.call(call.settings<op::Concat>(), parts), call[0], call[1])};
}

inline Results q_linear_where(Builder& b, UnknownCall& call) {
  const Node yes = dequantized_at(b, call, 1), no = dequantized_at(b, call, 4);
  return {b.call<op::QuantizeLinear>(b.call<op::Where>(call[0], yes, no), call[7], call[8])};
}

/// The addend is in steps of the sums.
inline Results q_gemm(Builder& b, UnknownCall& call) {
  const float alpha = call.attribute("alpha", 1.0F);
  const op::Gemm gemm{alpha, alpha, call.attribute("transA", false), call.attribute("transB", false)};
  const Node x = dequantized_at(b, call, 0), weights = dequantized_at(b, call, 3, gemm.trans_b ? 0 : 1);
  Node addend = call.optional(6);
  if (addend) {
    const Node step = b.call<op::Mul>(call[1], call[4]);
    addend = b.call<op::Mul>(in_type(b, addend, ElementType::f32), step);
  }
  const Node reals = b.call(gemm, x, weights, addend);
  return call.optional(7) ? quantized_by(b, reals, call, 7) : Results{reals};
}

/// Integers, and what makes reals of them.
struct ScaledBytes {
  Node values, scale, zero_point;

  static ScaledBytes by_range_of(Builder& b, Node reals) {
    const Node tuple = b.call<op::DynamicQuantizeLinear>(reals);
    return {b.element(tuple, 0), b.element(tuple, 1), b.element(tuple, 2)};
  }
};

inline Node scaled_product(Builder& b, const ScaledBytes& x, const ScaledBytes& weights, Node bias) {
  for (const Node parameter : {x.scale, x.zero_point}) {
    if (parameter && !is_one_element(parameter)) undefined("with several scales for its input");
  }
  const Node sums = b.call<op::MatMulInteger>(x.values, weights.values, x.zero_point, weights.zero_point);
  const Node steps = in_type(b, sums, x.scale.element_type());
  return plus(b, b.call<op::Mul>(steps, b.call<op::Mul>(x.scale, weights.scale)), bias);
}

inline Results dynamic_quantize_mat_mul(Builder& b, UnknownCall& call) {
  return {scaled_product(b, ScaledBytes::by_range_of(b, call[0]), {call[1], call[2], call.optional(3)},
                         call.optional(4))};
}

inline Results mat_mul_integer_to_float(Builder& b, UnknownCall& call) {
  return {scaled_product(b, {call[0], call[2], call.optional(4)}, {call[1], call[3], call.optional(5)},
                         call.optional(6))};
}

/// Gives (hidden state, cell state, all hidden states). The hidden state is quantised anew in each step.
inline Node quantized_lstm_scan(Builder& b, Node gates, const ScaledBytes& recurrence,
                                std::array<Node, 2> states, bool is_reversed) {
  const std::int64_t size = static_size(states[0], 1);
  const Type state(ElementType::f32, {gates.shape()[1], size});
  const Body step = b.body([&](Builder& in) {
    const Node hidden = in.parameter("", state), cell = in.parameter("", state);
    const Node given = in.parameter("", {ElementType::f32, {gates.shape()[1], 4 * size}});
    const std::vector<Node> gate = split_last_axis(
        in, scaled_product(in, ScaledBytes::by_range_of(in, hidden), recurrence, given), Extents(4, size));
    const auto gated = [&](Node value, std::size_t by) {
      return in.call<op::Mul>(value, in.call<op::Sigmoid>(gate[by]));
    };
    const Node news = gated(in.call<op::Tanh>(gate[3]), 0),
               next_cell = in.call<op::Add>(gated(cell, 2), news);
    const Node next_hidden = gated(in.call<op::Tanh>(next_cell), 1);
    in.outputs({next_hidden, next_cell, next_hidden});
  });
  const Extents direction{is_reversed ? 1 : 0};
  return b.call(op::Scan{.scan_input_directions = direction, .scan_output_directions = direction}, step,
                states[0], states[1], gates);
}

inline Results dynamic_quantize_lstm(Builder& b, UnknownCall& call) {
  using enum op::RecurrentDirection;
  call.expect("input_forget", false);
  if (call.optional(4)) undefined("with sequence lengths");
  const std::int64_t size = call.count("hidden_size");
  const auto direction = call.attribute("direction", forward);
  const Node x = call.of_rank(0, 3);
  const ScaledBytes input = ScaledBytes::by_range_of(b, x);
  std::array<std::vector<Node>, 3> parts;
  for (std::int64_t i = 0; i < (direction == bidirectional ? 2 : 1); ++i) {
    const auto own = [&](std::size_t index) -> Node {
      return b.call<op::Gather>(call[index], Tensor::scalar(i));
    };
    const auto state = [&](std::size_t index) -> Node {
      if (call.optional(index)) return own(index);
      const Node sizes = b.call(op::Concat{0}, b.call(op::Shape{1, 2}, x), ints({size}));
      return b.call<op::Expand>(Tensor::scalar(0.0F), sizes);
    };
    const Node bias =
        call.optional(3) ? joined<op::Add>(b, split_last_axis(b, own(3), Extents(2, 4 * size))) : Node();
    const Node gates = scaled_product(b, input, {own(1), own(8), own(9)}, bias);
    const Node scan = quantized_lstm_scan(b, gates, {own(2), own(10), own(11)}, {state(5), state(6)},
                                          i == 1 || direction == reverse);
    parts[0].push_back(with_unit_axis(b, b.element(scan, 2), 1));
    parts[1].push_back(with_unit_axis(b, b.element(scan, 0), 0));
    parts[2].push_back(with_unit_axis(b, b.element(scan, 1), 0));
  }
  return {b.call(op::Concat{1}, parts[0]), b.call(op::Concat{0}, parts[1]), b.call(op::Concat{0}, parts[2])};
}

inline constexpr Definition quantized_definitions[] = {
    {microsoft, "QuantizeLinear", linear_conversion<op::QuantizeLinear>},
    {microsoft, "DequantizeLinear", linear_conversion<op::DequantizeLinear>},
    {microsoft, "QLinearSigmoid", q_linear_unary<op::Sigmoid>},
    {microsoft, "QLinearLeakyRelu", q_linear_unary<op::LeakyRelu>},
    {microsoft, "QLinearAdd", q_linear_binary<op::Add>},
    {microsoft, "QLinearMul", q_linear_binary<op::Mul>},
    {microsoft, "QLinearAveragePool", q_linear_pool},
    {microsoft, "QLinearConv", q_linear_conv},
    {microsoft, "QLinearGlobalAveragePool", q_linear_global_pool},
    {microsoft, "QLinearSoftmax", q_linear_softmax},
    {microsoft, "QLinearConcat", q_linear_concat},
    {microsoft, "QLinearWhere", q_linear_where},
    {microsoft, "QGemm", q_gemm},
    {microsoft, "DynamicQuantizeMatMul", dynamic_quantize_mat_mul},
    {microsoft, "MatMulIntegerToFloat", mat_mul_integer_to_float},
    {microsoft, "DynamicQuantizeLSTM", dynamic_quantize_lstm},
};

}  // namespace graft::legal::detail
