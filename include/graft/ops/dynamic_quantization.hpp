#pragma once

// What ONNX Runtime's dynamic quantisation puts in place of a MatMul or a Conv.

#include <graft/ops/convolution.hpp>
#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detail/factors.hpp>
#include <graft/ops/matrix.hpp>

namespace graft::op {

/// `(x) -> (y, scale, zero_point)`: Quantises to u8, over the range that spans 0 and all of x.
struct DynamicQuantizeLinear {
  static constexpr Arity arity{1};

  Type infer(Operands x) const {
    return Type::tuple(
        {Type(ElementType::u8, x[0].shape()), Type(ElementType::f32, {}), Type(ElementType::u8, {})});
  }
  bool move_axes(AxisMove& /*change*/) const { return true; }
};

/// `(a, b, [a_zero_point], [b_zero_point]) -> y`: The MatMul of a and b less their zero points, in i32. A
/// list of zero points goes with the rows of a, or the columns of b.
struct MatMulInteger {
  static constexpr Arity arity{2, 4};

  Type infer(Operands x) const {
    for (const Node zero_point : x.after(2)) detail::ops::require_integers(zero_point, "a zero point");
    return {ElementType::i32, detail::ops::shape_on_integers(MatMul(), {x[0], x[1]})};
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::product_cost(x[1], result); }
};

/// `(x, weights, [x_zero_point], [weights_zero_point]) -> y`: The Conv of x and the weights less their zero
/// points, in i32. The weights may have a zero point for each filter.
struct ConvInteger : Conv {
  static constexpr Arity arity{2, 4};

  Type infer(Operands x) const {
    for (const Node zero_point : x.after(2)) detail::ops::require_integers(zero_point, "a zero point");
    detail::ops::require_element_count(x[2], 1, "the input's zero point");
    return {ElementType::i32, detail::ops::shape_on_integers<Conv>(*this, {x[0], x[1]})};
  }
};

/// This header's node types. The list may grow.
using DynamicQuantizationOps = TypeList<DynamicQuantizeLinear, MatMulInteger, ConvInteger>;

}  // namespace graft::op
