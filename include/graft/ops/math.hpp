#pragma once

// Elementwise mathematics beyond the four basic operations.

#include <cmath>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/detail/values.hpp>

namespace graft {
namespace detail::ops {

/// The base of Min and Max.
struct Extremum {
  static constexpr Arity arity{1, Arity::unlimited};
  static constexpr Traits traits = Traits::elementwise | Traits::commutative | Traits::associative;

 protected:
  static Type infer_with(Operands x, Dim (*choose)(const Dim&, const Dim&)) {
    return x.size() == 2 ? infer_arithmetic(x, choose) : broadcast_type(common_element_type(x), x);
  }
};

/// The remainder with the sign of `a`.
inline Dim truncated_remainder(const Dim& a, const Dim& b) { return b.is(0) ? Dim() : a - a / b * b; }

/// The remainder with the sign of `b`.
inline Dim floored_remainder(const Dim& a, const Dim& b) {
  Dim remainder = truncated_remainder(a, b);
  if (remainder.is(0) || (is_nonnegative(a) && is_nonnegative(b))) return remainder;
  if (!remainder.is_constant() || !b.is_constant()) return {};
  return is_nonnegative(remainder) == is_nonnegative(b) ? remainder : remainder + b;
}

inline Dim floored_quotient(const Dim& a, const Dim& b) { return (a - floored_remainder(a, b)) / b; }

}  // namespace detail::ops

namespace op {

/// `(x) -> y`: The magnitude.
struct Abs : detail::ops::Unary {
  Type infer(Operands x) const {
    return detail::ops::map_values(Unary::infer(x), x[0],
                                   [](const Dim& value) { return max(value, 0 - value); });
  }
};

/// `(x) -> y`: The square root.
struct Sqrt : detail::ops::Unary {
  auto scalar(auto x) const { return math::sqrt(x); }
};
/// `(x) -> y`: 1 / sqrt(x)
struct Rsqrt : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return 1 / math::sqrt(x); }
};
/// `(x) -> y`: 1 / x
struct Reciprocal : detail::ops::Unary {
  auto scalar(auto x) const { return 1 / x; }
};
/// `(x) -> y`: e to the power x.
struct Exp : detail::ops::Unary {
  auto scalar(auto x) const { return math::exp(x); }
};
/// `(x) -> y`: The natural logarithm.
struct Log : detail::ops::Unary {
  auto scalar(auto x) const { return math::log(x); }
};
/// `(x) -> y`: The error function.
struct Erf : detail::ops::Unary {
  auto scalar(auto x) const { return math::erf(x); }
};
/// `(x) -> y`: The sine of an angle in radians.
struct Sin : detail::ops::Unary {
  auto scalar(auto x) const { return math::sin(x); }
};
/// `(x) -> y`: The cosine of an angle in radians.
struct Cos : detail::ops::Unary {
  auto scalar(auto x) const { return math::cos(x); }
};
/// `(x) -> y`: Rounds down.
struct Floor : detail::ops::Unary {
  auto scalar(auto x) const { return math::floor(x); }
};
/// `(x) -> y`: Rounds up.
struct Ceil : detail::ops::Unary {
  auto scalar(auto x) const { return math::ceil(x); }
};
/// `(x) -> y`: Rounds to the nearest integer. Halves go to the even neighbour.
struct Round : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::nearbyint(x); }
};
/// `(x) -> y`: -1, 0 or 1, for a negative, zero or positive element.
struct Sign : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return x > 0 ? 1 : x < 0 ? -1 : x; }
};

/// `(a, b) -> y`: (a - b) squared
struct SquaredDifference {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise | Traits::commutative;

  Type infer(Operands x) const { return broadcast_type(common_element_type(x), x); }
};

/// `(a, b) -> y`: The quotient rounded down, for floats and integers alike.
struct FloorDiv {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const { return detail::ops::infer_arithmetic(x, detail::ops::floored_quotient); }
};

/// `(base, exponent) -> y`: The base to the power of the exponent, which may have another element type. The
/// result has the base's.
struct Pow {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const { return broadcast_type(x[0].element_type(), x); }
};

/// `(dividend, divisor) -> y`: The remainder of a division.
struct Mod {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise;

  /// Whether the remainder has the sign of the dividend, rather than that of the divisor.
  bool fmod = false;

  static void attributes(auto& self, auto& visit) { visit("fmod", self.fmod); }

  Type infer(Operands x) const {
    return detail::ops::infer_arithmetic(
        x, fmod ? detail::ops::truncated_remainder : detail::ops::floored_remainder);
  }
};

/// `(terms...) -> y`: The smallest of any number of operands, element by element.
struct Min : detail::ops::Extremum {
  Type infer(Operands x) const { return infer_with(x, graft::min); }
};

/// `(terms...) -> y`: The largest of any number of operands, element by element.
struct Max : detail::ops::Extremum {
  Type infer(Operands x) const { return infer_with(x, graft::max); }
};

/// `(terms...) -> y`: The sum of any number of operands.
struct Sum {
  static constexpr Arity arity{1, Arity::unlimited};
  static constexpr Traits traits = Traits::elementwise | Traits::commutative | Traits::associative;

  Type infer(Operands x) const { return broadcast_type(common_element_type(x), x); }
};

/// `(terms...) -> y`: The mean of any number of operands.
struct Mean {
  static constexpr Arity arity{1, Arity::unlimited};
  static constexpr Traits traits = Traits::elementwise | Traits::commutative;

  Type infer(Operands x) const { return broadcast_type(common_element_type(x), x); }
};

/// This header's node types. The list may grow.
using MathOps = TypeList<Abs, Neg, Sqrt, Rsqrt, Reciprocal, Exp, Log, Erf, Sin, Cos, Floor, Ceil, Round, Sign,
                         SquaredDifference, FloorDiv, Pow, Mod, Min, Max, Sum, Mean>;

}  // namespace op
}  // namespace graft
