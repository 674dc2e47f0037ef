#pragma once

#include <graft/gemm/detail/portable.hpp>

#if defined(__x86_64__)

// A test on a processor without AVX-512 defines GRAFT_EMULATE_AVX512 and supplies the intrinsics itself.
#if defined(GRAFT_EMULATE_AVX512)
#define GRAFT_AVX512
#else
#include <immintrin.h>
#define GRAFT_AVX512 [[gnu::target("avx512f")]]
#endif

namespace graft::gemm::detail {

template <>
struct Traits<InstructionSet::avx512, float> {
  static constexpr Index lanes = 16;
  struct Vector {
    __m512 value;
  };

  GRAFT_AVX512 static void fill(Vector& out, float x) { out.value = _mm512_set1_ps(x); }
  GRAFT_AVX512 static void load(Vector& out, const float* from) { out.value = _mm512_loadu_ps(from); }
  GRAFT_AVX512 static void store(float* to, const Vector& x) { _mm512_storeu_ps(to, x.value); }
  GRAFT_AVX512 static void add(Vector& sum, const Vector& x) {
    sum.value = _mm512_add_ps(sum.value, x.value);
  }
  GRAFT_AVX512 static void scale(Vector& x, float factor) {
    x.value = _mm512_mul_ps(x.value, _mm512_set1_ps(factor));
  }
  GRAFT_AVX512 static void multiply_add(Vector& sum, const Vector& x, float factor) {
    sum.value = _mm512_fmadd_ps(x.value, _mm512_set1_ps(factor), sum.value);
  }
  // Given a NaN, min and max return their second operand. The unmasked forms make g++ 12 warn falsely.
  GRAFT_AVX512 static void clamp(Vector& x, const Vector& low, const Vector& high) {
    constexpr unsigned short all_lanes = 0xffff;
    x.value = _mm512_maskz_min_ps(all_lanes, high.value, _mm512_maskz_max_ps(all_lanes, low.value, x.value));
  }

  template <class Kernel, class Job>
  GRAFT_AVX512 [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

}  // namespace graft::gemm::detail

#undef GRAFT_AVX512
#endif
