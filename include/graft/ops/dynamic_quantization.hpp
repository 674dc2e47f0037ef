#pragma once

// What ONNX Runtime's dynamic quantisation puts in place of a MatMul.

#include <graft/ops/matrix.hpp>

namespace graft::op {

/// Gives the tuple (u8 values, scale, zero point), for the range that spans 0 and all of its operand.
struct DynamicQuantizeLinear {
  static constexpr Arity arity{1};

  Type infer(Operands x) const {
    return Type::tuple(
        {Type(ElementType::u8, x[0].shape()), Type(ElementType::f32, {}), Type(ElementType::u8, {})});
  }
};

/// (a, b, zero point of a?, zero point of b?): the MatMul of the differences, in i32. A list of zero points
/// goes with the rows of a, or the columns of b.
struct MatMulInteger {
  static constexpr Arity arity{2, 4};

  Type infer(Operands x) const {
    for (const Node operand : x) detail::require_integers(operand, "each operand");
    return {ElementType::i32, detail::matmul_shape(x)};
  }
};

/// This header's node types. The list may grow.
using DynamicQuantizationOps = TypeList<DynamicQuantizeLinear, MatMulInteger>;

}  // namespace graft::op
