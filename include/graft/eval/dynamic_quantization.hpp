#pragma once

#include <graft/eval/linear_quantization.hpp>
#include <graft/eval/matrix.hpp>
#include <graft/ops/dynamic_quantization.hpp>

namespace graft {
namespace detail {

/// In i64.
inline Tensor less_zero_point(const Tensor& matrices, const Tensor& zero_point, bool by_row) {
  Tensor wide = cast(matrices, ElementType::i64);
  if (!zero_point) return wide;
  Extents extents = zero_point.size() == 1 ? Extents() : zero_point.extents();
  if (by_row && extents.size() == 1) extents.push_back(1);
  if (!broadcasts_into(Shape(extents), Shape(wide.extents())))
    fail("a zero point of ", zero_point.describe(), " does not fit ", matrices.describe());
  return combine<Minus>(wide, cast(zero_point, ElementType::i64).reshaped(extents));
}

}  // namespace detail

namespace op {

inline std::vector<Tensor> evaluate(const DynamicQuantizeLinear& op, Inputs x) {
  result_type(op, x);
  float low = 0;
  float high = 0;
  for (const float value : x[0].span<float>()) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const float scale = high > low ? (high - low) / UINT8_MAX : 1;
  const std::array operands{x[0], Tensor::scalar(scale),
                            Tensor::filled(ElementType::u8, {}, std::nearbyint(-low / scale))};
  return {evaluate(QuantizeLinear{}, Inputs(operands)), operands[1], operands[2]};
}

inline Tensor evaluate(const MatMulInteger& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor a = detail::less_zero_point(x[0], x[2], true);
  const Tensor b = detail::less_zero_point(x[1], x[3], false);
  return detail::cast(detail::matrix_product(a, b, extents), ElementType::i32);
}

}  // namespace op
}  // namespace graft
