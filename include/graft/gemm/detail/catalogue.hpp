#pragma once

// From a compiled table to the kernels that its leaves name, and no others.

#include <algorithm>
#include <array>
#include <graft/gemm/builtin_tables.hpp>
#include <graft/gemm/detail/avx2.hpp>
#include <graft/gemm/detail/avx512.hpp>
#include <graft/gemm/detail/kernel.hpp>
#include <graft/gemm/detail/neon_extensions.hpp>
#include <graft/gemm/detail/portable.hpp>
#include <span>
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

template <InstructionSet Set, class T, Index Rows, Index Columns>
struct CompiledTile {
  using Isa = Traits<Set, T>;
  using Ahead = typename AheadOf<Isa>::Type;
  static constexpr Format format = Isa::format;
  static constexpr int vectors = Columns / format.lanes;
  static_assert(Rows > 0 && Columns > 0 && Columns % format.lanes == 0 && Rows * vectors <= max_tile_vectors,
                "a leaf's n0 must be a whole number of vectors, and its tile must have 1 to 32 vectors");
  static_assert(Rows % format.stack == 0, "a leaf's m0 must be even for neon-i8mm");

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

  static constexpr bool converts_a = format.converted_a_size != 0, converts_b = format.converted_b_size != 0;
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

template <InstructionSet Set, class T>
inline constexpr bool serves_type = Traits<Set, T>::lanes > 0;

struct TileList {
  /// More than there are valid tiles.
  std::array<Tile, 128> tiles{};
  std::size_t size = 0;

  constexpr void add(Tile tile) {
    if (std::find(tiles.begin(), tiles.begin() + size, tile) == tiles.begin() + size) tiles.at(size++) = tile;
  }
};

/// The distinct tiles in the table's leaves. None if the set has no kernels for T on this architecture.
template <InstructionSet Set, class T>
constexpr TileList tiles_named(const mlgo::TableView& table) {
  TileList list;
  if (!serves_type<Set, T>) return list;
  for (const Family family : {Family::reshaped_only_rhs, Family::reshaped, Family::native}) {
    const auto tree = table.find(mlgo::config_tree_type(family), to_string(Set), Element<T>::data_type);
    for (const mlgo::Node& node : tree.value_or(mlgo::Tree{}).nodes) {
      if (node.is_leaf) list.add({node.answer.m0, node.answer.n0});
    }
  }
  return list;
}

/// `Source::view()` is a constant table.
template <InstructionSet Set, class T, class Source>
struct KernelsNamed {
  static constexpr TileList list = tiles_named<Set, T>(Source::view());
  static constexpr auto kernels = []<std::size_t... Position>(std::index_sequence<Position...>) {
    return std::array<Kernel<T>, list.size>{
        CompiledTile<Set, T, list.tiles[Position].rows, list.tiles[Position].columns>::kernel...};
  }(std::make_index_sequence<list.size>());
};

template <InstructionSet Set, class T, class Source>
constexpr KernelSet<T> kernel_set() {
  if constexpr (tiles_named<Set, T>(Source::view()).size > 0) {
    return {Set, true, KernelsNamed<Set, T, Source>::kernels, Source::view(),
            builtin_table<Set, Element<T>::data_type>};
  } else if constexpr (Set == InstructionSet::portable) {
    // Something must run on a processor that the table does not cover.
    return {Set,
            true,
            {&CompiledTile<Set, T, 4, 8>::kernel, 1},
            Source::view(),
            builtin_table<Set, Element<T>::data_type>};
  } else {
    return {Set, serves_type<Set, T>};
  }
}

/// The kernels for each instruction set, in the order of `instruction_sets`.
template <class T>
using Catalogue = std::array<KernelSet<T>, instruction_sets.size()>;

using EachSet = std::make_index_sequence<instruction_sets.size()>;

template <InstructionSet Set, class T>
struct BuiltinSource {
  static constexpr mlgo::TableView view() { return builtin_table<Set, Element<T>::data_type>; }
};

template <InstructionSet Set, class T>
constexpr KernelSet<T> builtin_kernel_set() {
  if constexpr (serves_type<Set, T>) return kernel_set<Set, T, BuiltinSource<Set, T>>();
  return {Set};
}

template <class T>
const Catalogue<T>& builtin_catalogue() {
  static constexpr auto catalogue = []<std::size_t... Position>(std::index_sequence<Position...>) {
    return Catalogue<T>{builtin_kernel_set<instruction_sets[Position], T>()...};
  }(EachSet());
  return catalogue;
}

#if defined(GRAFT_EXTERN_GEMM)
extern template const Catalogue<float>& builtin_catalogue<float>();
#endif
#if defined(GRAFT_EXTERN_GEMM_F16)
extern template const Catalogue<Half>& builtin_catalogue<Half>();
#endif
#if defined(GRAFT_EXTERN_GEMM_QASYMM8)
extern template const Catalogue<Byte>& builtin_catalogue<Byte>();
#endif

template <class T, class Source, std::size_t... Position>
constexpr bool names_any_tile(std::index_sequence<Position...>) {
  return ((tiles_named<instruction_sets[Position], T>(Source::view()).size > 0) || ...);
}

/// A table with tiles for neon-fp16 alone still needs good kernels for an engine that sums in f32.
template <InstructionSet Set, class T, class Source>
constexpr KernelSet<T> compiled_kernel_set() {
  if constexpr (Set == InstructionSet::neon && tiles_named<Set, T>(Source::view()).size == 0 &&
                tiles_named<InstructionSet::neon_fp16, T>(Source::view()).size > 0) {
    return builtin_kernel_set<Set, T>();
  } else {
    return kernel_set<Set, T, Source>();
  }
}

template <class T, class Source>
const Catalogue<T>& catalogue_of() {
  static constexpr auto catalogue = []<std::size_t... Position>(std::index_sequence<Position...>) {
    return Catalogue<T>{compiled_kernel_set<instruction_sets[Position], T, Source>()...};
  }(EachSet());
  return catalogue;
}

}  // namespace graft::gemm::detail
