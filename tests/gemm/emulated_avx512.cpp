// Runs the AVX-512 traits and kernels on any x86-64 processor, with SIMDe's portable intrinsics in place of
// the compiler's. It checks their logic, not the instructions that a compiler would emit.

#include <immintrin.h>
#include <simde/x86/avx512/add.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/mul.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/storeu.h>
#include <simde/x86/avx512/xor.h>

#include <cstring>
#include <graft/core/half.hpp>

/// SIMDe lacks this conversion.
static simde__m512 halves_to_floats(unsigned short mask, const __m256i& halves) {
  graft::Half sixteen[16];
  std::memcpy(static_cast<void*>(sixteen), &halves, sizeof sixteen);
  float values[16];
  for (int lane = 0; lane < 16; ++lane) values[lane] = (mask >> lane & 1) != 0 ? sixteen[lane] : 0.0F;
  return simde_mm512_loadu_ps(values);
}

#define GRAFT_EMULATE_AVX512
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define __m512 simde__m512
#define __m512i simde__m512i
#define _mm512_maskz_cvtph_ps halves_to_floats
#define _mm512_add_epi32 simde_mm512_add_epi32
#define _mm512_dpbusd_epi32 simde_mm512_dpbusd_epi32
#define _mm512_loadu_si512 simde_mm512_loadu_si512
#define _mm512_set1_epi32 simde_mm512_set1_epi32
#define _mm512_storeu_si512 simde_mm512_storeu_si512
#define _mm512_xor_si512 simde_mm512_xor_si512
#define _mm512_add_ps simde_mm512_add_ps
#define _mm512_fmadd_ps simde_mm512_fmadd_ps
#define _mm512_loadu_ps simde_mm512_loadu_ps
#define _mm512_maskz_max_ps simde_mm512_maskz_max_ps
#define _mm512_maskz_min_ps simde_mm512_maskz_min_ps
#define _mm512_mul_ps simde_mm512_mul_ps
#define _mm512_set1_ps simde_mm512_set1_ps
#define _mm512_storeu_ps simde_mm512_storeu_ps
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#include <cstdio>
#include <gemm/sweep.hpp>

namespace {

using namespace graft;

template <class T, gemm::InstructionSet Set>
std::string check() {
  return test::check_every_variant<T>(Set, [](const gemm::Options& options) {
    constexpr auto table =
        mlgo::compile<gemm::detail::builtin_text<Set, gemm::detail::Element<T>::data_type>>;
    return gemm::Engine<T>(table, options);
  });
}

}  // namespace

int main() {
  using enum gemm::InstructionSet;
  if (!is_supported(avx2)) {
    std::puts("skipped: the AVX-512 kernels finish their sums with AVX2, which this processor lacks");
    return 77;
  }
  const std::string failure =
      check<float, avx512>() + check<Half, avx512>() + check<std::uint8_t, avx512_vnni>();
  std::puts(failure.empty() ? "every AVX-512 variant matches the reference" : failure.c_str());
  return failure.empty() ? 0 : 1;
}
