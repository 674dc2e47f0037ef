#pragma once

#include <graft/runtime/detail/vector/jobs.hpp>
#include <graft/runtime/detail/vector/math.hpp>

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
      for (; i + V::lanes <= job.columns; i += V::lanes)
        result(stage, V::load(from + i), second(job, other, i, V::lanes)).store(to + i);
      if (const Index left = job.columns - i; left > 0)
        result(stage, V::load(from + i, left), second(job, other, i, left)).store(to + i, left);
    }
  }

 private:
  using V = Floats<Isa>;

  GRAFT_INLINE static V second(const StageJob& job, const float* other, Index column, Index count) {
    if constexpr (Kind >= Operation::copy) return 0;
    if (job.other_is_column) return *other;
    return V::load(other + column, count);
  }

  GRAFT_INLINE static V result(const Stage& stage, const V& x, const V& y) {
    return clamped(unclamped(stage, x, y), stage.bounds.low, stage.bounds.high);
  }

  GRAFT_INLINE static V leaking(const V& x, const V& slope) {
    return multiply_add(at_most(x, 0), slope, at_least(x, 0));
  }

  GRAFT_INLINE static V unclamped(const Stage& stage, const V& x, const V& y) {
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
    if constexpr (Kind == leaky_relu) return leaking(x, stage.alpha);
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
    if constexpr (Kind == reciprocal) return V(1) / x;
    return x;
  }
};

}  // namespace graft::detail::fast
