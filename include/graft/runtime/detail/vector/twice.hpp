#pragma once

#include <graft/runtime/detail/vector/lanes.hpp>

namespace graft::detail::fast {

/// Two vectors that act as one. A long formula then has independent steps side by side, and the processor
/// need not wait for each in turn.
template <class V>
struct Twice {
  static constexpr Index lanes = 2 * V::lanes;

  V a, b;

  Twice() = default;
  GRAFT_INLINE Twice(float x) : a(x), b(a) {}
  GRAFT_INLINE Twice(const V& first, const V& second) : a(first), b(second) {}

  GRAFT_INLINE static Twice load(const float* from) { return {V::load(from), V::load(from + V::lanes)}; }
  GRAFT_INLINE void store(float* to) const {
    a.store(to);
    b.store(to + V::lanes);
  }
  GRAFT_INLINE Twice as_exponent() const { return {a.as_exponent(), b.as_exponent()}; }

  GRAFT_INLINE friend Twice operator+(const Twice& x, const Twice& y) { return {x.a + y.a, x.b + y.b}; }
  GRAFT_INLINE friend Twice operator-(const Twice& x, const Twice& y) { return {x.a - y.a, x.b - y.b}; }
  GRAFT_INLINE friend Twice operator*(const Twice& x, const Twice& y) { return {x.a * y.a, x.b * y.b}; }
  GRAFT_INLINE friend Twice operator/(const Twice& x, const Twice& y) { return {x.a / y.a, x.b / y.b}; }
  GRAFT_INLINE friend Twice operator|(const Twice& x, const Twice& y) { return {x.a | y.a, x.b | y.b}; }
  GRAFT_INLINE friend Twice multiply_add(const Twice& x, const Twice& y, const Twice& addend) {
    return {multiply_add(x.a, y.a, addend.a), multiply_add(x.b, y.b, addend.b)};
  }
  GRAFT_INLINE friend Twice at_least(const Twice& x, const Twice& low) {
    return {at_least(x.a, low.a), at_least(x.b, low.b)};
  }
  GRAFT_INLINE friend Twice at_most(const Twice& x, const Twice& high) {
    return {at_most(x.a, high.a), at_most(x.b, high.b)};
  }
  GRAFT_INLINE friend Twice clamped(const Twice& x, const Twice& low, const Twice& high) {
    return at_most(at_least(x, low), high);
  }
  GRAFT_INLINE friend Twice sign_bit(const Twice& x) { return {sign_bit(x.a), sign_bit(x.b)}; }
  GRAFT_INLINE friend Twice magnitude(const Twice& x) { return {magnitude(x.a), magnitude(x.b)}; }
};

}  // namespace graft::detail::fast
