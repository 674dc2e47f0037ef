// The main tiles of the processors that could not be timed, each as a function of its own, for estimate.py.

#include <graft/gemm/detail/micro_kernel.hpp>
#include <graft/gemm/instruction_set.hpp>

using graft::BFloat16;
using graft::Half;
using graft::gemm::Block;
using namespace graft::gemm::detail;

template <class Isa, int Rows, int Columns>
[[gnu::always_inline]] inline void run_packed(const TileJob& job) {
  MicroKernel<Isa, typename Isa::Element, Rows, Columns / Isa::lanes, false, false>::compute(job);
}

extern "C" {
#if defined(__aarch64__)
[[gnu::flatten]] void loop_neon_f32(const TileJob& job) { run_packed<NeonFloats, 5, 16>(job); }
[[gnu::flatten]] void loop_neon_f16(const TileJob& job) { run_packed<NeonShorts<Half>, 5, 16>(job); }
[[gnu::flatten]] void loop_neon_bytes(const TileJob& job) { run_packed<NeonBytes, 4, 16>(job); }
[[gnu::flatten]] void loop_neon_fp16(const TileJob& job) { run_packed<NeonHalfSums, 5, 32>(job); }
[[gnu::flatten]] void loop_neon_dot(const TileJob& job) { run_packed<NeonDotBytes, 5, 16>(job); }
[[gnu::flatten]] void loop_neon_i8mm(const TileJob& job) { run_packed<NeonMatrixBytes, 4, 16>(job); }
[[gnu::flatten]] void loop_neon_bf16(const TileJob& job) { run_packed<NeonMatrixBFloats, 8, 12>(job); }
void call_scalable(const Block<float>& floats, const Block<Byte>& bytes) {
  SveKernel<float>::multiply<6, 4>(floats);
  SveKernel<Byte>::multiply<6, 4>(bytes);
  SmeKernel<float>::multiply<2, 2>(floats);
  SmeKernel<Byte>::multiply<2, 2>(bytes);
}
#elif defined(__x86_64__)
GRAFT_AVX2 [[gnu::flatten]] void loop_avx_vnni(const TileJob& job) {
  run_packed<AvxVnniBytes<VexDot>, 6, 16>(job);
}
void call_tiles(const Block<BFloat16>& floats, const Block<Byte>& bytes) {
  TileKernel<BFloat16>::multiply<32, 2>(floats);
  TileKernel<Byte>::multiply<32, 2>(bytes);
}
#endif
}
