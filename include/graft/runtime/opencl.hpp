#pragma once

#include <graft/gemm/opencl.hpp>
#include <graft/runtime/options.hpp>

namespace graft {

/// Multiplies on an OpenCL device, where the weights stay. The other operand and the result are copied.
class OpenClAccelerator final : public Accelerator {
 public:
  /// The options may have an MLGO table for the device.
  explicit OpenClAccelerator(const gemm::opencl::Device& device = {}, gemm::opencl::Options options = {})
      : engine_(std::make_shared<const gemm::opencl::Engine<float>>(device, std::move(options))) {}

  /// Packs the weights on the device.
  Product load(const gemm::Matrix<const float>& weights, gemm::Index expected_rows) const override {
    namespace opencl = gemm::opencl;
    const opencl::PackedB<float> packed =
        engine_->pack_b(opencl::upload(engine_->device(), weights), expected_rows);
    const auto multiply = [engine = engine_, packed](const gemm::Matrix<const float>& a,
                                                     const gemm::Matrix<float>& c) {
      const auto result = opencl::allocate<float>(engine->device(), c.rows, c.columns);
      engine->multiply(opencl::upload(engine->device(), a), packed, result);
      opencl::download(engine->device(), result, c);
    };
    return {"opencl " + to_string(packed.choice()), multiply};
  }

 private:
  std::shared_ptr<const gemm::opencl::Engine<float>> engine_;
};

}  // namespace graft
