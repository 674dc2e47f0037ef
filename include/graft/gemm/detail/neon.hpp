#pragma once

#include <graft/gemm/detail/portable.hpp>

#if defined(__aarch64__)
#include <arm_neon.h>

namespace graft::gemm::detail {

/// Armv8.0 Advanced SIMD, which every AArch64 processor has.
template <>
struct Traits<InstructionSet::neon, float> {
  static constexpr Index lanes = 4;
  struct Vector {
    float32x4_t value;
  };

  static void fill(Vector& out, float x) { out.value = vdupq_n_f32(x); }
  static void load(Vector& out, const float* from) { out.value = vld1q_f32(from); }
  static void store(float* to, const Vector& x) { vst1q_f32(to, x.value); }
  static void add(Vector& sum, const Vector& x) { sum.value = vaddq_f32(sum.value, x.value); }
  static void scale(Vector& x, float factor) { x.value = vmulq_n_f32(x.value, factor); }
  static void multiply_add(Vector& sum, const Vector& x, float factor) {
    sum.value = vfmaq_n_f32(sum.value, x.value, factor);
  }
  static void clamp(Vector& x, const Vector& low, const Vector& high) {
    x.value = vminq_f32(high.value, vmaxq_f32(low.value, x.value));
  }

  template <class Kernel, class Job>
  [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

}  // namespace graft::gemm::detail
#endif
