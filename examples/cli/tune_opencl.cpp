#include "tune.hpp"

#if defined(GRAFT_CLI_OPENCL)

#include <graft/gemm/tuning/opencl.hpp>

graft::gemm::tuning::Candidates cli::opencl_candidates(graft::mlgo::DataType data_type) {
  const graft::gemm::opencl::Device device;
  if (data_type == graft::mlgo::DataType::f16)
    return graft::gemm::tuning::opencl_candidates<graft::Half>(device);
  if (data_type != graft::mlgo::DataType::f32) throw graft::Error("the OpenCL kernels have no qasymm8");
  return graft::gemm::tuning::opencl_candidates<float>(device);
}

#else

graft::gemm::tuning::Candidates cli::opencl_candidates(graft::mlgo::DataType /*data_type*/) {
  throw graft::Error("this graft was built without OpenCL: install its loader and C++ headers, and rebuild");
}

#endif
