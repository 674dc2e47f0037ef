#pragma once

#include <graft/gemm/detail/portable.hpp>

#if defined(__x86_64__)
#include <immintrin.h>

#define GRAFT_AVX2 [[gnu::target("avx2,fma,f16c")]]

namespace graft::gemm::detail {

struct Avx2 {
  template <class Kernel, class Job>
  GRAFT_AVX2 [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

template <>
struct Traits<InstructionSet::avx2, float> : Avx2 {
  static constexpr Index lanes = 8;
  static constexpr Format format{.lanes = lanes};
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
    return Traits<InstructionSet::portable, float>::total(
        {_mm256_castps256_ps128(x.value) + _mm256_extractf128_ps(x.value, 1)});
  }
  // Given a NaN, min and max return their second operand.
  GRAFT_AVX2 static void clamp(Vector& x, const Vector& low, const Vector& high) {
    x.value = _mm256_min_ps(high.value, _mm256_max_ps(low.value, x.value));
  }
};

template <>
struct Traits<InstructionSet::avx2, Half>
    : WidenedHalves<Traits<InstructionSet::avx2, Half>, Traits<InstructionSet::avx2, float>> {
  static constexpr Index lanes = 8;
  static constexpr Format format{.lanes = lanes, .converted_a_size = sizeof(float)};

  GRAFT_AVX2 static void read_a(A& out, Bytes from, Index, Recoding) {
    out.value = _mm256_cvtph_ps(_mm_set1_epi16(load_unaligned<std::int16_t>(from)));
  }
  GRAFT_AVX2 static void load_halves(Vector& out, const void* from) {
    out.value = _mm256_cvtph_ps(load_unaligned<__m128i>(from));
  }
  GRAFT_AVX2 static void store_halves(Half* to, const Vector& x) {
    store_unaligned(to, _mm256_cvtps_ph(x.value, _MM_FROUND_TO_NEAREST_INT));
  }
};

struct Avx2Finish : Avx2 {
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
template <>
struct Traits<InstructionSet::avx2, Byte> : Avx2 {
  static constexpr Index lanes = 8;
  static constexpr Format format{.lanes = lanes,
                                 .group = 2,
                                 .converted_a_size = 2,
                                 .converted_b_size = 2,
                                 .subtracts_a_zero_point = true};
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
struct Traits<InstructionSet::avx2, Byte>::ForBAhead : Traits<InstructionSet::avx2, Byte> {
  static constexpr Format format = [] {
    Format narrower = Traits::format;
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

}  // namespace graft::gemm::detail

#undef GRAFT_AVX2
#endif
