// Benchmarks a list of kernel variants, and trains a table on them. The best instruction set that the
// processor has is the one that runs.

#include <graft/gemm/tuning.hpp>
#include <graft/gemm/tuning/benchmark.hpp>
#include <graft/mlgo.hpp>

using namespace graft;
using namespace graft::gemm;
using namespace graft::gemm::tuning;
using enum InstructionSet;

using Variants =
    Join<EachFamily<avx2, 3, 32>, EachFamily<neon, 4, 16>,
         TypeList<Variant<avx2, Family::native, 1, 32>, Variant<portable, Family::native, 2, 8>>>;

int main(int argc, char** argv) {
  const Candidates candidates = cpu_candidates<float, Variants>();
  const std::vector<Problem> problems{{1, 512, 512}, {96, 96, 96}};

  register_benchmarks(candidates, problems);
  benchmark::Initialize(&argc, argv);
  const std::size_t benchmarks = benchmark::RunSpecifiedBenchmarks();

  const mlgo::Measurements times = measure(candidates, problems);
  mlgo::write(mlgo::train(mlgo::IpType::cpu, times), "own.mlgo");

  return benchmarks != 0 && mlgo::regret(mlgo::read("own.mlgo"), times).unanswered == 0 ? 0 : 1;
}
