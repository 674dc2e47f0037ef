#pragma once

// f16 and bf16 on an instruction set's f32 operations, which convert with `load_halves`, `store_halves`,
// `fill_half` and `load_bfloats`.

#include <graft/gemm/detail/traits.hpp>

namespace graft::gemm::detail {

template <class Floats, class T>
[[gnu::always_inline]] inline void load_as_floats(typename Floats::Vector& out, const void* from) {
  if constexpr (std::is_same_v<T, Half>) {
    Floats::load_halves(out, from);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    Floats::load_bfloats(out, from);
  } else {
    Floats::load(out, from);
  }
}

template <class Floats, class T>
[[gnu::always_inline]] inline void store_floats_as(T* to, const typename Floats::Vector& x) {
  if constexpr (std::is_same_v<T, Half>) {
    Floats::store_halves(to, x);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    using Words = Generic<std::uint32_t, Floats::lanes>;
    using Ints = Generic<std::int32_t, Floats::lanes>;
    const auto bits = reinterpret_cast<Words>(x.value);
    // A subtraction, since compilers make poor code of comparing generic vectors.
    const auto is_nan =
        reinterpret_cast<Words>(reinterpret_cast<Ints>(0x7f800000U - (bits & 0x7fffffffU)) >> 31);
    const Words rounded = (bits | (is_nan & 0x400000U)) + (~is_nan & (0x7fffU + (bits >> 16 & 1U)));
    store_unaligned(to, __builtin_convertvector(rounded >> 16, Generic<std::uint16_t, Floats::lanes>));
  } else {
    Floats::store(to, x);
  }
}

/// Kernels that widen their operands and sum in f32. With `WidensBAhead`, packing does that for B too.
/// These functions have no target, so g++ would not inline those of `Floats` through them unless forced.
template <class Floats, ShortFloat T, bool WidensBAhead = false>
struct Widened : Floats {
  using Element = T;
  static constexpr std::nullptr_t table = nullptr;  // hides that of f32
  using Finish = Floats;
  using Vector = typename Floats::Vector;
  static constexpr Format format{.lanes = Floats::lanes,
                                 .converted_a_size = sizeof(float),
                                 .converted_b_size = WidensBAhead ? sizeof(float) : 0,
                                 .main_tile_vectors = Floats::format.main_tile_vectors};

  [[gnu::always_inline]] static void read_a(typename Floats::A& out, Bytes from, Index, Recoding) {
    if constexpr (std::is_same_v<T, Half>) {
      Floats::fill_half(out, from);
    } else {
      const float value = load_unaligned<T>(from);
      Floats::load_a(out, reinterpret_cast<Bytes>(&value));
    }
  }
  [[gnu::always_inline]] static void load_b(Vector& out, Bytes from) {
    load_as_floats<Floats, std::conditional_t<WidensBAhead, float, T>>(out, from);
  }
  [[gnu::always_inline]] static void pack_a(std::byte* to, Bytes from, Recoding) {
    GRAFT_UNROLLED for (Index step = 0; step < a_chunk; step += Floats::lanes)
        pack_b(to + step * sizeof(float), from + step * sizeof(T), 0, 0);
  }
  [[gnu::always_inline]] static void pack_b(std::byte* to, Bytes from, Index, Byte) {
    Vector values;
    load_as_floats<Floats, T>(values, from);
    Floats::store(to, values);
  }
  [[gnu::always_inline]] static void store_sums(void* to, Vector& sum, int, bool adds) {
    if (adds) {
      Vector old;
      Floats::load(old, to);
      Floats::add(sum, old);
    }
    Floats::store(to, sum);
  }
};

}  // namespace graft::gemm::detail
