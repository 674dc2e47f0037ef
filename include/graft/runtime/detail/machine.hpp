#pragma once

#include <algorithm>
#include <graft/eval/evaluators.hpp>
#include <graft/runtime/detail/vector/jobs.hpp>
#include <graft/runtime/device_memory.hpp>
#include <graft/runtime/options.hpp>
#include <optional>

namespace graft::detail::fast {

class TensorPool;

/// What a Session computes with. Its engines have one thread each, since the routines split the work.
struct Machine {
  gemm::Threads threads;
  gemm::Engine<float> engine;
  gemm::Engine<std::int8_t> signed_engine;
  gemm::Engine<std::uint8_t> unsigned_engine;
  const VectorKernels& kernels;
  const ByteKernels& byte_kernels;
  const Evaluators& evaluators;
  bool allows_winograd;
  std::shared_ptr<const Backend> accelerator;
  /// The accelerator's own memory, if it has one.
  const runtime::DeviceMemory* device;
  /// If products are to be in bf16.
  std::optional<gemm::Engine<BFloat16>> rounding_engine;
  std::shared_ptr<TensorPool> pool;

  /// How many tasks to make of `parts` that take about `cycles` in all.
  Index tasks_for(double cycles, Index parts) const {
    constexpr double least_cycles = 6000;
    const Index most = std::min<Index>(threads.count, parts);
    return std::max<Index>(1, static_cast<Index>(std::min(static_cast<double>(most), cycles / least_cycles)));
  }

  /// "avx2 softmax"
  std::string kernel_name(std::string_view kind) const { return cat(engine.instruction_set(), " ", kind); }
};

}  // namespace graft::detail::fast
