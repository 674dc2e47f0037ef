#pragma once

#include <functional>
#include <graft/eval/evaluators.hpp>

namespace graft {

/// Computes one call's results from its operands, which need not be aligned. Its errors name the call.
using Kernel = std::function<std::vector<Tensor>(std::span<const Tensor> operands)>;

/// Gives the Kernel for a call, or an empty one if there is none.
using KernelChooser = std::function<Kernel(Node call)>;

/// The Kernel that runs a call on its evaluator, or an empty one if it has none for its element types.
inline Kernel plain_kernel(Node call, const Evaluators& evaluators) {
  if (!evaluators.accepts(call)) return {};
  return [call, evaluators](std::span<const Tensor> operands) { return evaluators.run(call, operands); };
}

}  // namespace graft
