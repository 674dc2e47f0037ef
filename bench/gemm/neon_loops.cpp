// The main NEON tiles, each as a function of its own, for neon_estimate.py to read.

#include <graft/gemm/detail/micro_kernel.hpp>
#include <graft/gemm/detail/neon_extensions.hpp>

#if defined(__aarch64__)
using namespace graft::gemm;

template <InstructionSet Set, class T, int Rows, int Columns>
[[gnu::always_inline]] inline void run_packed(const detail::TileJob& job) {
  using Isa = detail::Traits<Set, T>;
  detail::MicroKernel<Isa, T, Rows, Columns / Isa::lanes, false, false>::compute(job);
}

extern "C" {
[[gnu::flatten]] void neon_f32_5x16(const detail::TileJob& job) {
  run_packed<InstructionSet::neon, float, 5, 16>(job);
}
[[gnu::flatten]] void neon_fp16_5x32(const detail::TileJob& job) {
  run_packed<InstructionSet::neon_fp16, graft::Half, 5, 32>(job);
}
[[gnu::flatten]] void neon_dot_5x16(const detail::TileJob& job) {
  run_packed<InstructionSet::neon_dot, detail::Byte, 5, 16>(job);
}
[[gnu::flatten]] void neon_i8mm_4x16(const detail::TileJob& job) {
  run_packed<InstructionSet::neon_i8mm, detail::Byte, 4, 16>(job);
}
[[gnu::flatten]] void neon_f16_5x16(const detail::TileJob& job) {
  run_packed<InstructionSet::neon, graft::Half, 5, 16>(job);
}
[[gnu::flatten]] void neon_qasymm8_4x16(const detail::TileJob& job) {
  run_packed<InstructionSet::neon, detail::Byte, 4, 16>(job);
}
}
#endif
