#pragma once

#include <graft/eval/inputs.hpp>
#include <graft/gemm/engine.hpp>
#include <string>

namespace graft::detail {

using FloatEngine = gemm::Engine<float>;

/// A size to plan for where the graph leaves it open.
inline std::int64_t expected_size(const Dim& size) { return size.constant().value_or(128); }

/// A matrix, or the first of several, that may be misaligned, for packing.
inline auto unaligned_matrix(const Tensor& tensor, std::int64_t rows, std::int64_t columns) {
  return gemm::unaligned_matrix<float>(tensor.bytes().data(), rows, columns);
}

/// An f32 call that runs on the GEMM engine, with its constant operand packed. It is the node's kernel info.
class GemmKernel : public KernelInfo {
 public:
  /// What one run did.
  struct Work {
    gemm::Choice choice;
    double flops = 0;
  };

  /// Operands must be aligned, apart from the packed one.
  virtual Tensor run(Inputs x, Work& work) const = 0;

  /// Whether operand 1 was packed, so that `run` reads only its extents.
  virtual bool packs_weights() const = 0;

 protected:
  explicit GemmKernel(std::shared_ptr<const FloatEngine> engine)
      : KernelInfo({}), engine_(std::move(engine)) {}

  const FloatEngine& engine() const { return *engine_; }

  /// `is_final` if the graph fixes the sizes that the choice depends on.
  void set_name(const gemm::Choice& choice, bool is_final) {
    name = to_string(choice) + (is_final ? "" : ", or as the sizes suggest");
  }

 private:
  std::shared_ptr<const FloatEngine> engine_;
};

}  // namespace graft::detail
