#pragma once

// Node types for tensors whose Type is quantised, and for weights that are stored small. No other node type
// takes a quantised operand, so a rule for floats or integers never meets one.

#include <cmath>
#include <graft/ir/any_op.hpp>
#include <graft/ops/detail/checks.hpp>
#include <graft/ops/detail/posing.hpp>
#include <graft/ops/detail/unfused.hpp>

namespace graft {
namespace detail::ops {

void list_quantization(auto& op, auto& visit) {
  visit("to", op.to);
  visit("scales", op.quantization.scales);
  visit("zero_points", op.quantization.zero_points);
  visit("quantized_axis", op.quantization.axis);
}

/// `real`, or each member of it, as quantised integers.
inline Type stored_as(const Type& real, ElementType to, const Quantization& quantization) {
  if (!real.is_tuple()) return Type(to, real.shape()).quantized(quantization);
  std::vector<Type> members = real.members();
  for (Type& member : members) member = stored_as(member, to, quantization);
  return Type::tuple(std::move(members));
}

inline Type infer_on_reals(const AnyOp& operation, Operands x) {
  PosingOperands posing(x);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i] && x[i].type().is_quantized()) posing.pose(i, {ElementType::f32, x[i].shape()});
  }
  return operation.infer(posing.operands());
}

}  // namespace detail::ops

namespace op {

/// `(x) -> y`: Reals, or the reals that a quantised operand stands for, as the nearest integers of type `to`.
/// Halves round away from zero, and what is out of range saturates.
struct Quantize {
  static constexpr Arity arity{1};

  ElementType to = ElementType::i8;
  Quantization quantization = {{1}, {0}};

  static void attributes(auto& self, auto& visit) { detail::ops::list_quantization(self, visit); }

  Type infer(Operands x) const { return detail::ops::stored_as(x[0].type(), to, quantization); }
};

/// `(x) -> y`: The f32 numbers that a quantised or f16 operand stands for.
struct Dequantize {
  static constexpr Arity arity{1};

  Type infer(Operands x) const { return {ElementType::f32, x[0].shape()}; }
};

/// `(operands...) -> y`: Another node type's operation on the reals that quantised operands stand for. Other
/// operands pass as they are. The result is stored as by Quantize, unless `quantization` is empty. TFLite and
/// Circle write it as the operation's own operator, on quantised tensors.
struct Quantized {
  static constexpr Arity arity{1, Arity::unlimited};

  AnyOp operation = {};
  ElementType to = ElementType::i8;
  Quantization quantization = {};
  /// The operation moves, picks or averages the stored integers themselves, whatever they stand for. Its
  /// result is then of type `to`, and `quantization` only says how to read it.
  bool ignores_scales = false;

  static void attributes(auto& self, auto& visit) {
    // The operation's own can be read, but not set.
    if constexpr (std::is_const_v<std::remove_reference_t<decltype(self)>>) {
      visit("operation", std::string(self.operation ? self.operation.info().name : ""));
      for (const Attribute& attribute : self.operation.attributes()) visit(attribute.name, attribute.value);
    }
    detail::ops::list_quantization(self, visit);
    visit("ignores_scales", self.ignores_scales);
  }

  Type infer(Operands x) const {
    if (!operation) return {};
    const Type real = detail::ops::infer_on_reals(operation, x);
    return quantization || ignores_scales ? detail::ops::stored_as(real, to, quantization) : real;
  }

  Cost cost(Operands x, const Type& result) const {
    return operation && operation.info().cost != nullptr
               ? operation.info().cost(operation.erased(), x, result)
               : Cost();
  }
};

/// `(x) -> y`: Rounds reals to one of 2^`num_bits` even levels from about `min` to `max`, one of which is
/// exactly zero. With `narrow_range` there is one level fewer.
struct FakeQuant {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float min = -6;
  float max = 6;
  std::int64_t num_bits = 8;
  bool narrow_range = false;

  static void attributes(auto& self, auto& visit) {
    visit("min", self.min);
    visit("max", self.max);
    visit("num_bits", self.num_bits);
    visit("narrow_range", self.narrow_range);
  }

  struct Levels {
    float lowest, highest, step;
  };

  /// The limits as they are once moved to put zero on a level.
  Levels levels() const {
    const float first = narrow_range ? 1 : 0;
    const auto last = static_cast<float>((1 << num_bits) - 1);
    const float step = (max - min) / (last - first);
    const float zero = std::round(std::clamp(first - min / step, first, last));
    return {detail::ops::unfused((first - zero) * step), (last - zero) * step, step};
  }

  Type infer(Operands x) const {
    if (!(min < max) || num_bits < 2 || num_bits > 16)
      detail::fail("there are no levels of ", num_bits, " bits from ", min, " to ", max);
    return x[0].type().without_values();
  }
};

/// `() -> y`: A sparse constant made whole: zeros, but for `values` at the row-major `positions`. Both are
/// lists.
struct Densify {
  static constexpr Arity arity{0};

  std::vector<std::int64_t> shape = {};
  Tensor values = {};
  Tensor positions = {};

  static void attributes(auto& self, auto& visit) {
    visit("shape", self.shape);
    visit("values", self.values);
    visit("positions", self.positions);
  }

  Type infer(Operands /*x*/) const {
    if (values.size() != positions.size())
      detail::fail(values.size(), " values have ", positions.size(), " positions");
    return {values.element_type(), graft::Shape(shape)};
  }
};

/// This header's node types. The list may grow.
using QuantizedOps = TypeList<Quantize, Dequantize, Quantized, FakeQuant, Densify>;

}  // namespace op
}  // namespace graft
