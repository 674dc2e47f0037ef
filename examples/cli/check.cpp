#include "check.hpp"

#include <graft/ir/clone.hpp>

#include "compare.hpp"
#include "model_file.hpp"
#include "scratch_folder.hpp"

namespace cli {
namespace {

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

/// Found by bisection, since each comparison runs the whole model.
std::string culprit(const graft::Model& original, const PassPlan& plan,
                    const graft::testing::CompareOptions& options) {
  graft::Model finished = clone(original);
  const std::vector<std::string> passes = first_changes(finished, plan, SIZE_MAX);
  std::size_t sound = 0;
  std::size_t faulty = passes.size() + 1;
  while (faulty - sound > 1) {
    const std::size_t middle = (sound + faulty) / 2;
    graft::Model model = clone(original);
    first_changes(model, plan, middle);
    const bool differ =
        compare_graphs(original, model, options).verdict == graft::testing::Verdict::different;
    (differ ? faulty : sound) = middle;
  }
  return faulty <= passes.size() ? "the first pass at fault is " + passes[faulty - 1]
                                 : "no pass is at fault, but writing the file or reading it back";
}

/// The model's weights are mapped, so they outlive the scratch files.
graft::Model written_and_read_back(const graft::Model& model, const std::string& output) {
  const ScratchFolder folder;
  const std::string path = folder.path() / std::filesystem::path(output).filename();
  try {
    save(model, path);
    return load(path);
  } catch (const graft::Error& error) {
    throw error.within("the check's copy of the output");
  }
}

/// Throws if they differ.
CompareResult agreement(const std::vector<graft::Model>& before, const std::vector<graft::Model>& after,
                        const PassPlan& plan, const std::vector<graft::Tensor>& given) {
  CompareResult result = compare_files(before, after, {.given = given});
  if (!result.differ) return result;
  const std::string sizes = result.sizes.empty() ? "" : ", with " + sizes_text(result.sizes.back());
  const graft::testing::CompareOptions options{.given = result.last_graph == 0 ? given
                                                                               : decltype(options.given)()};
  throw graft::Error("the check failed, so nothing was written",
                     result.message + sizes + "; " + culprit(before[result.last_graph], plan, options));
}

}  // namespace

CompareResult check(graft::Model original, const graft::Model& model, const PassPlan& plan,
                    const OptArguments& arguments, const std::vector<graft::Tensor>& given) {
  const std::vector<graft::Model> after = entry_graphs(written_and_read_back(model, arguments.output));
  std::vector<graft::Model> before = entry_graphs(std::move(original));
  CompareResult result = agreement(before, after, plan, given);
  // Raising converts operators that have no evaluator, so only the raised model may be fit to judge the
  // passes.
  if (!result.complete && arguments.opset) {
    plan.raise(before.front());
    CompareResult raised = agreement(before, after, plan, given);
    if (raised.compared_any && (raised.complete || !result.compared_any)) {
      raised.complete = false;
      raised.message += "; not checked: raising the opset";
      return raised;
    }
  }
  if (!result.compared_any) {
    throw graft::Error("the check compared nothing, so nothing was written",
                       result.message + "; --input gives inputs to check with");
  }
  return result;
}

}  // namespace cli
