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
  /// Which operand was packed ahead. It is `b` if both were.
  mlgo::PackedAhead packed;
  Choice choice;
};

/// How an Engine works. It gains only trailing fields with defaults.
struct Options {
  /// Forces an instruction set; by default it is the best that the processor supports. One that has no
  /// kernels for the element type stands for the set that it extends. `amx` extends `avx512_bf16`, that
  /// `avx512_vnni`, and that `avx512`. `avx512` and `avx_vnni` extend `avx2`, and Arm's sets extend `neon`.
  std::optional<InstructionSet> instruction_set{};
  /// A table loaded at run time, which picks among `Engine::tiles()`. Where it has no usable answer, the
  /// family and the tile fall back separately, first to a compiled table and then to `builtin_table`. If it
  /// has no trees for `amx`, `avx_vnni`, `sve` or `sme` but has some for the next best set, the engine uses
  /// that set. Its `neon-fp16` trees serve only an engine that sums in f16.
  std::optional<mlgo::Table> table{};
  /// By default a product runs on the calling thread alone.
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
