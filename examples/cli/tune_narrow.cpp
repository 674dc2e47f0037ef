// The f16 kernels, which only tuning needs, and the qasymm8 variants.

#include <graft/gemm/tuning/cpu.hpp>

#include "tune.hpp"

graft::gemm::tuning::Candidates cli::narrow_cpu_candidates(graft::mlgo::DataType data_type,
                                                           const graft::gemm::Options& options) {
  using graft::gemm::tuning::cpu_candidates;
  return data_type == graft::mlgo::DataType::f16 ? cpu_candidates<graft::Half>(options)
                                                 : cpu_candidates<std::uint8_t>(options);
}
