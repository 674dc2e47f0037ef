#pragma once

#include <graft/core/detail/kept.hpp>
#include <graft/eval/activation.hpp>
#include <graft/eval/arithmetic.hpp>
#include <graft/eval/attention.hpp>
#include <graft/eval/batched_gemm.hpp>
#include <graft/eval/bitwise.hpp>
#include <graft/eval/channels_last.hpp>
#include <graft/eval/channels_last_blocks.hpp>
#include <graft/eval/circle.hpp>
#include <graft/eval/conversion.hpp>
#include <graft/eval/convolution.hpp>
#include <graft/eval/cumulative.hpp>
#include <graft/eval/detection.hpp>
#include <graft/eval/dynamic_quantization.hpp>
#include <graft/eval/einsum.hpp>
#include <graft/eval/evaluators.hpp>
#include <graft/eval/exponential.hpp>
#include <graft/eval/further_results.hpp>
#include <graft/eval/gated.hpp>
#include <graft/eval/generation.hpp>
#include <graft/eval/indexing.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/eval/interpreter.hpp>
#include <graft/eval/linear_quantization.hpp>
#include <graft/eval/local_normalization.hpp>
#include <graft/eval/logic.hpp>
#include <graft/eval/math.hpp>
#include <graft/eval/matrix.hpp>
#include <graft/eval/movement.hpp>
#include <graft/eval/normalization.hpp>
#include <graft/eval/ov/attention.hpp>
#include <graft/eval/ov/blocks.hpp>
#include <graft/eval/ov/detection.hpp>
#include <graft/eval/ov/edges.hpp>
#include <graft/eval/ov/interpolate.hpp>
#include <graft/eval/ov/movement.hpp>
#include <graft/eval/ov/normalization.hpp>
#include <graft/eval/ov/quantization.hpp>
#include <graft/eval/ov/recurrent.hpp>
#include <graft/eval/pooling.hpp>
#include <graft/eval/qlinear.hpp>
#include <graft/eval/quantized.hpp>
#include <graft/eval/rearrangement.hpp>
#include <graft/eval/recurrent.hpp>
#include <graft/eval/reduction.hpp>
#include <graft/eval/resize.hpp>
#include <graft/eval/scalar.hpp>
#include <graft/eval/scatter.hpp>
#include <graft/eval/selection.hpp>
#include <graft/eval/shape.hpp>
#include <graft/eval/spectrum.hpp>
#include <graft/eval/strided_slice.hpp>
#include <graft/eval/tflite.hpp>
#include <graft/eval/warping.hpp>
#include <graft/ops.hpp>
#include <graft/ops/trigonometry.hpp>

namespace graft {

#ifdef GRAFT_EXTERN_EVALUATORS
extern template const Evaluators& Evaluators::of<op::All>();
#endif

/// The evaluators of the built-in node types. To compile them only once, see eval/instantiate.hpp.
inline const Evaluators& standard_evaluators() { return Evaluators::of<op::All>(); }

namespace detail::eval {

class JoinedEvaluators {
 public:
  explicit JoinedEvaluators(const Evaluators& own) : entries_(merged(own)), evaluators_(entries_) {}
  JoinedEvaluators(const JoinedEvaluators&) = delete;
  JoinedEvaluators& operator=(const JoinedEvaluators&) = delete;

  const Evaluators& operator*() const { return evaluators_; }

 private:
  static std::vector<EvaluatorEntry> merged(const Evaluators& own) {
    const std::span standard = standard_evaluators().entries_;
    std::vector<EvaluatorEntry> all(standard.size() + own.entries_.size());
    std::merge(standard.begin(), standard.end(), own.entries_.begin(), own.entries_.end(), all.begin());
    return all;
  }

  std::vector<EvaluatorEntry> entries_;
  Evaluators evaluators_;
};

template <class>
const Evaluators& standard_evaluators_and(const Evaluators* own) {
  return own != nullptr ? *kept<JoinedEvaluators>(*own) : standard_evaluators();
}

}  // namespace detail::eval

}  // namespace graft
