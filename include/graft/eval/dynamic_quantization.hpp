#pragma once

#include <graft/eval/convolution.hpp>
#include <graft/eval/linear_quantization.hpp>
#include <graft/eval/matrix.hpp>
#include <graft/ops/dynamic_quantization.hpp>

namespace graft {
namespace detail::eval {

/// A scale or a zero point as elements of `type` that broadcast to `matrices`.
inline Tensor along_lines(const Tensor& parameter, const Tensor& matrices, bool by_row, ElementType type) {
  Extents extents = parameter.size() == 1 ? Extents() : parameter.extents();
  if (by_row && extents.size() == 1) extents.push_back(1);
  if (!broadcasts_into(Shape(extents), Shape(matrices.extents())))
    fail("a scale or zero point of ", parameter.describe(), " does not fit ", matrices.describe());
  return cast(parameter, type).reshaped(extents);
}

inline Tensor less_zero_point(const Tensor& matrices, const Tensor& zero_point, bool by_row,
                              ElementType type) {
  const Tensor wide = cast(matrices, type);
  return zero_point ? combine<Minus>(wide, along_lines(zero_point, matrices, by_row, type)) : wide;
}

/// In f64, which holds the sums exactly.
inline Tensor integer_convolution(const op::Conv& op, const Tensor& x, const Tensor& x_zero_point,
                                  const Tensor& weights, const Tensor& weight_zero_point,
                                  const Tensor& bias = {}) {
  const auto steps = [](const Tensor& stored, const Tensor& zero_point) {
    return combine<Minus>(cast(stored, ElementType::f64),
                          spread_parameter(zero_point, ElementType::f64, stored, 0, 0));
  };
  const std::array operands{steps(x, x_zero_point), steps(weights, weight_zero_point),
                            bias ? cast(bias, ElementType::f64) : bias};
  return evaluate(op, Inputs(operands));
}

/// The scale and zero point that DynamicQuantizeLinear gives a range which holds 0.
inline std::pair<float, std::uint8_t> levels_spanning(float low, float high) {
  const float scale = high > low ? (high - low) / UINT8_MAX : 1;
  const float zero_point = std::nearbyint(-low / scale);
  return {scale, zero_point > 0 ? static_cast<std::uint8_t>(std::min<float>(zero_point, UINT8_MAX)) : 0};
}

}  // namespace detail::eval

namespace op {

inline std::vector<Tensor> evaluate(const DynamicQuantizeLinear& op, Inputs x) {
  result_type(op, x);
  float low = 0;
  float high = 0;
  for (const float value : x[0].span<float>()) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const auto [scale, zero_point] = detail::eval::levels_spanning(low, high);
  const std::array operands{x[0], Tensor::scalar(scale), Tensor::scalar(zero_point)};
  return {evaluate(QuantizeLinear{}, Inputs(operands)), operands[1], operands[2]};
}

inline Tensor evaluate(const MatMulInteger& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor a = detail::eval::less_zero_point(x[0], x[2], true, ElementType::i64);
  const Tensor b = detail::eval::less_zero_point(x[1], x[3], false, ElementType::i64);
  return detail::eval::cast(detail::eval::matrix_product(a, b, extents), ElementType::i32);
}

inline Tensor evaluate(const ConvInteger& op, Inputs x) {
  result_type(op, x);
  const Tensor sums = detail::eval::integer_convolution(op, x[0], x[2], x[1], x[3]);
  return detail::eval::cast(detail::eval::cast(sums, ElementType::i64), ElementType::i32);
}

}  // namespace op
}  // namespace graft
