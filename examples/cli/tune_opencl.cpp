#include "tune.hpp"

#if defined(GRAFT_CLI_OPENCL)

#include <graft/gemm/tuning/opencl.hpp>

graft::gemm::tuning::Candidates cli::opencl_candidates(graft::mlgo::DataType data_type) {
  namespace tuning = graft::gemm::tuning;
  const graft::gemm::opencl::Device device;
  if (data_type == graft::mlgo::DataType::f32) return tuning::opencl_candidates<float>(device);
  if (data_type == graft::mlgo::DataType::f16) return tuning::opencl_candidates<graft::Half>(device);
  return tuning::opencl_candidates<std::uint8_t>(device);
}

#else

graft::gemm::tuning::Candidates cli::opencl_candidates(graft::mlgo::DataType /*data_type*/) {
  throw graft::Error("this graft was built without OpenCL: install its loader and C++ headers, and rebuild");
}

#endif
