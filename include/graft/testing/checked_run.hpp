#pragma once

#include <graft/ir/clone.hpp>
#include <graft/ir/verify.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <graft/testing/detail/namespace.hpp>
#include <graft/testing/equivalence.hpp>

namespace graft::testing {

/// What `run_checked` found.
struct CheckedRun {
  /// `different` as soon as one change is; otherwise `incomplete` if any change could not be checked in full.
  Verdict verdict = Verdict::same;
  /// The pass that made that change. Empty if the verdict is `same`.
  std::string pass;
  /// How many changes were made, a faulty one included.
  std::size_t changes = 0;
  /// One line on what differs or went unchecked.
  std::string message;
};

/// Runs a step, and after every single rewrite verifies the model and compares it with the original. It stops
/// at the first change of a result, leaving the model as that rewrite left it. Each rewrite costs a run of
/// the whole model, so this is for tests and for finding a fault.
template <class Step>
[[nodiscard]] CheckedRun run_checked(Step step, Model& model, const Evaluators& evaluators,
                                     PassConfig config = {}, const CompareOptions& options = {}) {
  struct Stop {};
  const Model original = clone(model);
  const PassConfig::Observer callers = config.observer() != nullptr ? *config.observer() : nullptr;
  CheckedRun result;
  config.observe([&](const PassInfo& pass) {
    if (callers) callers(pass);
    ++result.changes;
    verify(model);
    const Comparison comparison = compare(original, model, evaluators, options);
    if (comparison.verdict == Verdict::same || comparison.verdict == result.verdict) return;
    result = {comparison.verdict, std::string(pass.name), result.changes,
              detail::cat("after ", pass.name, ": ", comparison.message)};
    if (result.verdict == Verdict::different) throw Stop();
  });
  try {
    detail::run_step(step, model, config);
  } catch (const Stop&) {
    return result;
  }
  return result;
}

}  // namespace graft::testing
