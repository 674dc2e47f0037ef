#pragma once

#include <graft/gemm/isa/avx512_vnni.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__x86_64__)

struct Avx512BFloatPairs : Avx512Code {
  using Element = BFloat16;
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes, .group = 2, .converted_b_size = 2, .main_tile_vectors = 24};
  static constexpr auto& table = avx512_bf16_table;
  using Finish = Avx512Floats;

  using Sum = Avx512Floats::Vector;
  using A = Avx512Bytes::Vector;
  using B = Avx512Bytes::Vector;

  GRAFT_AVX512 static void clear(Sum& sum) { Finish::clear(sum); }
  GRAFT_AVX512 static void load_a(A& out, Bytes from) { Avx512Bytes::load_a(out, from); }
  GRAFT_AVX512 static void load_b(B& out, Bytes from) { Avx512Bytes::load_b(out, from); }
  GRAFT_AVX512 static void multiply_add(Sum& sum, const B& b, const A& a) {
#if defined(GRAFT_EMULATE_AVX512)
    sum.value = _mm512_dpbf16_ps(sum.value, a.value, b.value);
#else
    __m512 next = sum.value;
    asm("vdpbf16ps {%2, %1, %0|%0, %1, %2}" : "+v"(next) : "v"(a.value), "v"(b.value));
    sum.value = next;
#endif
  }
  GRAFT_AVX512 static void store_sums(void* to, Sum& sum, int, bool adds) {
    Avx512Shorts<BFloat16>::store_sums(to, sum, 0, adds);
  }
  GRAFT_AVX512 static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte) {
    const __m512i even =
        _mm512_maskz_cvtepu16_epi32(all_lanes, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
    Finish::Vector odd;
    Finish::load_bfloats(odd, from + row_stride);
    _mm512_storeu_si512(to, even | reinterpret_cast<__m512i>(odd.value));
  }
};

#else
struct Avx512BFloatPairs;
#endif

}  // namespace detail

namespace isa {

/// Dot products of two bf16 in AVX-512's registers.
struct Avx512Bf16 {
  static constexpr std::string_view name = "avx512-bf16";
  static constexpr bool compiles_here = detail::is_x86;
  static bool is_available() { return detail::x86().avx512_bf16; }
  using Base = Avx512Vnni;
  using Kernels = TypeList<detail::Avx512BFloatPairs>;
  using Floats = Base::Floats;
  using Integers = Base::Integers;
  using Dots = void;
};

}  // namespace isa
}  // namespace graft::gemm
