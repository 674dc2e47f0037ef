#include "run.hpp"

#if defined(GRAFT_CLI_OPENCL)

#include <graft/runtime/opencl.hpp>

std::shared_ptr<const graft::Accelerator> cli::opencl_accelerator(
    const std::optional<graft::mlgo::Table>& table) {
  namespace opencl = graft::gemm::opencl;
  return std::make_shared<graft::OpenClAccelerator>(opencl::Device(), opencl::Options{table});
}

#else

std::shared_ptr<const graft::Accelerator> cli::opencl_accelerator(
    const std::optional<graft::mlgo::Table>& /*table*/) {
  throw graft::Error("this graft was built without OpenCL: install its loader and C++ headers, and rebuild");
}

#endif
