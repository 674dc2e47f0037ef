// Cross-compiled for AArch64 and run under QEMU.

#include <cstdio>
#include <gemm/sweep.hpp>

int main() {
  using namespace graft;
  const auto make_engine = [](const gemm::Options& options) { return gemm::Engine<float>(options); };
  const std::string failure = make_engine({}).instruction_set() == gemm::InstructionSet::neon
                                  ? test::check_every_variant(gemm::InstructionSet::neon, make_engine)
                                  : "NEON is not the default";
  std::puts(failure.empty() ? "every NEON variant matches the reference" : failure.c_str());
  return failure.empty() ? 0 : 1;
}
