#pragma once

#include <graft/gemm/opencl/detail/queue.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace graft::gemm::opencl {

/// Every available OpenCL device, GPUs first. Empty where no driver is installed.
inline std::vector<cl::Device> devices() {
  std::vector<cl::Platform> platforms;
  detail::status_of([&] { return cl::Platform::get(&platforms); });
  std::vector<cl::Device> gpus, others;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> found;
    detail::status_of([&] { return platform.getDevices(CL_DEVICE_TYPE_ALL, &found); });
    for (const cl::Device& device : found) {
      if (detail::info<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) continue;
      const bool is_gpu = (detail::info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
      (is_gpu ? gpus : others).push_back(device);
    }
  }
  gpus.insert(gpus.end(), others.begin(), others.end());
  return gpus;
}

/// What MLGO tables call a device: "g78" for a Mali-G78, and otherwise its name in lower case with hyphens.
///
/// For a Mali, an Engine next tries Arm Compute Library's other names: "g71" for a G71MP20, "midgard" for a T
/// series, and "5th Gen".
inline std::string table_name_of(const cl::Device& device) {
  return detail::table_name_of(detail::info<std::string>(device, CL_DEVICE_NAME));
}

/// Why graft cannot use a device, which needs a compiler for OpenCL C 1.2 and that many bytes of memory.
/// Empty if it can.
inline std::string why_unusable(const cl::Device& device, Index bytes = 0) {
  const auto text = [&](cl_device_info name) { return detail::info<std::string>(device, name); };
  if (detail::info<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) return "it has no compiler";
  if (const std::string version = text(CL_DEVICE_OPENCL_C_VERSION);
      version.starts_with("OpenCL C 1.0") || version.starts_with("OpenCL C 1.1"))
    return "it has only " + version;
  const auto memory = detail::info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  return std::cmp_less(memory, bytes) ? detail::cat("it has ", memory, " bytes of memory, for ", bytes) : "";
}

/// The first of `devices()` that is usable for that many bytes. It throws an Error if there is none.
inline cl::Device first_usable_device(Index bytes = 0) {
  std::string reasons;
  for (const cl::Device& device : devices()) {
    const std::string reason = why_unusable(device, bytes);
    if (reason.empty()) return device;
    reasons += detail::cat(reasons.empty() ? "" : "; ",
                           detail::quote(detail::info<std::string>(device, CL_DEVICE_NAME)), ": ", reason);
  }
  if (!reasons.empty()) detail::fail("there is no usable OpenCL device: ", reasons);
  detail::fail("there is no OpenCL device: install a GPU's driver, or PoCL to use the CPU");
}

/// The device at that position in `devices()`, or without a number the first that is usable for that many
/// bytes. It throws an Error if there is no such device, or if it is unusable.
inline cl::Device choose_device(std::optional<std::size_t> number, Index bytes = 0) {
  const std::vector<cl::Device> all = devices();
  if (!number || all.empty()) return first_usable_device(bytes);
  if (*number >= all.size())
    detail::fail("there is no device opencl:", *number, "; the last is opencl:", all.size() - 1);
  const std::string problem = why_unusable(all[*number]);
  if (!problem.empty()) detail::fail("cannot use opencl:", *number, ": ", problem);
  return all[*number];
}

class Device;

namespace detail {
inline Queue& queue_of(const Device& device);
}

/// A command queue, with a cache of the programs built for it. Copies share both, and several threads may use
/// them at once.
///
/// They also share the scratch memory for packing, which grows to suit the largest product. A program is
/// built at its first use, and is cached on the disk too. It depends on the types, the clamped config and
/// which strides are 1, but not otherwise on the sizes.
///
/// Unless you have set `CL_HPP_TARGET_OPENCL_VERSION` and `CL_HPP_MINIMUM_OPENCL_VERSION`, graft includes the
/// C++ bindings with both at 120, and leaves neither defined. If you include an OpenCL header earlier, set
/// them yourself.
class Device {
 public:
  /// On the first usable device.
  Device() : Device(first_usable_device()) {}

  /// Makes a context and a queue. `build_options` go to the device's compiler.
  explicit Device(const cl::Device& device, std::string build_options = {}) {
    if (!device()) detail::fail("the OpenCL device is null");
    // Some drivers forget a context that only a queue refers to, so it is held until the Queue holds it.
    const auto context = detail::create<cl::Context>("create a context", device, nullptr, nullptr, nullptr);
    const auto queue =
        detail::create<cl::CommandQueue>("create a queue", context, device, cl_command_queue_properties{0});
    queue_ = std::make_shared<detail::Queue>(queue, std::move(build_options));
  }

  /// Uses the caller's queue. Even on an out-of-order queue, graft's commands run in order with all others.
  explicit Device(const cl::CommandQueue& queue, std::string build_options = {}) {
    if (!queue()) detail::fail("the OpenCL queue is null");
    queue_ = std::make_shared<detail::Queue>(queue, std::move(build_options));
  }

  const cl::CommandQueue& queue() const { return queue_->handle(); }
  const cl::Context& context() const { return queue_->context(); }

  /// As the driver gives it.
  const std::string& name() const { return queue_->capabilities().name; }
  /// What MLGO tables call it.
  std::string table_name() const { return detail::table_name_of(name()); }

  /// How many programs are in the cache.
  std::size_t program_count() const {
    const auto lock = queue_->lock();
    return queue_->program_count();
  }

  /// How many of those were compiled, and not found on the disk.
  std::size_t compiled_count() const {
    const auto lock = queue_->lock();
    return queue_->compiled_count();
  }

  /// Waits until all that is enqueued has run.
  void finish() const {
    detail::must("finish the queue", [&] { return queue().finish(); });
  }

 private:
  friend detail::Queue& detail::queue_of(const Device& device);

  std::shared_ptr<detail::Queue> queue_;
};

inline detail::Queue& detail::queue_of(const Device& device) { return *device.queue_; }

}  // namespace graft::gemm::opencl
