#pragma once

// The two uses of OpenCL, on the first GPU or else any device. The command has them only with
// GRAFT_WITH_OPENCL.

#include <graft/gemm/tuning/candidates.hpp>
#include <graft/runtime/options.hpp>

#ifdef GRAFT_WITH_OPENCL
#include <graft/gemm/tuning/opencl.hpp>
#include <graft/runtime/opencl.hpp>
#endif

namespace graft::detail::cli {

#ifdef GRAFT_WITH_OPENCL

inline std::shared_ptr<const Accelerator> opencl_accelerator(const std::optional<mlgo::Table>& table) {
  return std::make_shared<OpenClAccelerator>(gemm::opencl::Device(), gemm::opencl::Options{table});
}

inline gemm::tuning::Candidates opencl_candidates(mlgo::DataType data_type) {
  const gemm::opencl::Device device;
  if (!is_strict(data_type)) fail("there are no OpenCL kernels for ", data_type);
  if (data_type == mlgo::DataType::f32) return gemm::tuning::opencl_candidates<float>(device);
  if (data_type == mlgo::DataType::f16) return gemm::tuning::opencl_candidates<Half>(device);
  return gemm::tuning::opencl_candidates<std::uint8_t>(device);
}

#else

[[noreturn]] inline void fail_without_opencl() {
  fail("this graft was built without OpenCL: install its loader and C++ headers, and rebuild");
}

inline std::shared_ptr<const Accelerator> opencl_accelerator(const std::optional<mlgo::Table>& /*table*/) {
  fail_without_opencl();
}

inline gemm::tuning::Candidates opencl_candidates(mlgo::DataType /*data_type*/) { fail_without_opencl(); }

#endif

}  // namespace graft::detail::cli
