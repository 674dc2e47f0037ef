#pragma once

#include <functional>
#include <graft/gemm/engine.hpp>
#include <memory>
#include <string>

namespace graft {

class Evaluators;

/// Something other than the CPU that multiplies by constant weights. `<graft/runtime/opencl.hpp>` has one.
class Accelerator {
 public:
  /// Weights that have been loaded. It gains only trailing fields with defaults.
  struct Product {
    /// What a profile calls it.
    std::string kernel;
    /// `c = a * weights`, both on the host. Several threads may call it at once.
    std::function<void(const gemm::Matrix<const float>& a, const gemm::Matrix<float>& c)> multiply;
  };

  virtual ~Accelerator() = default;

  /// Takes a copy of the weights, for an `a` of about `expected_rows`.
  virtual Product load(const gemm::Matrix<const float>& weights, gemm::Index expected_rows) const = 0;
};

/// What a Session's products multiply in. The list may grow.
enum class Precision : std::uint8_t { f32, bf16 };

/// How a Session runs. It gains only trailing fields with defaults.
struct SessionOptions {
  /// The instruction set and the threads of all kernels, and a loaded MLGO table.
  gemm::Options gemm{};
  /// Whether 3x3 convolutions may use Winograd's method, which is faster but rounds about ten times as much.
  bool winograd = true;
  /// Where f32 dense layers and convolutions that have constant weights and one group multiply.
  std::shared_ptr<const Accelerator> accelerator{};
  /// If it is not null, these take the place of the op set's. They must outlive the Session.
  const Evaluators* evaluators = nullptr;
  /// Lets f32 dense layers, convolutions and attention round their factors to bf16, where `uses_bf16` says
  /// so.
  Precision precision = Precision::f32;
};

/// Whether bf16 is asked for, and the processor has instructions for it or the options force an instruction
/// set.
inline bool uses_bf16(const SessionOptions& options) {
  using enum gemm::InstructionSet;
  return options.precision == Precision::bf16 && !options.accelerator &&
         (options.gemm.instruction_set || is_supported(avx512_bf16) || is_supported(amx) ||
          is_supported(neon_bf16) || is_supported(sme));
}

}  // namespace graft
