#pragma once

// The kernels that `MicroKernel` makes of an instruction set's vector operations.

#include <algorithm>
#include <array>
#include <graft/gemm/detail/kernel.hpp>
#include <utility>

namespace graft::gemm::detail {

template <class Isa>
struct AheadOf {
  using Type = Isa;
};

template <class Isa>
  requires requires { typename Isa::ForBAhead; }
struct AheadOf<Isa> {
  using Type = typename Isa::ForBAhead;
};

template <class Isa, class T>
inline constexpr Routines<T> routines = [] {
  using Ahead = typename AheadOf<Isa>::Type;
  Routines<T> list{Isa::format, &Isa::template run<PackA<Isa, T>, PackJob<T>>,
                   &Isa::template run<PackB<Isa, T>, PackJob<T>>, Ahead::format,
                   &Isa::template run<PackB<Ahead, T>, PackJob<T>>};
  if constexpr (std::is_same_v<T, float>) {
    list.dot = &Isa::template run<DotKernel<Isa>, DotJob>;
  } else {
    list.finish = &Isa::Finish::template run<FinishKernel<typename Isa::Finish, T>, FinishJob<T>>;
  }
  return list;
}();

template <class Isa, class T, Index Rows, Index Columns>
struct CompiledTile {
  using Ahead = typename AheadOf<Isa>::Type;
  static constexpr Format format = Isa::format;
  static constexpr int vectors = Columns / format.lanes;
  static_assert(Rows > 0 && Columns > 0 && Columns % format.lanes == 0 && Rows * vectors <= max_tile_vectors,
                "a leaf's n0 must be a whole number of vectors, and its tile must have 1 to 32 vectors");
  static_assert(Rows % format.stack == 0, "a leaf's m0 must be even for neon-i8mm and neon-bf16");

  /// f32 has one kernel for all the families, so it can afford every width.
  template <class With, int Height, int Width, bool RawA, bool RawB>
  static constexpr Routine<TileJob> function() {
    if constexpr (std::is_same_v<T, float> || Width == 1 || Width == vectors)
      return &Isa::template run<MicroKernel<With, T, Height, Width, RawA, RawB>, TileJob>;
    return nullptr;
  }

  static constexpr Routine<TileJob> packing() {
    if constexpr (std::is_same_v<T, float> && Rows >= 4)
      return &Isa::template run<MicroKernel<Isa, T, Rows, vectors, false, false, true>, TileJob>;
    return nullptr;
  }

  template <class With, bool RawA, bool RawB, int... Position>
  static constexpr std::array<Routine<TileJob>, sizeof...(Position)> list(
      std::integer_sequence<int, Position...>) {
    return {function<With, Position / vectors + 1, Position % vectors + 1, RawA, RawB>()...};
  }

  template <class With, bool RawA, bool RawB>
  static constexpr auto functions =
      list<With, RawA, RawB>(std::make_integer_sequence<int, std::min(Rows* vectors, max_tile_vectors)>());

  static constexpr bool converts_a = format.converted_a_size != 0 && format.converts_a_in_kernel,
                        converts_b = format.converted_b_size != 0;
  static constexpr Kernel<T> kernel{
      {Rows, Columns},
      vectors,
      &routines<Isa, T>,
      {{functions<Isa, converts_a, converts_b>.data(), functions<Isa, converts_a, false>.data(),
        functions<Ahead, converts_a, false>.data()},
       {functions<Isa, false, converts_b>.data(), functions<Isa, false, false>.data(),
        functions<Ahead, false, false>.data()}},
      packing()};
};

}  // namespace graft::gemm::detail
