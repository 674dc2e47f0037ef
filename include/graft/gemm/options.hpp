#pragma once

#include <functional>
#include <graft/gemm/kernels.hpp>
#include <graft/gemm/threads.hpp>
#include <graft/mlgo/measurements.hpp>
#include <optional>

namespace graft::gemm {

/// A product that an engine is about to compute. It gains only trailing fields.
struct Observed {
  Sizes sizes;
  mlgo::DataType data_type;
  /// B, if both are.
  mlgo::PackedAhead packed;
  Choice choice;
};

/// How an Engine works. It gains only trailing fields with defaults.
struct Options {
  /// By default, the best that the processor supports. One that has no kernels for the element type stands
  /// for the set that it extends.
  std::optional<InstructionSet> instruction_set{};
  /// A table loaded at run time. It picks among the compiled tiles, and is passed over where it cannot.
  std::optional<mlgo::Table> table{};
  Threads threads{};
  /// Lets the default for f16 be `neon_fp16`, which is faster but sums runs of up to 128 steps in f16: a run
  /// that passes 65504 becomes infinite. Forcing that set asks for the same.
  bool sum_in_f16 = false;
  /// Your own instruction sets, which come before the built-in ones unless one of those is forced.
  Kernels kernels{};
  /// Is told of each product, on the thread that asked for it.
  std::function<void(const Observed&)> observer{};
};

}  // namespace graft::gemm
