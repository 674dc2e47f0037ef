#pragma once

// Compiled code with its instruction set and tile erased, so that one driver serves it all.

#include <array>
#include <graft/gemm/choice.hpp>
#include <graft/gemm/detail/dot_kernel.hpp>
#include <graft/gemm/detail/finish.hpp>
#include <graft/gemm/detail/micro_kernel.hpp>
#include <graft/gemm/detail/packing.hpp>
#include <graft/mlgo/table.hpp>
#include <span>

namespace graft::gemm::detail {

template <class Job>
using Routine = void (*)(const Job&);

/// What an instruction set has for T besides its micro-kernels.
template <class T>
struct Routines {
  Format format{};
  Routine<PackJob<T>> pack_a = nullptr;
  Routine<PackJob<T>> pack_b = nullptr;
  /// A B that is packed ahead may have smaller elements.
  Format ahead_format{};
  Routine<PackJob<T>> pack_b_ahead = nullptr;
  /// All but f32 have this.
  Routine<FinishJob<T>> finish = nullptr;
  /// Only f32 can have this.
  Routine<DotJob> dot = nullptr;
  /// If the kernels need them, these are called before and after a thread's share of a product.
  void (*set_up)() = nullptr;
  void (*release)() = nullptr;
};

/// The micro-kernels of a tile and of smaller ones, for the edges of C: by rows, then by vectors. Those that
/// were not worth compiling are null, but each height has the whole width and a single vector.
using TileFunctions = const Routine<TileJob>*;

enum BForm : std::uint8_t { b_in_place, b_packed, b_packed_ahead };

/// A compiled tile.
template <class T>
struct Kernel {
  Tile tile{};
  Index vectors = 0;
  const Routines<T>* routines = nullptr;
  /// By whether A is packed, then by the form of B.
  TileFunctions functions[2][3]{};
  /// For f32: the whole tile's micro-kernel, packing B as it reads it in place.
  Routine<TileJob> packing = nullptr;
};

/// An instruction set's kernels for T.
template <class T>
struct KernelSet {
  const SetFacts* facts = nullptr;
  /// Whether the set could have kernels for T. If not, its base serves.
  bool serves_type = false;
  /// Null if none was compiled. Their sizes may be the processor's, so call it only if that has the set.
  std::span<const Kernel<T>> (*kernels)() = nullptr;
  mlgo::TableView table{};
  /// Answers what `table` does not.
  mlgo::TableView builtin_table{};
};

}  // namespace graft::gemm::detail
