#pragma once

// From a compiled table to the kernels that its leaves name, and no others.

#include <algorithm>
#include <array>
#include <graft/core/config.hpp>
#include <graft/gemm/detail/block_tiles.hpp>
#include <graft/gemm/detail/plain_table.hpp>
#include <graft/gemm/detail/vector_tiles.hpp>
#include <span>
#include <utility>

namespace graft::gemm::detail {

struct TileList {
  /// More than there are valid tiles.
  std::array<Tile, 128> tiles{};
  std::size_t size = 0;

  constexpr void add(Tile tile) {
    if (std::find(tiles.begin(), tiles.begin() + size, tile) == tiles.begin() + size) tiles.at(size++) = tile;
  }
};

/// The distinct tiles in the table's leaves. None if the set has no kernels for T on this architecture.
template <class Set, class T>
constexpr TileList tiles_named(const mlgo::TableView& table) {
  TileList list;
  if (!serves_type<Set, T>) return list;
  for (const Family family : {Family::reshaped_only_rhs, Family::reshaped, Family::native}) {
    const auto tree = table.find(mlgo::config_tree_type(family), Set::name, Element<T>::data_type);
    for (const mlgo::Node& node : tree.value_or(mlgo::Tree{}).nodes) {
      if (node.is_leaf) list.add({node.answer.m0, node.answer.n0});
    }
  }
  return list;
}

/// `Source::view()` is a constant table.
template <class Set, class T, class Source>
inline constexpr TileList tiles_to_compile = [] {
  TileList list = tiles_named<Set, T>(Source::view());
  // Something must run on a processor that the table does not cover.
  if (std::is_same_v<Set, isa::Portable> && list.size == 0) list.add({4, 8});
  if constexpr (std::is_same_v<Source, BuiltinSource<Set, T>> &&
                requires { KernelOf<Set, T>::further_tiles; }) {
    for (const Tile tile : KernelOf<Set, T>::further_tiles) list.add(tile);
  }
  return list;
}();

template <class Set, class T, class Source>
std::span<const Kernel<T>> vector_kernels() {
  static constexpr auto kernels = []<std::size_t... Position>(std::index_sequence<Position...>) {
    constexpr const auto& tiles = tiles_to_compile<Set, T, Source>.tiles;
    return std::array{
        CompiledTile<KernelOf<Set, T>, T, tiles[Position].rows, tiles[Position].columns>::kernel...};
  }(std::make_index_sequence<tiles_to_compile<Set, T, Source>.size>());
  return kernels;
}

/// A micro-kernel that sums Blocks lists its own tiles, among which the table picks.
template <class Set, class T, class Source = BuiltinSource<Set, T>>
constexpr KernelSet<T> kernel_set() {
  KernelSet<T> set{&facts_of<Set>, serves_type<Set, T>};
  if constexpr (serves_type<Set, T>) {
    if constexpr (tiles_to_compile<Set, T, Source>.size > 0) {
      if constexpr (VectorOperations<KernelOf<Set, T>>) {
        set.kernels = &vector_kernels<Set, T, Source>;
      } else {
        set.kernels = &block_kernels<Set, KernelOf<Set, T>>;
      }
      set.table = Source::view();
      set.builtin_table = BuiltinSource<Set, T>::view();
    }
  }
  return set;
}

/// The kernels for each instruction set, in the order of `instruction_sets`.
template <class T>
using Catalogue = std::array<KernelSet<T>, instruction_sets.size()>;

template <class T>
const Catalogue<T>& builtin_catalogue() {
  static constexpr auto catalogue = []<class... Sets>(SetTable<Sets...>) {
    return Catalogue<T>{kernel_set<Sets, T>()...};
  }(BuiltinSets());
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

#if defined(GRAFT_EXTERN_GEMM_BF16)
extern template const Catalogue<BFloat16>& builtin_catalogue<BFloat16>();
#endif

template <class T, class Source>
inline constexpr bool names_any_tile = []<class... Sets>(SetTable<Sets...>) {
  return ((tiles_named<Sets, T>(Source::view()).size > 0) || ...);
}(BuiltinSets());

/// A table with tiles only for a set that sums in f16 still needs good kernels for an engine that may not.
template <class Set, class T, class Source, class... Others>
constexpr KernelSet<T> compiled_kernel_set() {
  constexpr bool stands_in = ((facts_of<Others>.sums_in_f16 && std::is_same_v<typename Others::Base, Set> &&
                               tiles_named<Others, T>(Source::view()).size > 0) ||
                              ...);
  if constexpr (stands_in && tiles_named<Set, T>(Source::view()).size == 0) {
    return kernel_set<Set, T>();
  } else {
    return kernel_set<Set, T, Source>();
  }
}

template <class T, class Source>
const Catalogue<T>& catalogue_of() {
  static constexpr auto catalogue = []<class... Sets>(SetTable<Sets...>) {
    return Catalogue<T>{compiled_kernel_set<Sets, T, Source, Sets...>()...};
  }(BuiltinSets());
  return catalogue;
}

}  // namespace graft::gemm::detail
