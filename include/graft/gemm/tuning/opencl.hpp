#pragma once

// OpenCL configs as candidates. Link with the OpenCL loader.

#include <graft/gemm/opencl.hpp>
#include <graft/gemm/tuning/candidates.hpp>
#include <graft/gemm/tuning/detail/opencl_variants.hpp>
#include <vector>

namespace graft::gemm::tuning {

/// The given configs on a device. A timing covers enqueueing products and waiting for them, but no transfer.
template <class T>
Candidates opencl_candidates(const opencl::Device& device, const std::vector<opencl::Config>& configs) {
  Candidates candidates{
      .device = device.table_name(), .data_type = detail::data_type_of<T>, .can_pack_a = false};
  for (const opencl::Config& config : configs) candidates.variants.push_back(detail::leaf_of(config));
  candidates.prepare = [device, leaves = candidates.variants](const Problem& problem) {
    return detail::opencl_runs<T>(device, leaves, problem);
  };
  candidates.wait = [device] { device.finish(); };
  const auto handle = opencl::detail::info<cl::Device>(device.queue(), CL_QUEUE_DEVICE);
  candidates.cores = opencl::detail::info<cl_uint>(handle, CL_DEVICE_MAX_COMPUTE_UNITS);
  return candidates;
}

/// Configs that suit the kind of device. A GPU with local memory of its own, but never a Mali, also gets the
/// `work_group` family with 64 to 256 work-items. The list may change.
template <class T>
Candidates opencl_candidates(const opencl::Device& device) {
  return opencl_candidates<T>(device, detail::configs_for(opencl::detail::queue_of(device).capabilities()));
}

}  // namespace graft::gemm::tuning
