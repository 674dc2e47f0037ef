#pragma once

// No node type computes on complex numbers. So an Opaque stands for them, and its operands are their real and
// imaginary parts. It is dropped once all its users have taken those instead.

#include <graft/formats/tflite/detail/running/building.hpp>
#include <numbers>

namespace graft::tflite::detail::running {

inline constexpr std::string_view why_complex_stays = "with a result that stays complex";

inline Node complex_of(Builder& b, Node real, Node imaginary) {
  const Type type(ElementType::complex64, real.shape());
  return b.call(op::Opaque{{}, "RFFT2D", type, {}, std::string(why_complex_stays)}, real, imaginary);
}

inline bool is_spectrum(Node value) {
  return value && value.is<op::Opaque>() && value.as<op::Opaque>()->reason == why_complex_stays;
}

/// 0 is the real part of input 0, and 1 the imaginary.
inline Node part_of_spectrum(X x, std::size_t part) {
  require(is_spectrum(operand(x, 0)), "on other than the result of an RFFT2D");
  return operand(x, 0).input(part);
}

inline Effects spectrum(Builder& b, X x) {
  const Extents lengths = x.integers(1);
  require(lengths.size() == 2, "with ", lengths.size(), " lengths");
  require(x.input(0).type.element_type() == ElementType::f32, "on ", x.input(0).type);
  const auto transformed = [&](const op::DFT& transform, Node value, Bits length, Bits axis) -> Node {
    return b.call(transform, value, Tensor::scalar(positive(length, "a length of")), Tensor::scalar(axis));
  };
  const Node reals = b.call<op::Unsqueeze>(operand(x, 0), index_list({-1}));
  Node pairs = transformed({.onesided = true}, reals, lengths[1], -2);
  // A transform along one axis is written as one of a single row.
  if (lengths[0] != 1 || !pairs.shape()[-3].is(1)) pairs = transformed({}, pairs, lengths[0], -3);
  const auto part = [&](Bits which) -> Node { return b.call(op::Gather{-1}, pairs, Tensor::scalar(which)); };
  const Node real = part(0), imaginary = part(1);
  return {{complex_of(b, real, imaginary)}};
}

inline bool moves_spectra(std::string_view name) {
  return is_among(name, {"EXPAND_DIMS", "RESHAPE", "SHAPE", "SQUEEZE", "STRIDED_SLICE", "TRANSPOSE"});
}

inline Effects moved_spectrum(Builder& b, X x, const Builtin& builtin) {
  const Draft draft = builtin.translation.decode(x);
  const Node real = drafted(b, x, draft, part_of_spectrum(x, 0));
  if (builtin.name == "SHAPE") return {{real}};
  return {{complex_of(b, real, drafted(b, x, draft, part_of_spectrum(x, 1)))}};
}

template <std::size_t Part>
Effects complex_part(Builder& /*b*/, X x) {
  return {{part_of_spectrum(x, Part)}};
}

inline Effects magnitude(Builder& b, X x) {
  const Node real = part_of_spectrum(x, 0), imaginary = part_of_spectrum(x, 1);
  const Node square = b.call<op::Mul>(real, real);
  return {{b.call<op::Sqrt>(b.call<op::Add>(square, b.call<op::Mul>(imaginary, imaginary)))}};
}

/// ATAN2 mirrors an angle of the first quadrant.
inline Effects angle(Builder& b, X x) {
  const Node up = unquantized(x, 0), across = unquantized(x, 1);
  require(is_floating(up.element_type()), "on ", up.type());
  // The reciprocal tells the sign of a zero.
  const auto is_negative = [&](Node value) -> Node {
    return b.call<op::Less>(b.call<op::Add>(value, b.call<op::Div>(1, value)), 0);
  };
  const Node is_left = is_negative(across), is_below = is_negative(up);
  const Node rise = b.call<op::Abs>(up), run = b.call<op::Abs>(across), ratio = b.call<op::Div>(rise, run);
  // Two zeros, or two infinities, have no ratio.
  const Node is_diagonal = b.call<op::Equal>(rise, run);
  const Node acute = b.call<op::Atan>(b.call<op::Where>(is_diagonal, b.call<op::Sign>(rise), ratio));
  const Node upper = b.call<op::Where>(is_left, b.call<op::Sub>(std::numbers::pi, acute), acute);
  return {{b.call<op::Where>(is_below, b.call<op::Neg>(upper), upper)}};
}

}  // namespace graft::tflite::detail::running
