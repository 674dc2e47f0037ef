#pragma once

#include <graft/gemm/detail/interleave.hpp>
#include <graft/gemm/isa/avx512.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__x86_64__)

struct Avx512Finish : Avx512Code {
  static constexpr Index lanes = 16;
  using Ints = Generic<std::int32_t, 16>;
  using Words = Generic<std::uint32_t, 16>;
  using Pairs = Generic<std::uint64_t, 8>;

  GRAFT_AVX512 static void fill(Ints& out, std::int32_t x) { out = Ints{} + x; }
  GRAFT_AVX512 static void multiply_high(Ints& x, const Ints& mantissa) {
    Pairs even, odd;
    multiply(even, odd, x, mantissa);
    constexpr std::uint64_t half = 1 << 30, low_lane = 0xffffffff;
    x = reinterpret_cast<Ints>(((even + half) >> 31 & low_lane) | ((odd + half) << 1 & ~low_lane));
  }
  /// The upper half of each product plus its addend.
  GRAFT_AVX512 static void multiply_add_high(Ints& x, const Ints& mantissa, const Pairs& to_even,
                                             const Pairs& to_odd) {
    Pairs even, odd;
    multiply(even, odd, x, mantissa);
    x = __builtin_shufflevector(reinterpret_cast<Ints>(even + to_even), reinterpret_cast<Ints>(odd + to_odd),
                                1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11, 27, 13, 29, 15, 31);
  }
  GRAFT_AVX512 static void shift_right(Ints& x, const Ints& count, const Ints& half) {
    const Ints sign = x >> 31;
    const Words raised = reinterpret_cast<Words>(x < 0 ? -x : x) + reinterpret_cast<Words>(half);
    x = (reinterpret_cast<Ints>(raised >> reinterpret_cast<Words>(count)) ^ sign) - sign;
  }
  GRAFT_AVX512 static void clamp(Ints& x, const Ints& low, const Ints& high) {
    const Ints value = x, least = low, most = high;
    const Ints raised = value < least ? least : value;
    x = raised > most ? most : raised;
  }
  GRAFT_AVX512 static void store_low_bytes(Byte* to, const Ints& x) {
    store_unaligned(to, _mm512_maskz_cvtepi32_epi8(all_lanes, reinterpret_cast<__m512i>(x)));
  }

 private:
  GRAFT_AVX512 static void multiply(Pairs& even, Pairs& odd, const Ints& x, const Ints& y) {
    constexpr unsigned char all_pairs = 0xff;
    const auto left = reinterpret_cast<Pairs>(x), right = reinterpret_cast<Pairs>(y);
    even = reinterpret_cast<Pairs>(
        _mm512_maskz_mul_epi32(all_pairs, reinterpret_cast<__m512i>(left), reinterpret_cast<__m512i>(right)));
    odd = reinterpret_cast<Pairs>(_mm512_maskz_mul_epi32(all_pairs, reinterpret_cast<__m512i>(left >> 32),
                                                         reinterpret_cast<__m512i>(right >> 32)));
  }
};

struct Avx512Bytes : Avx512Code, GroupsOfFour {
  using Element = Byte;
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes,
                                 .group = 4,
                                 .converted_a_size = 1,
                                 .converted_b_size = 1,
                                 .main_tile_vectors = 24,
                                 .converts_a_in_kernel = false};
  static constexpr auto& table = avx512_qasymm8_table;
  /// Stored tables may name these.
  static constexpr Tile further_tiles[]{{6, 64}, {1, 128}};
  using Finish = Avx512Finish;
  struct Vector {
    __m512i value;
  };
  using Sum = Vector;
  using A = Vector;
  using B = Vector;

  GRAFT_AVX512 static void clear(Sum& sum) { sum.value = _mm512_set1_epi32(0); }
  GRAFT_AVX512 static void load_a(A& out, Bytes from) {
    out.value = _mm512_set1_epi32(load_unaligned<int>(from));
  }
  GRAFT_AVX512 static void load_b(B& out, Bytes from) { out.value = _mm512_loadu_si512(from); }
#if !defined(GRAFT_EMULATE_AVX512)
  /// The rows go into the quarters of a register. Then each quarter takes a word from each, and turns those.
  GRAFT_AVX512 static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte flip) {
    using Words = Generic<std::uint32_t, 16>;
    constexpr Words across{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    constexpr std::uint32_t a = 0x0c080400, b = 0x0d090501, c = 0x0e0a0602, d = 0x0f0b0703;
    constexpr Words turn{a, b, c, d, a, b, c, d, a, b, c, d, a, b, c, d};
    __m512i rows = _mm512_maskz_broadcast_i32x4(all_lanes, load_unaligned<__m128i>(from));
    GRAFT_UNROLLED for (int i = 1; i < 4; ++i) {
      rows = _mm512_mask_broadcast_i32x4(rows, static_cast<__mmask16>(0xf << 4 * i),
                                         load_unaligned<__m128i>(from + i * row_stride));
    }
    rows = _mm512_maskz_permutexvar_epi32(all_lanes, reinterpret_cast<__m512i>(across), rows);
    asm("vpshufb {%1, %0, %0|%0, %0, %1}" : "+v"(rows) : "v"(turn));  // every processor with VNNI has it
    _mm512_storeu_si512(to, rows ^ _mm512_set1_epi32(static_cast<int>(flip * 0x01010101U)));
  }
#endif
  GRAFT_AVX512 static void multiply_add(Sum& sum, const B& b, const A& a) {
#if defined(GRAFT_EMULATE_AVX512)
    sum.value = _mm512_dpbusd_epi32(sum.value, a.value, b.value);
#else
    __m512i next = sum.value;  // with the intrinsic, g++ copies each sum to another register and back
    asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(next) : "v"(a.value), "v"(b.value));
    sum.value = next;
#endif
  }
  GRAFT_AVX512 static void store_sums(void* to, Sum& sum, int, bool adds) {
    _mm512_storeu_si512(to, adds ? _mm512_add_epi32(sum.value, _mm512_loadu_si512(to)) : sum.value);
  }
};

struct Avx512Dots : Avx512Floats {
  using Ints = Generic<std::int32_t, 16>;
  static constexpr int most_rows = 6, vectors = 4;

  GRAFT_AVX512 static void load_four(Ints& out, Bytes from) {
    out = Ints{} + load_unaligned<std::int32_t>(from);
  }
  template <int Bits>
  GRAFT_AVX512 static void add_dots(Ints& sum, const Ints& weights, const Ints& four) {
    Avx512Bytes::Sum total{reinterpret_cast<__m512i>(sum)};
    Avx512Bytes::multiply_add(total, {reinterpret_cast<__m512i>(four)}, {reinterpret_cast<__m512i>(weights)});
    sum = reinterpret_cast<Ints>(total.value);
  }
};

#else
struct Avx512Finish;
struct Avx512Bytes;
struct Avx512Dots;
#endif

}  // namespace detail

namespace isa {

/// Dot products of four bytes in AVX-512's registers.
struct Avx512Vnni {
  static constexpr std::string_view name = "avx512-vnni";
  static constexpr bool compiles_here = detail::is_x86;
  static bool is_available() { return detail::x86().avx512_vnni; }
  using Base = Avx512;
  using Kernels = TypeList<detail::Avx512Bytes>;
  using Floats = Base::Floats;
  using Integers = detail::Avx512Finish;
  using Dots = detail::Avx512Dots;
};

}  // namespace isa
}  // namespace graft::gemm
