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

class Device;

namespace detail {
inline Queue& queue_of(const Device& device);
}

/// A command queue, with a cache of the programs built for it. Copies share both, and several threads may use
/// them at once.
class Device {
 public:
  /// The first of `devices()`. It throws an Error if there is none.
  Device() : Device(first_device()) {}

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
  /// What MLGO tables call it: "g78" for a Mali-G78, and otherwise its name in lower case with hyphens.
  std::string table_name() const { return detail::table_name_of(name()); }

  /// How many programs are in the cache.
  std::size_t program_count() const {
    const auto lock = queue_->lock();
    return queue_->program_count();
  }

  /// Waits until all that is enqueued has run.
  void finish() const {
    detail::must("finish the queue", [&] { return queue().finish(); });
  }

 private:
  friend detail::Queue& detail::queue_of(const Device& device);

  static cl::Device first_device() {
    const std::vector<cl::Device> all = devices();
    if (all.empty())
      detail::fail("there is no OpenCL device: install a GPU's driver, or PoCL to use the CPU");
    return all.front();
  }

  std::shared_ptr<detail::Queue> queue_;
};

inline detail::Queue& detail::queue_of(const Device& device) { return *device.queue_; }

}  // namespace graft::gemm::opencl
