#pragma once

#include <graft/gemm/detail/avx512_tables.hpp>
#include <graft/gemm/isa/avx2.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__x86_64__)

struct Avx512Code {
  /// The unmasked forms of some intrinsics make g++ 12 warn falsely.
  static constexpr unsigned short all_lanes = 0xffff;

  template <class Kernel, class Job>
  GRAFT_AVX512 [[gnu::flatten]] static void run(const Job& job) {
    Kernel::compute(job);
  }
};

struct Avx512Floats : Avx512Code {
  using Element = float;
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes, .main_tile_vectors = 24, .masks_last_vector = true};
  static constexpr auto& table = avx512_f32_table;
  /// Stored tables may name these.
  static constexpr Tile further_tiles[]{{6, 64}, {1, 128}};
  struct Vector {
    __m512 value;
  };
  using Sum = Vector;
  using A = Vector;
  using B = Vector;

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
    return PortableFloats::total({(quarters[0] + quarters[2]) + (quarters[1] + quarters[3])});
  }
  // Given a NaN, min and max return their second operand.
  GRAFT_AVX512 static void clamp(Vector& x, const Vector& low, const Vector& high) {
    x.value = _mm512_maskz_min_ps(all_lanes, high.value, _mm512_maskz_max_ps(all_lanes, low.value, x.value));
  }

  GRAFT_AVX512 static void fill_half(A& out, Bytes from) {
    out.value = _mm512_maskz_cvtph_ps(all_lanes, _mm256_set1_epi16(load_unaligned<std::int16_t>(from)));
  }
  GRAFT_AVX512 static void load_halves(Vector& out, const void* from) {
    out.value = _mm512_maskz_cvtph_ps(all_lanes, _mm256_loadu_si256(static_cast<const __m256i*>(from)));
  }
  GRAFT_AVX512 static void store_halves(Half* to, const Vector& x) {
    store_unaligned(to, _mm512_maskz_cvtps_ph(all_lanes, x.value, _MM_FROUND_TO_NEAREST_INT));
  }
  GRAFT_AVX512 static void load_bfloats(Vector& out, const void* from) {
    const __m512i bits =
        _mm512_maskz_cvtepu16_epi32(all_lanes, _mm256_loadu_si256(static_cast<const __m256i*>(from)));
    out.value = reinterpret_cast<__m512>(reinterpret_cast<Generic<std::uint32_t, 16>>(bits) << 16);
  }
  /// Each lane's lowest four bits, less 8.
  GRAFT_AVX512 static void convert_nibbles(Vector& out, const Generic<std::uint32_t, 16>& words) {
    constexpr Generic<float, 16> values{-8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7};
    out.value = _mm512_maskz_permutexvar_ps(all_lanes, reinterpret_cast<__m512i>(words), values);
  }

  GRAFT_AVX512 static void raise(Vector& x, const Vector& low) {
    x.value = _mm512_maskz_max_ps(all_lanes, low.value, x.value);
  }
  GRAFT_AVX512 static void lower(Vector& x, const Vector& high) {
    x.value = _mm512_maskz_min_ps(all_lanes, high.value, x.value);
  }
  GRAFT_AVX512 static void take_root(Vector& x) { x.value = _mm512_maskz_sqrt_ps(all_lanes, x.value); }
  GRAFT_AVX512 static void load_some(Vector& out, const float* from, Index count) {
    out.value = _mm512_mask_loadu_ps(out.value, first_lanes(count), from);
  }
  GRAFT_AVX512 static void store_some(float* to, const Vector& x, Index count) {
    _mm512_mask_storeu_ps(to, first_lanes(count), x.value);
  }

 private:
  static unsigned short first_lanes(Index count) { return static_cast<unsigned short>((1U << count) - 1); }
};

template <class T>
struct Avx512Shorts : Widened<Avx512Floats, T> {
  static constexpr PlainTiles plain_tiles{{6, 64}, {1, 128}};
};

#else
struct Avx512Floats;
template <class T>
struct Avx512Shorts;
#endif

}  // namespace detail

namespace isa {

/// AVX-512 Foundation.
struct Avx512 {
  static constexpr std::string_view name = "avx512";
  static constexpr bool compiles_here = detail::is_x86;
  static bool is_available() { return detail::x86().avx512; }
  using Base = Avx2;
  using Kernels = TypeList<detail::Avx512Floats, detail::Avx512Shorts<Half>, detail::Avx512Shorts<BFloat16>>;
  using Floats = detail::Avx512Floats;
  using Integers = Base::Integers;
  using Dots = void;
};

}  // namespace isa
}  // namespace graft::gemm
