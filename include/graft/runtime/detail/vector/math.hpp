#pragma once

// The polynomials are minimax fits. NaN stays NaN throughout.

#include <graft/runtime/detail/vector/lanes.hpp>
#include <numbers>

namespace graft::detail::fast {

/// The coefficients start with the constant term.
template <class V, class... Higher>
GRAFT_INLINE V polynomial(const V& x, float lowest, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return lowest;
  } else {
    return multiply_add(polynomial(x, higher...), x, lowest);
  }
}

/// 2^x as `whole * (1 + fraction)`, for x from -127, which gives zero, to 128, which gives infinity.
template <class V>
struct PowerOfTwo {
  V whole;
  V fraction;

  GRAFT_INLINE explicit PowerOfTwo(const V& x) {
    constexpr float rounder = 0x1.8p23F + 127;  // adding it leaves the biased exponent in the low bits
    const V rounded = x + rounder;
    const V rest = x - (rounded - rounder);
    whole = rounded.as_exponent();
    fraction = rest * polynomial(rest, 0.693147188F, 0.240226511F, 0.0555035709F, 0.00961803075F,
                                 0.00133908748F, 0.000154697433F);
  }

  GRAFT_INLINE V value() const { return whole * (fraction + 1); }
  /// Precise near x = 0.
  GRAFT_INLINE V less_one() const { return multiply_add(whole, fraction, whole - 1); }
};

inline constexpr float log2_e = std::numbers::log2e_v<float>;

template <class V>
GRAFT_INLINE V two_to_the(const V& x) {
  return PowerOfTwo<V>(clamped(x, -127, 128)).value();
}

/// As a square, so that the largest and the subnormal results are in range.
template <class V>
GRAFT_INLINE V exponential(const V& x) {
  const V root = two_to_the(x * (log2_e / 2));
  return root * root;
}

/// x * sigmoid(gate)
template <class V>
GRAFT_INLINE V gated(const V& x, const V& gate) {
  return x / (two_to_the(gate * -log2_e) + 1);
}

template <class V>
GRAFT_INLINE V sigmoid(const V& x) {
  return gated(V(1), x);
}

template <class V>
GRAFT_INLINE V hyperbolic_tangent(const V& x) {
  const V grown = PowerOfTwo<V>(clamped(x, -10, 10) * (2 * log2_e)).less_one();
  return grown / (grown + 2);
}

inline constexpr float normal_tail_end = 6;

/// erfc(t / sqrt(2)), for t from 0 to `normal_tail_end`.
template <class V>
GRAFT_INLINE PowerOfTwo<V> normal_tails(const V& t) {
  return PowerOfTwo<V>(t * polynomial(t, -1.15111267F, -0.459126402F, -0.0527829781F, 0.00751732634F,
                                      -0.000504855957F, -2.85353509e-05F, 5.5990734e-06F));
}

template <class V>
GRAFT_INLINE V error_function(const V& x) {
  const V t = at_most(magnitude(x) * std::numbers::sqrt2_v<float>, normal_tail_end);
  return magnitude(normal_tails(t).less_one()) | sign_bit(x);
}

template <class V>
GRAFT_INLINE V gelu(const V& x) {
  const V t = at_most(magnitude(x), normal_tail_end);
  const PowerOfTwo<V> tails = normal_tails(t);
  const V rectified = multiply_add(at_most(x, 0), 0, at_least(x, 0));  // the formula has NaN at -infinity
  return multiply_add(t * -0.5F, multiply_add(tails.whole, tails.fraction, tails.whole), rectified);
}

template <class V>
GRAFT_INLINE V tanh_gelu(const V& x) {
  constexpr float scale = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  return gated(x, x * polynomial(x * x, scale, scale * 0.044715F));
}

}  // namespace graft::detail::fast
