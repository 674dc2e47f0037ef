#pragma once

#include <graft/gemm/engine.hpp>
#include <memory>

namespace graft {

class Backend;
class Evaluators;

/// What a Session's products multiply in. The list may grow.
enum class Precision : std::uint8_t { f32, bf16 };

/// How a Session runs. It gains only trailing fields with defaults.
struct SessionOptions {
  /// The instruction set and the threads of all kernels, and a loaded MLGO table.
  gemm::Options gemm{};
  /// Whether 3x3 convolutions may use Winograd's method, which is faster but rounds about ten times as much.
  bool winograd = true;
  /// A back end that runs whatever it can, such as an OpenClAccelerator. The CPU runs the rest.
  std::shared_ptr<const Backend> accelerator{};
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
