#pragma once

// Vector kernels for the stages that are Sin, Cos or Log. Each formula has a range, and the standard library
// computes the elements outside it.

#include <cmath>
#include <graft/runtime/detail/vector/stages.hpp>
#include <limits>
#include <numbers>

namespace graft::detail::fast {

template <bool IsCosine>
struct Wave {
  /// Within it, the number of half turns times each of the first three parts of pi is exact.
  static constexpr Bounds range{-0x1p15F, 0x1p15F};
  static constexpr float parts_of_pi[]{0x1.92p1F, 0x1.fbp-11F, 0x1.51p-21F, 1.21542010e-10F};

  static float outside(float x) { return IsCosine ? std::cos(x) : std::sin(x); }

  template <class V>
  GRAFT_INLINE static V inside(const V& x) {
    constexpr float rounder = 0x1.8p23F, shift = IsCosine ? 0.5F : 0;
    const V half_turns = (multiply_add(x, std::numbers::inv_pi_v<float>, shift) + rounder) - rounder;
    const V odd_as_sign = multiply_add(half_turns, 256, rounder).as_exponent();
    V rest = x;
    for (const float part : parts_of_pi) rest = multiply_add(half_turns - shift, -part, rest);
    const V ratio =
        polynomial(rest * rest, 1, -0.166666592F, 0.00833305655F, -0.000198088474F, 2.60402374e-6F);
    return clamped(rest * ratio, -1, 1) ^ odd_as_sign;
  }
};

struct Logarithm {
  static constexpr Bounds range{std::numeric_limits<float>::min(), std::numeric_limits<float>::max()};

  static float outside(float x) { return std::log(x); }

  /// x is a power of two times a number between the square roots of a half and of two.
  template <class V>
  GRAFT_INLINE static V inside(const V& x) {
    using Lanes = decltype(x.vector.value);
    constexpr std::uint32_t one = 0x3f800000, root_of_half = 0x3f3504f3, two_to_the_23 = 0x4b000000;
    const typename V::Bits moved = reinterpret_cast<typename V::Bits>(x.vector.value) + (one - root_of_half);
    V exponent, rest;
    exponent.vector.value = reinterpret_cast<Lanes>((moved >> 23) | two_to_the_23);
    rest.vector.value = reinterpret_cast<Lanes>((moved & 0x7fffffU) + root_of_half);
    const V ratio = (rest - 1) / (rest + 1);
    return multiply_add(exponent - (0x1p23F + 127), std::numbers::ln2_v<float>,
                        ratio * polynomial(ratio * ratio, 2, 0.666667764F, 0.39977527F, 0.298721534F));
  }
};

template <class Isa, class Function>
class RangedKernel {
 public:
  GRAFT_INLINE static void compute(const StageJob job) {
    const Bounds bounds = job.stage->bounds;
    for (Index row = 0; row < job.rows; ++row) {
      const float* from = job.from + row * job.stride;
      float* to = job.to + row * job.stride;
      const bool is_usual = are_inside(from, job.columns);
      for (Index i = 0; i < job.columns; i += V::lanes) {
        const Index left = job.columns - i;
        const V x = V::load(from + i, left, 1);
        clamped(is_usual ? Function::inside(x) : anywhere(x), bounds.low, bounds.high).store(to + i, left);
      }
    }
  }

 private:
  using V = Floats<Isa>;
  static constexpr Bounds range = Function::range;

  GRAFT_INLINE static bool are_inside(const float* numbers, Index count) {
    V excess = 0;
    for (Index i = 0; i < count; i += V::lanes) {
      const V x = V::load(numbers + i, count - i, 1);
      excess = excess | magnitude(x - clamped(x, range.low, range.high));
    }
    return excess.total() == 0;
  }

  GRAFT_INLINE static V anywhere(const V& x) {
    float numbers[V::lanes], results[V::lanes];
    x.store(numbers);
    Function::inside(x).store(results);
    for (Index i = 0; i < V::lanes; ++i) {
      if (!(numbers[i] >= range.low && numbers[i] <= range.high)) results[i] = Function::outside(numbers[i]);
    }
    return V::load(results);
  }
};

template <class Isa>
class StageKernel<Isa, Operation::sin> : public RangedKernel<Isa, Wave<false>> {};
template <class Isa>
class StageKernel<Isa, Operation::cos> : public RangedKernel<Isa, Wave<true>> {};
template <class Isa>
class StageKernel<Isa, Operation::log> : public RangedKernel<Isa, Logarithm> {};

}  // namespace graft::detail::fast
