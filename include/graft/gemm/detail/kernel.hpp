#pragma once

#include <graft/gemm/choice.hpp>
#include <graft/gemm/detail/micro_kernel.hpp>
#include <graft/gemm/detail/packing.hpp>
#include <graft/mlgo/table.hpp>
#include <span>

namespace graft::gemm::detail {

/// No instruction set has registers for more sums than this, or wider ones.
inline constexpr Index max_tile_vectors = 32;
inline constexpr Index max_lanes = 16;

template <class T>
using TileFunction = void (*)(const TileJob<T>&);

template <class T>
using PackFunction = void (*)(const Lines<T>& source, Index line_size, T* panels);

/// A compiled tile, with its type erased so that one driver serves them all.
template <class T>
struct Kernel {
  Tile tile{};
  Index lanes = 0;
  /// The micro-kernels of the tile and of each smaller one, for the edges of C: by rows, then by vectors.
  const TileFunction<T>* functions = nullptr;
  /// Makes panels as high as the tile.
  PackFunction<T> pack_a = nullptr;
  /// Makes panels as wide as the tile, which are the quickest to make and to read.
  PackFunction<T> pack_b = nullptr;
  /// Makes panels one vector wide, which suit every tile.
  PackFunction<T> pack_b_ahead = nullptr;
};

/// The kernels that a compiled table names for one instruction set.
template <class T>
struct KernelSet {
  InstructionSet instruction_set = InstructionSet::portable;
  std::span<const Kernel<T>> kernels{};
  mlgo::TableView table{};
  /// Answers what `table` does not.
  mlgo::TableView builtin_table{};
};

/// How tables name T. An element type without a specialisation has no kernels.
template <class T>
struct Element;

template <>
struct Element<float> {
  static constexpr mlgo::DataType data_type = mlgo::DataType::f32;
};

}  // namespace graft::gemm::detail
