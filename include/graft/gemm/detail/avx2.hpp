#pragma once

#include <graft/gemm/detail/portable.hpp>

#if defined(__x86_64__)
#include <immintrin.h>

#define GRAFT_AVX2 [[gnu::target("avx2,fma")]]

namespace graft::gemm::detail {

template <>
struct Traits<InstructionSet::avx2, float> {
  static constexpr Index lanes = 8;
  struct Vector {
    __m256 value;
  };

  GRAFT_AVX2 static void fill(Vector& out, float x) { out.value = _mm256_set1_ps(x); }
  GRAFT_AVX2 static void load(Vector& out, const float* from) { out.value = _mm256_loadu_ps(from); }
  GRAFT_AVX2 static void store(float* to, const Vector& x) { _mm256_storeu_ps(to, x.value); }
  GRAFT_AVX2 static void add(Vector& sum, const Vector& x) { sum.value = _mm256_add_ps(sum.value, x.value); }
  GRAFT_AVX2 static void scale(Vector& x, float factor) {
    x.value = _mm256_mul_ps(x.value, _mm256_set1_ps(factor));
  }
  GRAFT_AVX2 static void multiply_add(Vector& sum, const Vector& x, float factor) {
    sum.value = _mm256_fmadd_ps(x.value, _mm256_set1_ps(factor), sum.value);
  }
  // Given a NaN, min and max return their second operand.
  GRAFT_AVX2 static void clamp(Vector& x, const Vector& low, const Vector& high) {
    x.value = _mm256_min_ps(high.value, _mm256_max_ps(low.value, x.value));
  }

  template <class Kernel, class Job>
  GRAFT_AVX2 [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

}  // namespace graft::gemm::detail

#undef GRAFT_AVX2
#endif
