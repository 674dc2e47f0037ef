#pragma once

// Integers wrap on overflow, and dividing one by zero throws.

#include <graft/eval/detail/elementwise.hpp>
#include <graft/ops/arithmetic.hpp>

namespace graft {
namespace detail::eval {

/// Throws for zero. True for -1, by which the most negative integer cannot be divided.
template <class T>
bool divisor_is_minus_one(T divisor) {
  if (divisor == 0) fail("integer division by zero");
  return std::is_signed_v<T> && divisor == static_cast<T>(-1);
}

struct Quotient {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      if (divisor_is_minus_one(b)) return Minus()(T{0}, a);
    }
    return a / b;
  }
};

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const Add& op, Inputs x) { return detail::eval::combine<detail::eval::Plus>(op, x); }
inline Tensor evaluate(const Sub& op, Inputs x) { return detail::eval::combine<detail::eval::Minus>(op, x); }
inline Tensor evaluate(const Mul& op, Inputs x) { return detail::eval::combine<detail::eval::Times>(op, x); }
inline Tensor evaluate(const Div& op, Inputs x) {
  return detail::eval::combine<detail::eval::Quotient>(op, x);
}

}  // namespace op
}  // namespace graft
