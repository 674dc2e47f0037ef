// Ten rules applied to a fixpoint, by graft and by each peer in turn within every iteration. Only rewriting
// is timed. The reported time is graft's, and each `x_peer` counter is the peer's best time over graft's
// best. Five rules remove or shorten arithmetic; five fuse GELU, HardSwish, Swish, Softplus and a
// normalisation.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "workload.hpp"

namespace {

struct Peer {
  std::string name;
  workload::Outcome (*rewrite)(const workload::Graph&);
  double best = INFINITY;
};

std::vector<Peer> peers() {
  return {
#ifdef GRAFT_WITH_MLIR
      {"mlir", workload::rewrite_with_mlir},
#endif
#ifdef GRAFT_WITH_OPENVINO
      {"openvino", workload::rewrite_with_openvino},
#endif
  };
}

void ten_rules(benchmark::State& state) {
  const auto graph = workload::Maker::make(static_cast<std::size_t>(state.range(0)),
                                           static_cast<std::size_t>(state.range(1)));
  std::vector<Peer> others = peers();
  double best = INFINITY;
  while (state.KeepRunning()) {
    const workload::Outcome own = workload::rewrite_with_graft(graph);
    state.SetIterationTime(own.seconds);
    state.counters["calls_left"] = static_cast<double>(own.calls_left);
    best = std::min(best, own.seconds);
    for (Peer& peer : others) {
      const workload::Outcome outcome = peer.rewrite(graph);
      if (outcome.calls_left != own.calls_left)
        return state.SkipWithError((peer.name + " left another graph").c_str());
      peer.best = std::min(peer.best, outcome.seconds);
    }
  }
  state.counters["ns_per_call"] = best * 1e9 / static_cast<double>(graph.calls);
  for (const Peer& peer : others) state.counters["x_" + peer.name] = peer.best / best;
}

}  // namespace

BENCHMARK(ten_rules)
    ->ArgNames({"calls", "hit_one_in"})
    ->ArgsProduct({{1'000, 10'000, 100'000}, {1, 10}})
    ->UseManualTime()
    ->Iterations(9)
    ->Unit(benchmark::kMicrosecond);

BENCHMARK_MAIN();
