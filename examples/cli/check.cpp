#include "check.hpp"

#include <graft/eval.hpp>
#include <graft/ir/clone.hpp>
#include <graft/testing/equivalence.hpp>

namespace cli {
namespace {

using graft::testing::Verdict;

graft::testing::Comparison compared(const graft::Model& original, const graft::Model& model) {
  return graft::testing::compare(original, model, graft::standard_evaluators());
}

/// The pass behind each of the plan's first `limit` changes. The model is left as the last of them leaves it.
std::vector<std::string> first_changes(graft::Model& model, const PassPlan& plan, std::size_t limit) {
  struct Stop {};
  std::vector<std::string> passes;
  try {
    plan.run(model, [&](const graft::PassInfo& pass) {
      passes.emplace_back(pass.name);
      if (passes.size() == limit) throw Stop();
    });
  } catch (const Stop&) {
    return passes;
  }
  return passes;
}

/// Found by bisection, since each comparison runs the whole model. Empty if no pass is at fault.
std::string faulty_pass(const graft::Model& original, const PassPlan& plan) {
  graft::Model finished = clone(original);
  const std::vector<std::string> passes = first_changes(finished, plan, SIZE_MAX);
  std::size_t sound = 0;
  std::size_t faulty = passes.size() + 1;
  while (faulty - sound > 1) {
    const std::size_t middle = (sound + faulty) / 2;
    graft::Model model = clone(original);
    first_changes(model, plan, middle);
    (compared(original, model).verdict == Verdict::different ? faulty : sound) = middle;
  }
  return faulty <= passes.size() ? passes[faulty - 1] : "";
}

}  // namespace

CheckResult check(const graft::Model& original, const graft::Model& model, const PassPlan& plan) {
  const graft::testing::Comparison comparison = compared(original, model);
  if (comparison.verdict != Verdict::different)
    return {comparison.verdict == Verdict::same, comparison.largest_difference, comparison.message};
  const std::string pass = faulty_pass(original, plan);
  throw graft::Error("the check failed, so nothing was written",
                     comparison.message + (pass.empty() ? "" : "; the first pass at fault is " + pass));
}

}  // namespace cli
