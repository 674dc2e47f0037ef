#pragma once

// Bytes in lanes of 32 bits. `Isa` is what the GEMM's requantising kernel is written with.

#include <cstring>
#include <graft/gemm/detail/requantizer.hpp>
#include <graft/runtime/detail/vector/lanes.hpp>

namespace graft::detail::fast {

/// Only `add_products` can read what `load_factors` gives. Sums wrap.
template <class Isa>
struct Widening {
  using Ints = typename Isa::Ints;
  using Words = typename Isa::Words;

  GRAFT_INLINE static void load(Ints& out, const std::uint8_t* from) {
    using Bytes = gemm::detail::Generic<std::uint8_t, Isa::lanes>;
    out = __builtin_convertvector(gemm::detail::load_unaligned<Bytes>(from), Ints);
  }
  GRAFT_INLINE static void load_factors(Ints& out, const std::int16_t* from) {
    out = __builtin_convertvector(
        gemm::detail::load_unaligned<gemm::detail::Generic<std::int16_t, Isa::lanes>>(from), Ints);
  }
  GRAFT_INLINE static void add_products(Ints& sum, const Ints& levels, const Ints& factors) {
    sum = reinterpret_cast<Ints>(reinterpret_cast<Words>(sum) + reinterpret_cast<Words>(levels * factors));
  }
};

#if defined(__x86_64__)

// These multiply pairs of 16 bits, and each factor's upper one is zero.

template <>
struct Widening<gemm::detail::Avx2Finish> {
  using Ints = gemm::detail::Avx2Finish::Ints;

  GRAFT_AVX2 static void load(Ints& out, const std::uint8_t* from) {
    const __m128i bytes = _mm_loadu_si64(from);
    out = reinterpret_cast<Ints>(_mm256_cvtepu8_epi32(bytes));
  }
  GRAFT_AVX2 static void load_factors(Ints& out, const std::int16_t* from) {
    out = reinterpret_cast<Ints>(_mm256_cvtepu16_epi32(gemm::detail::load_unaligned<__m128i>(from)));
  }
  GRAFT_AVX2 static void add_products(Ints& sum, const Ints& levels, const Ints& factors) {
    const __m256i products =
        _mm256_madd_epi16(reinterpret_cast<__m256i>(levels), reinterpret_cast<__m256i>(factors));
    sum = reinterpret_cast<Ints>(_mm256_add_epi32(reinterpret_cast<__m256i>(sum), products));
  }
};

template <>
struct Widening<gemm::detail::Avx512Finish> {
  using Ints = gemm::detail::Avx512Finish::Ints;
  static constexpr unsigned short all_lanes = gemm::detail::Avx512Code::all_lanes;

  GRAFT_AVX512 static void load(Ints& out, const std::uint8_t* from) {
    const auto bytes = gemm::detail::load_unaligned<__m128i>(from);
    out = reinterpret_cast<Ints>(_mm512_maskz_cvtepu8_epi32(all_lanes, bytes));
  }
  GRAFT_AVX512 static void load_factors(Ints& out, const std::int16_t* from) {
    out = reinterpret_cast<Ints>(
        _mm512_maskz_cvtepu16_epi32(all_lanes, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from))));
  }
  GRAFT_AVX512 static void add_products(Ints& sum, const Ints& levels, const Ints& factors) {
    Ints next = sum;
    asm("vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+v"(next) : "v"(levels), "v"(factors));
    sum = next;
  }
};

#endif

/// At most `count` unsigned bytes, then zeros.
template <class Isa>
GRAFT_INLINE void load_some_bytes(typename Isa::Ints& out, const std::uint8_t* from, Index count) {
  if (count >= Isa::lanes) return Widening<Isa>::load(out, from);
  std::uint8_t spare[Isa::lanes]{};
  std::memcpy(spare, from, static_cast<std::size_t>(count));
  Widening<Isa>::load(out, spare);
}

template <class Isa>
GRAFT_INLINE void store_some_bytes(std::uint8_t* to, const typename Isa::Ints& levels, Index count) {
  if (count >= Isa::lanes) return Isa::store_low_bytes(to, levels);
  std::uint8_t spare[Isa::lanes];
  Isa::store_low_bytes(spare, levels);
  std::memcpy(to, spare, static_cast<std::size_t>(count));
}

template <class V>
GRAFT_INLINE void store_some_words(void* to, const V& words, Index count) {
  const auto bytes = static_cast<std::size_t>(count) * sizeof(std::int32_t);
  gemm::detail::Loose<V> spare;
  (bytes >= sizeof(V) ? static_cast<gemm::detail::Loose<V>*>(to) : &spare)->value = words;
  if (bytes < sizeof(V)) std::memcpy(to, &spare, bytes);
}

}  // namespace graft::detail::fast
