#pragma once

#include <graft/gemm/detail/avx2.hpp>
#include <graft/gemm/detail/interleave.hpp>

#if defined(__x86_64__)

// A test on a processor without AVX-512 defines GRAFT_EMULATE_AVX512 and supplies the intrinsics itself.
#if defined(GRAFT_EMULATE_AVX512)
#define GRAFT_AVX512
#define GRAFT_VNNI
#else
#define GRAFT_AVX512 [[gnu::target("avx512f")]]
#define GRAFT_VNNI [[gnu::target("avx512f,avx512vnni")]]
#endif

namespace graft::gemm::detail {

template <>
struct Traits<InstructionSet::avx512, float> {
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes, .main_tile_vectors = 24};
  struct Vector {
    __m512 value;
  };
  using Sum = Vector;
  using A = Vector;
  using B = Vector;
  /// The unmasked forms of some intrinsics make g++ 12 warn falsely.
  static constexpr unsigned short all_lanes = 0xffff;

  GRAFT_AVX512 static void clear(Sum& sum) { fill(sum, 0); }
  GRAFT_AVX512 static void load_a(A& out, Bytes from) { fill(out, load_unaligned<float>(from)); }
  GRAFT_AVX512 static void load_b(B& out, Bytes from) { load(out, from); }
  GRAFT_AVX512 static void multiply_add(Sum& sum, const B& b, const A& a) {
    sum.value = _mm512_fmadd_ps(b.value, a.value, sum.value);
  }

  GRAFT_AVX512 static void fill(Vector& out, float x) { out.value = _mm512_set1_ps(x); }
  GRAFT_AVX512 static void load(Vector& out, const void* from) { out.value = _mm512_loadu_ps(from); }
  GRAFT_AVX512 static void store(void* to, const Vector& x) { _mm512_storeu_ps(to, x.value); }
  GRAFT_AVX512 static void add(Vector& sum, const Vector& x) {
    sum.value = _mm512_add_ps(sum.value, x.value);
  }
  GRAFT_AVX512 static void scale(Vector& x, float factor) {
    x.value = _mm512_mul_ps(x.value, _mm512_set1_ps(factor));
  }
  GRAFT_AVX512 static float total(const Vector& x) {
    Generic<float, 4> quarters[4];
    store(quarters, x);
    return Traits<InstructionSet::portable, float>::total(
        {(quarters[0] + quarters[2]) + (quarters[1] + quarters[3])});
  }
  // Given a NaN, min and max return their second operand.
  GRAFT_AVX512 static void clamp(Vector& x, const Vector& low, const Vector& high) {
    x.value = _mm512_maskz_min_ps(all_lanes, high.value, _mm512_maskz_max_ps(all_lanes, low.value, x.value));
  }

  template <class Kernel, class Job>
  GRAFT_AVX512 [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

template <>
struct Traits<InstructionSet::avx512, Half>
    : WidenedHalves<Traits<InstructionSet::avx512, Half>, Traits<InstructionSet::avx512, float>> {
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes, .converted_a_size = sizeof(float), .main_tile_vectors = 24};
  using Finish = Traits<InstructionSet::avx2, Half>;

  GRAFT_AVX512 static void read_a(A& out, Bytes from, Index, Recoding) {
    out.value = _mm512_maskz_cvtph_ps(all_lanes, _mm256_set1_epi16(load_unaligned<std::int16_t>(from)));
  }
  GRAFT_AVX512 static void load_halves(Vector& out, const void* from) {
    out.value = _mm512_maskz_cvtph_ps(all_lanes, _mm256_loadu_si256(static_cast<const __m256i*>(from)));
  }
};

template <>
struct Traits<InstructionSet::avx512_vnni, Byte> : GroupsOfFour {
  static constexpr Index lanes = 16;
  static constexpr Format format{
      .lanes = lanes, .group = 4, .converted_a_size = 1, .converted_b_size = 1, .main_tile_vectors = 24};
  using Finish = Avx2Finish;
  struct Vector {
    __m512i value;
  };
  using Sum = Vector;
  using A = Vector;
  using B = Vector;

  GRAFT_VNNI static void clear(Sum& sum) { sum.value = _mm512_set1_epi32(0); }
  GRAFT_VNNI static void load_a(A& out, Bytes from) {
    out.value = _mm512_set1_epi32(load_unaligned<int>(from));
  }
  GRAFT_VNNI static void load_b(B& out, Bytes from) { out.value = _mm512_loadu_si512(from); }
  GRAFT_VNNI static void read_a(A& out, Bytes from, Index, Recoding recoding) {
    load_a(out, from);
    out.value = _mm512_xor_si512(out.value, _mm512_set1_epi32(static_cast<int>(recoding.flip * 0x01010101U)));
  }
  GRAFT_VNNI static void multiply_add(Sum& sum, const B& b, const A& a) {
#if defined(GRAFT_EMULATE_AVX512)
    sum.value = _mm512_dpbusd_epi32(sum.value, a.value, b.value);
#else
    __m512i next = sum.value;  // with the intrinsic, g++ copies each sum to another register and back
    asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(next) : "v"(a.value), "v"(b.value));
    sum.value = next;
#endif
  }
  GRAFT_VNNI static void store_sums(void* to, Sum& sum, int, bool adds) {
    _mm512_storeu_si512(to, adds ? _mm512_add_epi32(sum.value, _mm512_loadu_si512(to)) : sum.value);
  }

  template <class Kernel, class Job>
  GRAFT_VNNI [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

}  // namespace graft::gemm::detail

#undef GRAFT_AVX512
#undef GRAFT_VNNI
#endif
