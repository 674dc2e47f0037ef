#pragma once

#include <graft/gemm/detail/interleave.hpp>
#include <graft/gemm/isa/avx2.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__x86_64__)

/// The one new instruction. Tests put a model of it in its place.
struct VexDot {
  GRAFT_AVX2 static void add(__m256i& sum, const __m256i& unsigned_bytes, const __m256i& signed_bytes) {
    __m256i next = sum;
    asm volatile("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}"
                 : "+x"(next)
                 : "x"(unsigned_bytes), "x"(signed_bytes));
    sum = next;
  }
};

/// Two registers act as one vector, which is how wide `GroupsOfFour` packs.
template <class Dot>
struct AvxVnniBytes : Avx2Code, GroupsOfFour {
  using Element = Byte;
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes,
                                 .group = 4,
                                 .converted_a_size = 1,
                                 .converted_b_size = 1,
                                 .main_tile_vectors = 6,
                                 .converts_a_in_kernel = false};
  static constexpr PlainTiles plain_tiles{{6, 16}, {1, 64}};
  using Finish = Avx2Finish;

  using A = Avx2Bytes::A;
  using Sum = Avx2Bytes::Sum[2];
  using B = Avx2Bytes::B[2];

  GRAFT_AVX2 static void clear(Sum& sum) { sum[0].value = sum[1].value = _mm256_setzero_si256(); }
  GRAFT_AVX2 static void load_a(A& out, Bytes from) { Avx2Bytes::load_a(out, from); }
  GRAFT_AVX2 static void load_b(B& out, Bytes from) {
    GRAFT_UNROLLED for (Index i = 0; i < 2; ++i) Avx2Bytes::load_b(out[i], from + 32 * i);
  }
  /// In whole registers, since a load cannot take its value from two smaller stores.
  GRAFT_AVX2 static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte flip) {
    SixteenBytes columns[4];
    interleave_four_rows(columns, from, row_stride, flip);
    GRAFT_UNROLLED for (Index i = 0; i < 4; i += 2) {
      _mm256_storeu_si256(
          reinterpret_cast<__m256i*>(to + 16 * i),
          _mm256_set_m128i(reinterpret_cast<__m128i>(columns[i + 1]), reinterpret_cast<__m128i>(columns[i])));
    }
  }
  GRAFT_AVX2 static void multiply_add(Sum& sum, const B& b, const A& a) {
    GRAFT_UNROLLED for (int i = 0; i < 2; ++i) Dot::add(sum[i].value, a.value, b[i].value);
  }
  GRAFT_AVX2 static void store_sums(void* to, Sum& sum, int, bool adds) {
    GRAFT_UNROLLED for (Index i = 0; i < 2; ++i)
        Avx2Bytes::store_sums(static_cast<std::byte*>(to) + 32 * i, sum[i], 0, adds);
  }
};

template <class Dot>
struct AvxVnniDots : Avx2Dots {
  template <int Bits>
  GRAFT_AVX2 static void add_dots(Ints& sum, const Ints& weights, const Ints& four) {
    auto total = reinterpret_cast<__m256i>(sum);
    Dot::add(total, reinterpret_cast<__m256i>(weights), reinterpret_cast<__m256i>(four));
    sum = reinterpret_cast<Ints>(total);
  }
};

#else
struct VexDot;
template <class Dot>
struct AvxVnniBytes;
template <class Dot>
struct AvxVnniDots;
#endif

}  // namespace detail

namespace isa {

/// Dot products of four bytes in AVX2's registers.
struct AvxVnni {
  static constexpr std::string_view name = "avx-vnni";
  static constexpr bool compiles_here = detail::is_x86;
  static bool is_available() { return detail::x86().avx_vnni; }
  static constexpr bool yields_to_tuned = true;
  using Base = Avx2;
  using Kernels = TypeList<detail::AvxVnniBytes<detail::VexDot>>;
  using Floats = Base::Floats;
  using Integers = Base::Integers;
  using Dots = detail::AvxVnniDots<detail::VexDot>;
};

}  // namespace isa
}  // namespace graft::gemm
