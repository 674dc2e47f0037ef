#pragma once

#include <graft/testing/detail/comparer.hpp>
#include <graft/testing/seeded_inputs.hpp>

namespace graft::testing {

/// Runs both models on the same seeded inputs and compares their outputs in order, at two sizes of each
/// dynamic dimension. Where the original rejects a size or a value, others are tried. An output that depends
/// on an operator without an evaluator, or for which the original gives no numbers, makes it `incomplete`.
/// So does a branch or a loop's body that none of the inputs reaches.
[[nodiscard]] inline Comparison compare(const Model& before, const Model& after, const Evaluators& evaluators,
                                        const CompareOptions& options = {}) {
  return detail::Comparer(before, after, evaluators, options).compare();
}

}  // namespace graft::testing
