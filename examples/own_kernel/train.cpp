// Benchmarks a micro-kernel of one's own beside the built-in ones, and trains a table on it: train OUT.mlgo

#include <graft/gemm/tuning.hpp>
#include <graft/gemm/tuning/benchmark.hpp>
#include <graft/mlgo.hpp>

#include "acme.hpp"

using namespace graft;
using namespace graft::gemm;
using namespace graft::gemm::tuning;

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) return 2;

  const Candidates own = cpu_candidates<float>({.kernels = kernels_of<TypeList<acme::Chip>>()});
  const std::vector<Problem> problems{{1, 256, 256, 1, PackedAhead::b}, {96, 96, 96}};
  register_benchmarks(own, problems);
  register_benchmarks(cpu_candidates<float>(), problems);
  benchmark::RunSpecifiedBenchmarks();

  std::vector<Problem> layers = sweep(40);
  for (Problem& layer : layers) layer.packed = PackedAhead::b;  // as a Session packs its weights
  mlgo::write(mlgo::train(mlgo::IpType::cpu, measure(own, layers)), argv[1]);
  return 0;
}
