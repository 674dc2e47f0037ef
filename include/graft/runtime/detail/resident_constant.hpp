#pragma once

#include <graft/core/detail/mapping.hpp>
#include <graft/core/tensor.hpp>
#include <graft/runtime/device_memory.hpp>
#include <mutex>

namespace graft::detail::fast {

/// A constant's copy on the device, which the first run that needs it makes.
class ResidentConstant {
 public:
  runtime::Place place(const Tensor& contents, const runtime::DeviceMemory& device) {
    const std::lock_guard lock(mutex_);
    if (!memory_) {
      std::shared_ptr<void> memory = device.allocate(std::ssize(contents.bytes()));
      if (!contents.bytes().empty()) device.upload(contents.bytes(), {memory.get()});
      device.wait();
      release_pages(contents.bytes(), contents.owner());
      memory_ = std::move(memory);
    }
    return {memory_.get()};
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<void> memory_;
};

}  // namespace graft::detail::fast
