#pragma once

// From a compiled table to the kernels that its leaves name, and no others.

#include <algorithm>
#include <array>
#include <graft/gemm/builtin_tables.hpp>
#include <graft/gemm/detail/avx2.hpp>
#include <graft/gemm/detail/avx512.hpp>
#include <graft/gemm/detail/kernel.hpp>
#include <graft/gemm/detail/neon.hpp>
#include <graft/gemm/detail/portable.hpp>
#include <span>
#include <utility>

namespace graft::gemm::detail {

template <class Isa, class T, int Vectors, int... Smaller>
constexpr std::array<TileFunction<T>, sizeof...(Smaller)> list_functions(
    std::integer_sequence<int, Smaller...>) {
  return {
      &Isa::template run<MicroKernel<Isa, T, Smaller / Vectors + 1, Smaller % Vectors + 1>, TileJob<T>>...};
}

template <InstructionSet Set, class T, Index Rows, Index Columns>
struct CompiledTile {
  using Isa = Traits<Set, T>;
  static constexpr int vectors = Columns / Isa::lanes;
  static_assert(Rows > 0 && Columns > 0 && Columns % Isa::lanes == 0 && Rows * vectors <= max_tile_vectors,
                "a leaf's n0 must be a whole number of vectors, and its tile must have 1 to 32 vectors");

  static constexpr auto functions = list_functions<Isa, T, vectors>(
      std::make_integer_sequence<int, std::min(Rows* vectors, max_tile_vectors)>());
  static constexpr Kernel<T> kernel{{Rows, Columns},          Isa::lanes,
                                    functions.data(),         &pack_panels<T, Rows>,
                                    &pack_panels<T, Columns>, &pack_panels<T, Isa::lanes>};
};

struct TileList {
  /// More than there are valid tiles.
  std::array<Tile, 128> tiles{};
  std::size_t size = 0;

  constexpr void add(Tile tile) {
    if (std::find(tiles.begin(), tiles.begin() + size, tile) == tiles.begin() + size) tiles.at(size++) = tile;
  }
};

/// The distinct tiles in the table's leaves. None if the set is another architecture's.
template <InstructionSet Set, class T>
constexpr TileList tiles_named(const mlgo::TableView& table) {
  TileList list;
  if (Traits<Set, T>::lanes == 0) return list;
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
  static constexpr auto kernels = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array<Kernel<T>, list.size>{
        CompiledTile<Set, T, list.tiles[I].rows, list.tiles[I].columns>::kernel...};
  }(std::make_index_sequence<list.size>());
};

template <InstructionSet Set, class T, class Source>
constexpr KernelSet<T> kernel_set() {
  if constexpr (tiles_named<Set, T>(Source::view()).size > 0) {
    return {Set, KernelsNamed<Set, T, Source>::kernels, Source::view(), builtin_table<Set>};
  } else if constexpr (Set == InstructionSet::portable) {
    // Something must run on a processor that the table does not cover.
    return {Set, {&CompiledTile<Set, T, 4, 8>::kernel, 1}, Source::view(), builtin_table<Set>};
  } else {
    return {Set};
  }
}

/// The kernels for each instruction set, in the order of `instruction_sets`.
template <class T>
using Catalogue = std::array<KernelSet<T>, instruction_sets.size()>;

using EachSet = std::make_index_sequence<instruction_sets.size()>;

template <InstructionSet Set>
struct BuiltinSource {
  static constexpr mlgo::TableView view() { return builtin_table<Set>; }
};

template <InstructionSet Set, class T>
constexpr KernelSet<T> builtin_kernel_set() {
  if constexpr (Traits<Set, T>::lanes > 0) return kernel_set<Set, T, BuiltinSource<Set>>();
  return {Set};
}

template <class T>
const Catalogue<T>& builtin_catalogue() {
  static constexpr auto catalogue = []<std::size_t... I>(std::index_sequence<I...>) {
    return Catalogue<T>{builtin_kernel_set<instruction_sets[I], T>()...};
  }(EachSet());
  return catalogue;
}

#if defined(GRAFT_GEMM_EXTERN_KERNELS)
extern template const Catalogue<float>& builtin_catalogue<float>();
#endif

template <class T, class Source, std::size_t... I>
constexpr bool names_any_tile(std::index_sequence<I...>) {
  return ((tiles_named<instruction_sets[I], T>(Source::view()).size > 0) || ...);
}

template <class T, class Source>
const Catalogue<T>& catalogue_of() {
  static constexpr auto catalogue = []<std::size_t... I>(std::index_sequence<I...>) {
    return Catalogue<T>{kernel_set<instruction_sets[I], T, Source>()...};
  }(EachSet());
  return catalogue;
}

}  // namespace graft::gemm::detail
