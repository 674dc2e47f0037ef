#pragma once

#include <graft/gemm/opencl.hpp>
#include <graft/runtime/backend.hpp>
#include <graft/runtime/detail/opencl/choice.hpp>

namespace graft {

/// Runs a Session's calls on an OpenCL device, where their weights, values and caches stay. Several Sessions
/// may share one.
class OpenClAccelerator final : public Backend, runtime::DeviceMemory {
 public:
  /// The options may have an MLGO table for the device, which picks the tiles of the products.
  explicit OpenClAccelerator(const gemm::opencl::Device& device = {},
                             const gemm::opencl::Options& options = {})
      : target_(device, gemm::opencl::detail::queue_of(device).capabilities(), options) {}

  /// These four are what a Session asks of a Backend.
  std::optional<runtime::Routine> prepare(const runtime::Request& request) const override {
    return detail::fast::on_opencl::routine_for(request, target_);
  }
  const runtime::DeviceMemory* memory() const override { return this; }
  std::shared_ptr<const void> load(const runtime::Weights& weights) const override {
    return detail::fast::on_opencl::load_weights(weights, target_);
  }
  bool fuses(const runtime::Stage& stage) const override { return detail::fast::on_opencl::has_code(stage); }

 private:
  static const cl::Buffer& buffer_at(runtime::Place place) {
    return *static_cast<const cl::Buffer*>(place.memory);
  }

  std::shared_ptr<void> allocate(gemm::Index bytes) const override {
    return std::make_shared<cl::Buffer>(target_.allocate(bytes));
  }

  void upload(std::span<const std::byte> from, runtime::Place to) const override {
    target_.queue().in_order("copy to the device", [&] {
      return target_.device.queue().enqueueWriteBuffer(
          buffer_at(to), CL_FALSE, static_cast<std::size_t>(to.offset), from.size(), from.data());
    });
  }

  void download(runtime::Place from, std::span<std::byte> to) const override {
    target_.queue().in_order("copy from the device", [&] {
      return target_.device.queue().enqueueReadBuffer(
          buffer_at(from), CL_FALSE, static_cast<std::size_t>(from.offset), to.size(), to.data());
    });
  }

  void wait() const override { target_.device.finish(); }

  detail::fast::on_opencl::Target target_;
};

}  // namespace graft
