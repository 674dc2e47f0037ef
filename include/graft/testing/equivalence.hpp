#pragma once

#include <graft/testing/detail/comparer.hpp>
#include <graft/testing/seeded_inputs.hpp>

namespace graft::testing {

/// Runs both models on the same seeded inputs and compares their outputs in order, at two sizes of each
/// dynamic dimension. Where the original rejects a size or a value, or a size leaves some value empty, others
/// are tried. For an operator without an evaluator, what goes in is compared and what comes out is seeded.
///
/// It is `incomplete` if only one model has such an operator, if the original gives no numbers for an output,
/// or if some call was not reached or was always empty.
[[nodiscard]] inline Comparison compare(const Model& before, const Model& after, const Evaluators& evaluators,
                                        const CompareOptions& options = {}) {
  std::optional<detail::ModelPair> pair;
  try {
    pair.emplace(before, after, evaluators, options);
  } catch (const Error& error) {
    return {Verdict::different, HUGE_VAL, error.what()};
  }
  return detail::Comparer(*pair, options).compare();
}

}  // namespace graft::testing
