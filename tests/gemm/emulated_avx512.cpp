// Runs the AVX-512 traits and kernels on any x86-64 processor, with SIMDe's portable intrinsics in place of
// the compiler's. It checks their logic, not the instructions that a compiler would emit.

#include <immintrin.h>
#include <simde/x86/avx512/add.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/mul.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/storeu.h>

#define GRAFT_EMULATE_AVX512
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define __m512 simde__m512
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

int main() {
  using namespace graft;
  constexpr auto avx512 = gemm::InstructionSet::avx512;
  const std::string failure = test::check_every_variant(avx512, [](const gemm::Options& options) {
    return gemm::Engine<float>(mlgo::compile<gemm::detail::builtin_text<avx512>>, options);
  });
  std::puts(failure.empty() ? "every AVX-512 variant matches the reference" : failure.c_str());
  return failure.empty() ? 0 : 1;
}
