#pragma once

// ONNX's layers from quantised integers to quantised integers. Each factor is followed by its scale and its
// zero point. Then come those of the result, which is rounded as by QuantizeLinear.

#include <graft/ops/convolution.hpp>
#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detail/factors.hpp>
#include <graft/ops/matrix.hpp>

namespace graft::op {

/// `(x, x_scale, x_zero_point, weights, weights_scale, weights_zero_point, y_scale, y_zero_point, [bias]) ->
/// y`: A Conv. The weights may have a scale and a zero point for each filter. The bias counts in steps of the
/// product of the factors' scales.
struct QLinearConv : Conv {
  static constexpr Arity arity{8, 9};

  Type infer(Operands x) const {
    for (const Node one : {x[1], x[2], x[6], x[7]})
      detail::ops::require_element_count(one, 1, "an image's scale or zero point");
    return {x[7].element_type(), detail::ops::shape_on_integers<Conv>(*this, {x[0], x[3], x[8]})};
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::convolution_cost(result, x[3], 1); }
};

/// `(a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point) -> y`: A MatMul. A list of
/// scales or zero points goes with the rows of a, or the columns of b.
struct QLinearMatMul {
  static constexpr Arity arity{8};

  Type infer(Operands x) const {
    for (const Node one : {x[6], x[7]})
      detail::ops::require_element_count(one, 1, "the result's scale or zero point");
    return {x[7].element_type(), detail::ops::shape_on_integers(MatMul(), {x[0], x[3]})};
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::product_cost(x[3], result); }
};

/// This header's node types. The list may grow.
using QLinearOps = TypeList<QLinearConv, QLinearMatMul>;

}  // namespace graft::op
