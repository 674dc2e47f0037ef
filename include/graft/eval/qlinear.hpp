#pragma once

// Computed in f64, and rounded once.

#include <graft/eval/dynamic_quantization.hpp>
#include <graft/ops/qlinear.hpp>

namespace graft {
namespace detail::eval {

/// `sums` times `factors`, at the scale and zero point that a QLinear layer has for its result.
inline Tensor requantized(const Tensor& sums, const Tensor& factors, Inputs x) {
  const Tensor steps = combine<Quotient>(combine<Times>(sums, factors), Tensor::scalar(x[6].at(0)));
  return rounded_into(x[7].element_type(), steps, Tensor::scalar(x[7].at(0)));
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const QLinearConv& op, Inputs x) {
  result_type(op, x);
  const Tensor sums = detail::eval::integer_convolution(op, x[0], x[2], x[3], x[5], x[8]);
  const Tensor scales = detail::eval::spread_parameter(x[4], ElementType::f64, sums, 1, 0);
  return detail::eval::requantized(
      sums, detail::eval::combine<detail::eval::Times>(scales, Tensor::scalar(x[1].at(0))), x);
}

inline Tensor evaluate(const QLinearMatMul& op, Inputs x) {
  const auto reals = [&](std::size_t first, bool by_row) {
    return detail::eval::combine<detail::eval::Times>(
        detail::eval::less_zero_point(x[first], x[first + 2], by_row, ElementType::f64),
        detail::eval::along_lines(x[first + 1], x[first], by_row, ElementType::f64));
  };
  const Extents extents = result_extents(op, x);
  return detail::eval::requantized(detail::eval::matrix_product(reals(0, true), reals(3, false), extents),
                                   Tensor::scalar(1.0), x);
}

}  // namespace op
}  // namespace graft
