// Benchmarks a list of kernel variants. The best instruction set that the processor has is the one that runs.

#include <graft/gemm/tuning/benchmark.hpp>
#include <graft/gemm/tuning/variant.hpp>

using namespace graft;
using namespace graft::gemm;
using namespace graft::gemm::tuning;
using enum InstructionSet;

using Variants =
    Join<EachFamily<avx2, 3, 32>, EachFamily<neon, 4, 16>,
         TypeList<Variant<avx2, Family::native, 1, 32>, Variant<portable, Family::native, 2, 8>>>;

int main(int argc, char** argv) {
  register_benchmarks(cpu_candidates<float, Variants>(), {{1, 512, 512}, {96, 96, 96}});
  benchmark::Initialize(&argc, argv);
  return benchmark::RunSpecifiedBenchmarks() == 0 ? 1 : 0;
}
