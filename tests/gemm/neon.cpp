// Cross-compiled for AArch64 and run under QEMU. The arguments are the first set to check, and the sets
// from there on that the processor should have.

#include <cstdio>
#include <gemm/weights.hpp>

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

/// A caller's matrix register that waits to be saved must be, before a kernel takes it.
std::string check_dormant_matrix() {
#if defined(__aarch64__)
  if (!is_supported(gemm::InstructionSet::sme)) return {};
  const gemm::Engine<float> engine({gemm::InstructionSet::sme});
  const std::vector<char> first_row(256, 7);
  std::vector<char> saved(first_row.size());
  const struct {
    char* buffer;
    std::uint64_t rows;
  } request{saved.data(), 1};
  asm volatile(".arch_extension sme\nsmstart za\nmov w12, #0\nldr za[w12, 0], [%0]\nmsr tpidr2_el0, %1"
               :
               : "r"(first_row.data()), "r"(&request)
               : "x12", "memory");
  const std::vector<float> ones(16, 1);
  std::vector<float> c(16);
  engine.multiply(gemm::Matrix{ones.data(), 4, 4}, gemm::Matrix{ones.data(), 4, 4},
                  gemm::Matrix{c.data(), 4, 4});
  if (saved[15] != 7 || c[15] != 4) return "a dormant matrix was lost";
#endif
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const gemm::InstructionSet first = gemm::detail::cap_named(argv[1]);
  std::string checked;
  std::string failure = test::check_every_set<float>(checked, first);
  failure += test::check_every_set<Half>(checked, first);
  failure += test::check_every_set<BFloat16>(checked, first);
  failure += test::check_every_set<std::int8_t>(checked, first);
  failure += test::check_weights_on_every_set(first);
  failure += check_f16_sums();
  failure += check_dormant_matrix();
  if (failure.empty() && checked != argv[2]) failure = "these are not the expected sets";
  std::printf("%s: %s\n", checked.c_str(),
              failure.empty() ? "every variant matches the reference" : failure.c_str());
  return failure.empty() ? 0 : 1;
}
