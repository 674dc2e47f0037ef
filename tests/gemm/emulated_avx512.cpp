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

#include <cstring>
#include <graft/core/half.hpp>

// SIMDe lacks these. A mask is always of the first lanes, and for a conversion of all.

template <class To, class From, class Result, int Count = 16>
static Result each_lane(const auto& vector) {
  From from[Count];
  std::memcpy(static_cast<void*>(from), &vector, sizeof from);
  To to[Count];
  for (int lane = 0; lane < Count; ++lane) to[lane] = static_cast<To>(from[lane]);
  Result result;
  std::memcpy(&result, to, sizeof result);
  return result;
}

static simde__m512i wide_products(const simde__m512i& left, const simde__m512i& right) {
  simde__m512i products;
  for (int i = 0; i < 8; ++i)
    products[i] = std::int64_t{static_cast<std::int32_t>(left[i])} * static_cast<std::int32_t>(right[i]);
  return products;
}

static simde__m512 masked_load(simde__m512 others, unsigned mask, const float* from) {
  for (int lane = 0; (mask >> lane & 1) != 0; ++lane) others[lane] = from[lane];
  return others;
}

static void masked_store(float* to, unsigned mask, const simde__m512& values) {
  for (int lane = 0; (mask >> lane & 1) != 0; ++lane) to[lane] = values[lane];
}

static simde__m512 add_pair_products(simde__m512 sums, const simde__m512i& left, const simde__m512i& right) {
  graft::BFloat16 a[32], b[32];
  std::memcpy(static_cast<void*>(a), &left, sizeof a);
  std::memcpy(static_cast<void*>(b), &right, sizeof b);
  for (int i = 0; i < 32; ++i) sums[i / 2] += a[i] * b[i];
  return sums;
}

#define GRAFT_EMULATE_AVX512
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define __m512 simde__m512
#define __m512i simde__m512i
#undef _mm512_maskz_cvtps_ph
#undef _mm512_dpbf16_ps
#define _mm512_maskz_cvtph_ps(mask, x) each_lane<float, graft::Half, simde__m512>(x)
#define _mm512_maskz_cvtps_ph(mask, x, rounding) each_lane<graft::Half, float, __m256i>(x)
#define _mm512_maskz_cvtepu16_epi32(mask, x) each_lane<std::uint32_t, std::uint16_t, simde__m512i>(x)
#define _mm512_maskz_cvtepi32_epi8(mask, x) each_lane<std::uint8_t, std::uint32_t, __m128i>(x)
#define _mm512_maskz_mul_epi32(mask, x, y) (static_cast<void>(mask), wide_products(x, y))
#define _mm512_mask_loadu_ps masked_load
#define _mm512_mask_storeu_ps masked_store
#define _mm512_dpbf16_ps add_pair_products
#define _mm512_add_epi32 simde_mm512_add_epi32
#define _mm512_dpbusd_epi32 simde_mm512_dpbusd_epi32
#define _mm512_loadu_si512 simde_mm512_loadu_si512
#define _mm512_set1_epi32 simde_mm512_set1_epi32
#define _mm512_storeu_si512 simde_mm512_storeu_si512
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
  constexpr auto table = mlgo::compile<gemm::detail::builtin_text<gemm::detail::SetAt<Set>, T>>;
  return test::check_every_variant<T>(
      {Set}, [&](const gemm::Options& options) { return gemm::Engine<T>(table, options); });
}

}  // namespace

int main() {
  using enum gemm::InstructionSet;
  if (!is_supported(avx2)) {
    std::puts("skipped: this program needs AVX2");
    return 77;
  }
  const std::string failure = check<float, avx512>() + check<Half, avx512>() +
                              check<std::uint8_t, avx512_vnni>() + check<BFloat16, avx512_bf16>();
  std::puts(failure.empty() ? "every AVX-512 variant matches the reference" : failure.c_str());
  return failure.empty() ? 0 : 1;
}
