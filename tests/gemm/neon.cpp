// Cross-compiled for AArch64 and run under QEMU. The argument lists the sets that the processor should have.

#include <cstdio>
#include <gemm/sweep.hpp>

namespace {

using namespace graft;

constexpr auto tuned_for_f16_sums = mlgo::compile<R"(<header>, gemm-version, [1,0,0], ip-type, cpu, </header>
<heuristics-table>, 0, neon-fp16, 1, f16, best-performance, static, gemm-config-native, [], </heuristics-table>
<heuristic, 0>, l, 0, gemm-config-native, [1,64,1], </heuristic>)">;

/// Sums are in f32 unless f16 is asked for, whatever the table was tuned for.
std::string check_f16_sums() {
  using enum gemm::InstructionSet;
  const gemm::Engine<Half> tuned(tuned_for_f16_sums);
  if (tuned.instruction_set() != neon) return "a table for neon-fp16 does not fall back to neon";
  if (gemm::Engine<Half>({.sum_in_f16 = true}).instruction_set() !=
      (is_supported(neon_fp16) ? neon_fp16 : neon))
    return "sum_in_f16 is not heeded";
  return test::check_large_sums(gemm::Engine<Half>()) + test::check_large_sums(tuned);
}

}  // namespace

int main(int argc, char** argv) {
  std::string checked;
  std::string failure = test::check_every_set<float>(checked);
  failure += test::check_every_set<Half>(checked);
  failure += test::check_every_set<std::int8_t>(checked);
  failure += check_f16_sums();
  if (failure.empty() && (argc != 2 || checked != argv[1])) failure = "these are not the expected sets";
  std::printf("%s: %s\n", checked.c_str(),
              failure.empty() ? "every variant matches the reference" : failure.c_str());
  return failure.empty() ? 0 : 1;
}
