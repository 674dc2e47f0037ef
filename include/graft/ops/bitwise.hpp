#pragma once

#include <array>
#include <graft/ops/detail/checks.hpp>
#include <string_view>

namespace graft {
namespace detail::ops {

inline Type infer_bitwise(Operands x) {
  require_integers(x[0], "an operand");
  return broadcast_type(common_element_type(x), x);
}

/// The base of a node type that combines two integers bit by bit.
struct BitwiseConnective {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise | Traits::commutative | Traits::associative;

  Type infer(Operands x) const { return infer_bitwise(x); }
};

}  // namespace detail::ops

namespace op {

/// `(a, b) -> y`: a & b
struct BitwiseAnd : detail::ops::BitwiseConnective {};
/// `(a, b) -> y`: a | b
struct BitwiseOr : detail::ops::BitwiseConnective {};
/// `(a, b) -> y`: a ^ b
struct BitwiseXor : detail::ops::BitwiseConnective {};

/// `(x) -> y`: ~x
struct BitwiseNot : detail::ops::Unary {
  Type infer(Operands x) const { return detail::ops::infer_bitwise(x); }
};

/// `left` is towards the more significant bits.
enum class ShiftDirection : std::uint8_t { left, right };

constexpr std::array<std::string_view, 2> enum_names(ShiftDirection) { return {"LEFT", "RIGHT"}; }

/// `(x, distance) -> y`: Shifts the bits of each element. A shift to the right keeps the sign, and a negative
/// distance shifts every bit out.
struct BitShift {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise;

  ShiftDirection direction = ShiftDirection::left;

  static void attributes(auto& self, auto& visit) { visit("direction", self.direction); }

  Type infer(Operands x) const { return detail::ops::infer_bitwise(x); }
};

/// This header's node types. The list may grow.
using BitwiseOps = TypeList<BitwiseAnd, BitwiseOr, BitwiseXor, BitwiseNot, BitShift>;

}  // namespace op
}  // namespace graft
