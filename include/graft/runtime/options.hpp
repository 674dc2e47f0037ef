#pragma once

#include <graft/gemm/engine.hpp>
#include <memory>

namespace graft {

class Backend;
class Evaluators;

/// The type in which a Session multiplies. The list may grow.
///
/// With `bf16`, f32 dense layers, convolutions and attention round both factors to bf16, and sum in f32. A
/// value that only the next such layer reads is stored in bf16. All else stays f32, as do these layers, which
/// would gain nothing:
///
/// - depthwise and small first layers, layers that sum fewer than 32 terms, and layers with quantised
///   weights;
/// - layers on Winograd's method, unless the image has fewer than 512 pixels or the processor has AMX or SME;
/// - attention with fewer than about 64 queries or keys.
enum class Precision : std::uint8_t { f32, bf16 };

/// How a Session runs. It gains only trailing fields with defaults.
struct SessionOptions {
  /// The instruction set and the threads of all kernels, and an MLGO table to pick the kernel of each matrix
  /// product. Unless it has a `parallel_for`, the Session starts threads of its own, which help one run at a
  /// time and sleep when idle.
  gemm::Options gemm{};
  /// Whether 3x3 convolutions may use Winograd's method, F(4x4, 3x3). It is faster, but has about ten times
  /// the rounding error and five times the weights. If it gives NaN or a value beyond about 1e18, the layer
  /// is computed again without it.
  bool winograd = true;
  /// A back end that runs whatever it can, such as an OpenClAccelerator. The CPU runs the rest.
  std::shared_ptr<const Backend> accelerator{};
  /// The evaluators to use in place of the built-in ones, such as those from `evaluators_of`. They must
  /// outlive the Session.
  const Evaluators* evaluators = nullptr;
  /// Lets f32 dense layers, convolutions and attention round their factors to bf16, where `uses_bf16` says
  /// so.
  Precision precision = Precision::f32;
};

/// Whether a Session with these options multiplies in bf16. For that they must ask for it and have no
/// accelerator, and either the processor has bf16 instructions or the options force an instruction set.
inline bool uses_bf16(const SessionOptions& options) {
  using enum gemm::InstructionSet;
  return options.precision == Precision::bf16 && !options.accelerator &&
         (options.gemm.instruction_set || is_supported(avx512_bf16) || is_supported(amx) ||
          is_supported(neon_bf16) || is_supported(sme));
}

}  // namespace graft
