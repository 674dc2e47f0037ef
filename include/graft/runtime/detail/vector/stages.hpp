#pragma once

#include <graft/runtime/detail/vector/jobs.hpp>
#include <graft/runtime/detail/vector/math.hpp>
#include <graft/runtime/detail/vector/twice.hpp>

namespace graft::detail::fast {

template <class Isa, Operation Kind>
class StageKernel {
 public:
  GRAFT_INLINE static void compute(const StageJob job) {
    const Stage stage = *job.stage;
    for (Index row = 0; row < job.rows; ++row) {
      const float* from = job.from + row * job.stride;
      float* to = job.to + row * job.stride;
      const float* other = job.other + row * job.other_stride;
      Index i = 0;
      for (; i + Wide::lanes <= job.columns; i += Wide::lanes) {
        const Wide y = Kind >= Operation::copy ? Wide(0)
                       : job.other_is_column   ? Wide(*other)
                                               : Wide::load(other + i);
        result(stage, Wide::load(from + i), y).store(to + i);
      }
      for (; i < job.columns; i += V::lanes) {
        const Index left = job.columns - i;
        const V y = Kind >= Operation::copy ? V(0)
                    : job.other_is_column   ? V(*other)
                                            : V::load(other + i, left);
        result(stage, V::load(from + i, left), y).store(to + i, left);
      }
    }
  }

 private:
  using V = Floats<Isa>;
  static constexpr bool is_long = Kind >= Operation::sigmoid && Kind <= Operation::exp;
  using Wide = std::conditional_t<is_long, Twice<Twice<V>>, V>;

  template <class X>
  GRAFT_INLINE static X result(const Stage& stage, const X& x, const X& y) {
    return clamped(unclamped(stage, x, y), stage.bounds.low, stage.bounds.high);
  }

  template <class X>
  GRAFT_INLINE static X leaking(const X& x, const X& slope) {
    return multiply_add(at_most(x, 0), slope, at_least(x, 0));
  }

  template <class X>
  GRAFT_INLINE static X unclamped(const Stage& stage, const X& x, const X& y) {
    using enum Operation;
    if constexpr (Kind == add) return x + y;
    if constexpr (Kind == subtract) return x - y;
    if constexpr (Kind == subtract_from) return y - x;
    if constexpr (Kind == multiply) return x * y;
    if constexpr (Kind == divide) return x / y;
    if constexpr (Kind == divide_into) return y / x;
    if constexpr (Kind == maximum) return larger(x, y);
    if constexpr (Kind == minimum) return smaller(x, y);
    if constexpr (Kind == parametric_relu) return leaking(x, y);
    if constexpr (Kind == affine) return multiply_add(x, stage.alpha, stage.beta);
    if constexpr (Kind == leaky_relu) return leaking(x, X(stage.alpha));
    if constexpr (Kind == hard_swish) return x * clamped(multiply_add(x, 1.0F / 6, 0.5F), 0, 1);
    if constexpr (Kind == sigmoid) return fast::sigmoid(x);
    if constexpr (Kind == swish) return gated(x, x * stage.alpha);
    if constexpr (Kind == tanh) return hyperbolic_tangent(x);
    if constexpr (Kind == gelu) return fast::gelu(x);
    if constexpr (Kind == tanh_gelu) return fast::tanh_gelu(x);
    if constexpr (Kind == erf) return error_function(x);
    if constexpr (Kind == exp) return exponential(x);
    if constexpr (Kind == sqrt) return square_root(x);
    if constexpr (Kind == abs) return magnitude(x);
    if constexpr (Kind == square) return x * x;
    if constexpr (Kind == reciprocal) return X(1) / x;
    return x;
  }
};

template <class Isa>
class StageKernel<Isa, Operation::scalar> {
 public:
  GRAFT_INLINE static void compute(const StageJob job) {
    const auto [function, op, formula] = job.stage->scalar;
    const auto [low, high] = job.stage->bounds;
    for (Index row = 0; row < job.rows; ++row) {
      for (Index i = row * job.stride, end = i + job.columns; i < end; ++i) {
        const auto result = static_cast<float>(function(op, job.from[i]));
        job.to[i] = result < low ? low : result > high ? high : result;
      }
    }
  }
};

}  // namespace graft::detail::fast
