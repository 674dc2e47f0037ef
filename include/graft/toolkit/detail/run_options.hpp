#pragma once

#include <graft/core/detail/system/process.hpp>
#include <graft/mlgo/read.hpp>
#include <graft/toolkit/files.hpp>
#include <graft/toolkit/run_options.hpp>

#ifdef GRAFT_WITH_OPENCL
#include <graft/runtime/opencl.hpp>
#endif

namespace graft {
namespace detail::toolkit {

#ifdef GRAFT_WITH_OPENCL

/// A driver's threads are not in the child of a fork, which would wait for them for ever.
inline bool has_forked_since_opencl() {
  static const int first_user = os::process_id();
  return first_user != os::process_id();
}

inline constexpr std::string_view fork_problem = "this process is a fork of one that had used OpenCL";

inline void add_opencl_devices(std::vector<DeviceInfo>& list) {
  const bool has_forked = has_forked_since_opencl();
  std::size_t number = 0;
  for (const cl::Device& device : gemm::opencl::devices()) {
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
    const char* const kind = (type & CL_DEVICE_TYPE_GPU) != 0   ? "gpu"
                             : (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu"
                                                                : "other";
    list.push_back({cat("opencl:", number++), device.getInfo<CL_DEVICE_NAME>(), kind,
                    gemm::opencl::table_name_of(device), device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
                    has_forked ? std::string(fork_problem) : gemm::opencl::why_unusable(device)});
  }
}

template <class = void>
void move_to_opencl(SessionOptions& options, std::string_view id, const Model& model) {
  if (has_forked_since_opencl()) fail("cannot use ", id, ": ", fork_problem);
  gemm::Index bytes = 0;
  for_each_node(model.graph(), [&](Node node) {
    if (const auto constant = node.as<Constant>()) bytes += std::ssize(constant->bytes());
  });
  options.accelerator = std::make_shared<OpenClAccelerator>(
      gemm::opencl::Device(gemm::opencl::choose_device(opencl_number(id), bytes)),
      gemm::opencl::Options{std::exchange(options.gemm.table, {})});
}

#else

inline void add_opencl_devices(std::vector<DeviceInfo>& /*list*/) {}

inline void move_to_opencl(SessionOptions& /*options*/, std::string_view /*id*/, const Model& /*model*/) {
  fail_without_opencl();
}

#endif

}  // namespace detail::toolkit

template <class>
std::vector<DeviceInfo> list_devices() {
  const std::string set(gemm::Engine<float>().device());
  std::vector<DeviceInfo> list{{"cpu", "graft's own kernels for " + set, "cpu", set}};
  detail::toolkit::add_opencl_devices(list);
  return list;
}

template <class>
SessionOptions session_options(const Model& model, const RunOptions& options, Extension extension) {
  check_device_name(options.device);
  if (options.threads < 1 || options.threads > 1024)
    throw UsageError(detail::cat("the threads must be from 1 to 1024, not ", options.threads));
  SessionOptions made{.evaluators = &evaluators_of(extension), .precision = options.precision};
  made.gemm.threads.count = options.threads;
  if (!options.instruction_set.empty())
    made.gemm.instruction_set = instruction_set_named(options.instruction_set);
  if (!options.table.empty()) made.gemm.table = mlgo::read(options.table);
  if (options.device != "cpu") detail::toolkit::move_to_opencl(made, options.device, model);
  return made;
}

}  // namespace graft
