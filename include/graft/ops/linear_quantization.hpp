#pragma once

// ONNX's quantisation. The scale and the zero point are scalars, or lists along `axis`, or with a
// `block_size` have one entry for that many elements along `axis`. The quantised side is a plain integer
// type.

#include <graft/ops/axis_move.hpp>
#include <graft/ops/detail/checks.hpp>

namespace graft::op {

/// `(x, scale, [zero_point]) -> y`: round(x / scale) + zero point, saturated. The result has the zero point's
/// type, or `output_dtype`, or u8.
struct QuantizeLinear {
  static constexpr Arity arity{2, 3};

  /// The axis along which the scales vary, if there are several.
  std::int64_t axis = 1;
  /// How many elements along `axis` share a scale, or 0 if there are no blocks.
  std::int64_t block_size = 0;
  ElementType output_dtype = ElementType::unknown;
  /// The type in which it divides, if not the scale's.
  ElementType precision = ElementType::unknown;
  /// Matters only for 8-bit floats.
  bool saturate = true;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("block_size", self.block_size);
    visit("output_dtype", self.output_dtype);
    visit("precision", self.precision);
    visit("saturate", self.saturate);
  }

  Type infer(Operands x) const {
    if (output_dtype != ElementType::unknown) return {output_dtype, x[0].shape()};
    return {x[2] ? x[2].element_type() : ElementType::u8, x[0].shape()};
  }
  bool move_axes(AxisMove& change) {
    return block_size == 0 && (change.operands()[1].shape().element_count().is(1) || change.move(axis));
  }
};

/// `(x, scale, [zero_point]) -> y`: (x - zero point) * scale. The result has the type `output_dtype`, or else
/// the scale's.
struct DequantizeLinear {
  static constexpr Arity arity{2, 3};

  /// The axis along which the scales vary, if there are several.
  std::int64_t axis = 1;
  /// How many elements along `axis` share a scale, or 0 if there are no blocks.
  std::int64_t block_size = 0;
  ElementType output_dtype = ElementType::unknown;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("block_size", self.block_size);
    visit("output_dtype", self.output_dtype);
  }

  Type infer(Operands x) const {
    return {output_dtype != ElementType::unknown ? output_dtype : x[1].element_type(), x[0].shape()};
  }
  bool move_axes(AxisMove& change) {
    return block_size == 0 && (change.operands()[1].shape().element_count().is(1) || change.move(axis));
  }
};

/// This header's node types. The list may grow.
using LinearQuantizationOps = TypeList<QuantizeLinear, DequantizeLinear>;

}  // namespace graft::op
