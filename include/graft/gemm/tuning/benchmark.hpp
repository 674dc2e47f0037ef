#pragma once

// Kernel variants as benchmarks. Link with Google Benchmark.

#include <benchmark/benchmark.h>

#include <graft/gemm/tuning/candidates.hpp>
#include <graft/mlgo/write.hpp>
#include <memory>
#include <string>
#include <vector>

namespace graft::gemm::tuning {
namespace detail {

inline void run_benchmark(benchmark::State& state, const Candidates& candidates, std::size_t variant,
                          const Problem& problem) {
  const Run run = prepare(candidates, problem)[variant];
  if (!run) return state.SkipWithError("this variant cannot run this shape");
  repeat(candidates, run, 1);  // builds programs and touches buffers
  while (state.KeepRunning()) repeat(candidates, run, 1);
  state.counters["flops"] = {flops(problem), benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace detail

/// Registers a benchmark for each problem and variant, named like "avx2/f32/64x64x64/native/[6,16,1]", with a
/// rate counter `flops`. It leaves out a family that a packed operand rules out.
inline void register_benchmarks(const Candidates& candidates, const std::vector<Problem>& problems) {
  const auto shared = std::make_shared<const Candidates>(candidates);
  for (const Problem& given : problems) {
    const Problem problem = detail::as_run(given, candidates);
    detail::check_problem(problem);
    for (std::size_t i = 0; i < candidates.variants.size(); ++i) {
      const mlgo::Answer& variant = candidates.variants[i];
      if (!detail::applies(variant.family, problem)) continue;
      const std::string name = detail::cat(candidates.device, "/", candidates.data_type, "/", problem, "/",
                                           variant.family, "/", variant);
      benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
        detail::run_benchmark(state, *shared, i, problem);
      })->UseRealTime();
    }
  }
}

}  // namespace graft::gemm::tuning
