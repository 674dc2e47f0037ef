#pragma once

// A vector of floats with ordinary operators, on the GEMM's instruction-set traits. Whatever returns one
// must always be inlined, since the registers that would carry it depend on the caller's instructions.

#include <graft/gemm/detail/avx512.hpp>
#include <graft/gemm/detail/neon.hpp>

#define GRAFT_INLINE [[gnu::always_inline]] inline

namespace graft::detail::fast {

using gemm::Index;
using gemm::InstructionSet;

/// The GEMM's f32 operations, and the few more that other kernels need. `raise` and `lower` keep a NaN in
/// `x`. `load_some` leaves the other lanes as they were.
template <InstructionSet Set>
struct VectorTraits : gemm::detail::Traits<Set, float> {
  using Vector = typename gemm::detail::Traits<Set, float>::Vector;

  static void raise(Vector& x, const Vector& low) { x.value = x.value < low.value ? low.value : x.value; }
  static void lower(Vector& x, const Vector& high) { x.value = x.value > high.value ? high.value : x.value; }
  static void take_root(Vector& x) {
    for (int lane = 0; lane < 4; ++lane) x.value[lane] = __builtin_sqrtf(x.value[lane]);
  }
  static void load_some(Vector& out, const float* from, Index count) {
    for (int lane = 0; lane < 4 && lane < count; ++lane) out.value[lane] = from[lane];
  }
  static void store_some(float* to, const Vector& x, Index count) {
    for (int lane = 0; lane < 4 && lane < count; ++lane) to[lane] = x.value[lane];
  }
};

/// For images with fewer channels than a vector has lanes.
struct OneLane : gemm::detail::Baseline {
  static constexpr Index lanes = 1;
  struct Vector {
    gemm::detail::Generic<float, 1> value;
  };

  static void fill(Vector& out, float x) { out.value = decltype(out.value){x}; }
  static void load(Vector& out, const float* from) { fill(out, *from); }
  static void store(float* to, const Vector& x) { *to = x.value[0]; }
  static void multiply_add(Vector& sum, const Vector& x, const Vector& y) { sum.value += x.value * y.value; }
  static void raise(Vector& x, const Vector& low) { x = x.value[0] < low.value[0] ? low : x; }
  static void lower(Vector& x, const Vector& high) { x = x.value[0] > high.value[0] ? high : x; }
};

#if defined(__x86_64__)
#define GRAFT_AVX2 [[gnu::target("avx2,fma,f16c")]]
#if defined(GRAFT_EMULATE_AVX512)
#define GRAFT_AVX512
#else
#define GRAFT_AVX512 [[gnu::target("avx512f")]]
#endif

template <>
struct VectorTraits<InstructionSet::avx2> : gemm::detail::Traits<InstructionSet::avx2, float> {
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

template <>
struct VectorTraits<InstructionSet::avx512> : gemm::detail::Traits<InstructionSet::avx512, float> {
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

#undef GRAFT_AVX2
#undef GRAFT_AVX512
#endif

template <class Isa>
struct Floats {
  static constexpr Index lanes = Isa::lanes;
  using Bits = gemm::detail::Generic<std::uint32_t, lanes>;

  typename Isa::Vector vector;

  Floats() = default;
  GRAFT_INLINE Floats(float x) { Isa::fill(vector, x); }

  GRAFT_INLINE static Floats load(const float* from) {
    Floats x;
    Isa::load(x.vector, from);
    return x;
  }
  /// At most `count` elements, then `rest`.
  GRAFT_INLINE static Floats load(const float* from, Index count, float rest = 0) {
    if (count >= lanes) return load(from);
    Floats x = rest;
    Isa::load_some(x.vector, from, count);
    return x;
  }
  GRAFT_INLINE void store(float* to) const { Isa::store(to, vector); }
  GRAFT_INLINE void store(float* to, Index count) const {
    if (count >= lanes) return store(to);
    Isa::store_some(to, vector, count);
  }
  GRAFT_INLINE float total() const { return Isa::total(vector); }

  GRAFT_INLINE friend Floats operator+(const Floats& x, const Floats& y) {
    return of(x.vector.value + y.vector.value);
  }
  GRAFT_INLINE friend Floats operator-(const Floats& x, const Floats& y) {
    return of(x.vector.value - y.vector.value);
  }
  GRAFT_INLINE friend Floats operator*(const Floats& x, const Floats& y) {
    return of(x.vector.value * y.vector.value);
  }
  GRAFT_INLINE friend Floats operator/(const Floats& x, const Floats& y) {
    return of(x.vector.value / y.vector.value);
  }
  GRAFT_INLINE friend Floats operator&(const Floats& x, const Floats& y) {
    return of(reinterpret_cast<Bits>(x.vector.value) & reinterpret_cast<Bits>(y.vector.value));
  }
  GRAFT_INLINE friend Floats operator|(const Floats& x, const Floats& y) {
    return of(reinterpret_cast<Bits>(x.vector.value) | reinterpret_cast<Bits>(y.vector.value));
  }
  GRAFT_INLINE friend Floats operator^(const Floats& x, const Floats& y) {
    return of(reinterpret_cast<Bits>(x.vector.value) ^ reinterpret_cast<Bits>(y.vector.value));
  }
  /// The low bits of each lane, moved into the exponent.
  GRAFT_INLINE Floats as_exponent() const { return of(reinterpret_cast<Bits>(vector.value) << 23); }

  GRAFT_INLINE friend Floats multiply_add(const Floats& x, const Floats& y, const Floats& addend) {
    Floats sum = addend;
    Isa::multiply_add(sum.vector, x.vector, y.vector);
    return sum;
  }
  GRAFT_INLINE friend Floats at_least(const Floats& x, const Floats& low) {
    Floats result = x;
    Isa::raise(result.vector, low.vector);
    return result;
  }
  GRAFT_INLINE friend Floats at_most(const Floats& x, const Floats& high) {
    Floats result = x;
    Isa::lower(result.vector, high.vector);
    return result;
  }
  GRAFT_INLINE friend Floats clamped(const Floats& x, const Floats& low, const Floats& high) {
    return at_most(at_least(x, low), high);
  }
  /// NaN if either is.
  GRAFT_INLINE friend Floats larger(const Floats& x, const Floats& y) {
    return at_least(x, y) | at_least(y, x);
  }
  GRAFT_INLINE friend Floats smaller(const Floats& x, const Floats& y) {
    return at_most(x, y) | at_most(y, x);
  }
  GRAFT_INLINE friend Floats square_root(const Floats& x) {
    Floats result = x;
    Isa::take_root(result.vector);
    return result;
  }
  GRAFT_INLINE friend Floats sign_bit(const Floats& x) { return x & Floats(-0.0F); }
  GRAFT_INLINE friend Floats magnitude(const Floats& x) { return x ^ sign_bit(x); }

 private:
  template <class Lanes>
  GRAFT_INLINE static Floats of(const Lanes& values) {
    Floats x;
    x.vector.value = reinterpret_cast<decltype(x.vector.value)>(values);
    return x;
  }
};

}  // namespace graft::detail::fast
