#pragma once

#include <graft/gemm/detail/avx2_tables.hpp>
#include <graft/gemm/detail/targets.hpp>
#include <graft/gemm/isa/portable.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__x86_64__)

struct Avx2Code {
  template <class Kernel, class Job>
  GRAFT_AVX2 [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

struct Avx2Floats : Avx2Code {
  using Element = float;
  static constexpr Index lanes = 8;
  static constexpr Format format{.lanes = lanes};
  static constexpr auto& table = avx2_f32_table;
  struct Vector {
    __m256 value;
  };
  using Sum = Vector;
  using A = Vector;
  using B = Vector;

  GRAFT_AVX2 static void clear(Sum& sum) { fill(sum, 0); }
  GRAFT_AVX2 static void load_a(A& out, Bytes from) { fill(out, load_unaligned<float>(from)); }
  GRAFT_AVX2 static void load_b(B& out, Bytes from) { load(out, from); }
  GRAFT_AVX2 static void multiply_add(Sum& sum, const B& b, const A& a) {
    sum.value = _mm256_fmadd_ps(b.value, a.value, sum.value);
  }

  GRAFT_AVX2 static void fill(Vector& out, float x) { out.value = _mm256_set1_ps(x); }
  GRAFT_AVX2 static void load(Vector& out, const void* from) {
    out.value = _mm256_loadu_ps(static_cast<const float*>(from));
  }
  GRAFT_AVX2 static void store(void* to, const Vector& x) {
    _mm256_storeu_ps(static_cast<float*>(to), x.value);
  }
  GRAFT_AVX2 static void add(Vector& sum, const Vector& x) { sum.value = _mm256_add_ps(sum.value, x.value); }
  GRAFT_AVX2 static void scale(Vector& x, float factor) {
    x.value = _mm256_mul_ps(x.value, _mm256_set1_ps(factor));
  }
  GRAFT_AVX2 static float total(const Vector& x) {
    return PortableFloats::total({_mm256_castps256_ps128(x.value) + _mm256_extractf128_ps(x.value, 1)});
  }
  // Given a NaN, min and max return their second operand.
  GRAFT_AVX2 static void clamp(Vector& x, const Vector& low, const Vector& high) {
    x.value = _mm256_min_ps(high.value, _mm256_max_ps(low.value, x.value));
  }

  GRAFT_AVX2 static void fill_half(A& out, Bytes from) {
    out.value = _mm256_cvtph_ps(_mm_set1_epi16(load_unaligned<std::int16_t>(from)));
  }
  GRAFT_AVX2 static void load_halves(Vector& out, const void* from) {
    out.value = _mm256_cvtph_ps(load_unaligned<__m128i>(from));
  }
  GRAFT_AVX2 static void store_halves(Half* to, const Vector& x) {
    store_unaligned(to, _mm256_cvtps_ph(x.value, _MM_FROUND_TO_NEAREST_INT));
  }
  GRAFT_AVX2 static void load_bfloats(Vector& out, const void* from) {
    out.value =
        _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(load_unaligned<__m128i>(from)), 16));
  }

  GRAFT_AVX2 static void raise(Vector& x, const Vector& low) { x.value = _mm256_max_ps(low.value, x.value); }
  GRAFT_AVX2 static void lower(Vector& x, const Vector& high) {
    x.value = _mm256_min_ps(high.value, x.value);
  }
  GRAFT_AVX2 static void take_root(Vector& x) { x.value = _mm256_sqrt_ps(x.value); }
  GRAFT_AVX2 static void load_some(Vector& out, const float* from, Index count) {
    const __m256i mask = first_lanes(count);
    out.value = _mm256_blendv_ps(out.value, _mm256_maskload_ps(from, mask), _mm256_castsi256_ps(mask));
  }
  GRAFT_AVX2 static void store_some(float* to, const Vector& x, Index count) {
    _mm256_maskstore_ps(to, first_lanes(count), x.value);
  }

 private:
  GRAFT_AVX2 static __m256i first_lanes(Index count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
};

struct Avx2Halves : Widened<Avx2Floats, Half> {
  static constexpr auto& table = avx2_f16_table;
};

struct Avx2BFloats : Widened<Avx2Floats, BFloat16> {
  static constexpr PlainTiles plain_tiles{{6, 16}, {1, 64}};
};

struct Avx2Finish : Avx2Code {
  static constexpr Index lanes = 8;
  using Ints = Generic<std::int32_t, 8>;
  using Words = Generic<std::uint32_t, 8>;

  GRAFT_AVX2 static void fill(Ints& out, std::int32_t x) {
    out = reinterpret_cast<Ints>(_mm256_set1_epi32(x));
  }
  GRAFT_AVX2 static void multiply_high(Ints& x, const Ints& mantissa) {
    const __m256i half = _mm256_set1_epi64x(1 << 30);
    const __m256i even = _mm256_mul_epi32(raw(x), raw(mantissa)) + half;
    const __m256i odd =
        _mm256_mul_epi32(_mm256_srli_epi64(raw(x), 32), _mm256_srli_epi64(raw(mantissa), 32)) + half;
    x = reinterpret_cast<Ints>(
        _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_slli_epi64(odd, 1), 0xaa));
  }
  /// The upper half of each product plus its addend.
  GRAFT_AVX2 static void multiply_add_high(Ints& x, const Ints& mantissa,
                                           const Generic<std::uint64_t, 4>& to_even,
                                           const Generic<std::uint64_t, 4>& to_odd) {
    const __m256i even = _mm256_mul_epi32(raw(x), raw(mantissa)) + reinterpret_cast<__m256i>(to_even);
    const __m256i odd =
        _mm256_mul_epi32(_mm256_srli_epi64(raw(x), 32), _mm256_srli_epi64(raw(mantissa), 32)) +
        reinterpret_cast<__m256i>(to_odd);
    x = reinterpret_cast<Ints>(_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa));
  }
  GRAFT_AVX2 static void shift_right(Ints& x, const Ints& count, const Ints& half) {
    const __m256i magnitude =
        _mm256_srlv_epi32(_mm256_add_epi32(_mm256_abs_epi32(raw(x)), raw(half)), raw(count));
    x = reinterpret_cast<Ints>(_mm256_sign_epi32(magnitude, raw(x)));
  }
  GRAFT_AVX2 static void clamp(Ints& x, const Ints& low, const Ints& high) {
    x = reinterpret_cast<Ints>(_mm256_min_epi32(_mm256_max_epi32(raw(x), raw(low)), raw(high)));
  }
  GRAFT_AVX2 static void store_low_bytes(Byte* to, const Ints& x) {
    const __m256i halves = _mm256_shuffle_epi8(raw(x), _mm256_set1_epi32(0x0c080400));
    _mm_storeu_si64(to,
                    _mm_unpacklo_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
  }

 private:
  GRAFT_AVX2 static __m256i raw(const Ints& x) { return reinterpret_cast<__m256i>(x); }
};

/// Multiplies in 16 bits, since vpmaddubsw saturates.
struct Avx2Bytes : Avx2Code {
  using Element = Byte;
  static constexpr Index lanes = 8;
  static constexpr Format format{.lanes = lanes,
                                 .group = 2,
                                 .converted_a_size = 2,
                                 .converted_b_size = 2,
                                 .subtracts_a_zero_point = true};
  static constexpr auto& table = avx2_qasymm8_table;
  using Finish = Avx2Finish;
  struct ForBAhead;
  struct Vector {
    __m256i value;
  };
  using Sum = Vector;
  using A = Vector;
  using B = Vector;

  GRAFT_AVX2 static void clear(Sum& sum) { sum.value = _mm256_setzero_si256(); }
  /// On Zen the integer broadcast takes up a vector pipe, and this one does not.
  GRAFT_AVX2 static void load_a(A& out, Bytes from) {
    __m256i pair;
    asm volatile("vbroadcastss {%1, %0|%0, %1}"
                 : "=x"(pair)
                 : "m"(*reinterpret_cast<const Unaligned<float>*>(from)));
    out.value = pair;
  }
  GRAFT_AVX2 static void load_b(B& out, Bytes from) {
    out.value = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  }
  GRAFT_AVX2 static void multiply_add(Sum& sum, const B& b, const A& a) {
    __m256i next = sum.value, products;  // with intrinsics, compilers put the additions off and spill
    asm volatile("vpmaddwd {%3, %2, %1|%1, %2, %3}\n\tvpaddd {%1, %0, %0|%0, %0, %1}"
                 : "+x"(next), "=x"(products)
                 : "x"(b.value), "x"(a.value));
    sum.value = next;
  }
  GRAFT_AVX2 static void store_sums(void* to, Sum& sum, int, bool adds) {
    auto* sums = static_cast<__m256i*>(to);
    _mm256_storeu_si256(sums, adds ? _mm256_add_epi32(sum.value, _mm256_loadu_si256(sums)) : sum.value);
  }

  GRAFT_AVX2 static void read_a(A& out, Bytes from, Index, Recoding recoding) {
    widen_a(out, _mm_set1_epi16(load_unaligned<std::int16_t>(from)), recoding);
  }
  GRAFT_AVX2 static void pack_a(std::byte* to, Bytes from, Recoding recoding) {
    A steps;
    widen_a(steps, load_unaligned<__m128i>(from), recoding);
    store_sums(to, steps, 0, false);
  }
  GRAFT_AVX2 static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte flip) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm256_cvtepi8_epi16(pairs_of(from, row_stride, flip)));
  }

 private:
  GRAFT_AVX2 static __m128i pairs_of(Bytes from, Index row_stride, Byte flip) {
    return _mm_unpacklo_epi8(_mm_loadu_si64(from), _mm_loadu_si64(from + row_stride)) ^
           _mm_set1_epi8(static_cast<char>(flip));
  }
  GRAFT_AVX2 static void widen_a(A& out, __m128i bytes, Recoding recoding) {
    const __m256i wide = _mm256_cvtepu8_epi16(bytes ^ _mm_set1_epi8(static_cast<char>(recoding.flip)));
    out.value = _mm256_sub_epi16(wide, _mm256_set1_epi16(recoding.zero_point));
  }
};

/// Weights stay in bytes. Widening them costs a little time, but a product of few rows waits for memory.
struct Avx2Bytes::ForBAhead : Avx2Bytes {
  static constexpr Format format = [] {
    Format narrower = Avx2Bytes::format;
    narrower.converted_b_size = 1;
    return narrower;
  }();

  GRAFT_AVX2 static void load_b(B& out, Bytes from) {
    out.value = _mm256_cvtepi8_epi16(load_unaligned<__m128i>(from));
  }
  GRAFT_AVX2 static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte flip) {
    store_unaligned(to, pairs_of(from, row_stride, flip));
  }
};

struct Avx2Dots : Avx2Floats {
  using Ints = Generic<std::int32_t, 8>;
  static constexpr int most_rows = 4, vectors = 2;

  GRAFT_AVX2 static void load_four(Ints& out, Bytes from) {
    Avx2Bytes::A four;
    Avx2Bytes::load_a(four, from);
    out = reinterpret_cast<Ints>(four.value);
  }
  /// vpmaddubsw saturates on whole bytes, but not on their halves.
  template <int Bits>
  GRAFT_AVX2 static void add_dots(Ints& sum, const Ints& weights, const Ints& four) {
    if constexpr (Bits == 4) {
      add_scaled(sum, weights, four, 1);
    } else {
      add_scaled(sum, weights & 0x0f0f0f0f, four, 1);
      add_scaled(sum, weights >> 4 & 0x0f0f0f0f, four, 16);
    }
  }

 private:
  GRAFT_AVX2 static void add_scaled(Ints& sum, const Ints& weights, const Ints& four, short factor) {
    Avx2Bytes::Sum total{reinterpret_cast<__m256i>(sum)};
    Avx2Bytes::multiply_add(
        total, {_mm256_maddubs_epi16(reinterpret_cast<__m256i>(weights), reinterpret_cast<__m256i>(four))},
        {_mm256_set1_epi16(factor)});
    sum = reinterpret_cast<Ints>(total.value);
  }
};

#else
struct Avx2Floats;
struct Avx2Halves;
struct Avx2BFloats;
struct Avx2Finish;
struct Avx2Bytes;
struct Avx2Dots;
#endif

}  // namespace detail

namespace isa {

/// AVX2, with FMA and F16C.
struct Avx2 {
  static constexpr std::string_view name = "avx2";
  static constexpr bool compiles_here = detail::is_x86;
  static bool is_available() { return detail::x86().avx2; }
  using Base = Portable;
  using Kernels = TypeList<detail::Avx2Floats, detail::Avx2Halves, detail::Avx2BFloats, detail::Avx2Bytes>;
  using Floats = detail::Avx2Floats;
  using Integers = detail::Avx2Finish;
  using Dots = detail::Avx2Dots;
};

}  // namespace isa
}  // namespace graft::gemm
