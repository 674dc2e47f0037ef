#pragma once

#include <graft/core/detail/scratch_folder.hpp>
#include <graft/toolkit/detail/compare.hpp>
#include <graft/toolkit/detail/pass_plan.hpp>

namespace graft::detail::toolkit {

/// The copy's weights are mapped, so they outlive the scratch files.
template <class = void>
Model written_and_read_back(const Model& model, Extension extension) try {
  const std::string& format = model.format().format();
  if (format.empty()) return clone(model);
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / cat("model.", format == "openvino" ? "xml" : format);
  graft::save(model, path, extension);
  return graft::load(path, extension);
} catch (const Error& error) {
  throw error.within("the check's copy of the output");
}

/// Compares an original with the file that the plan's result would be saved as.
template <class = void>
class Check {
 public:
  Check(const PassPlan& plan, const OptimizeOptions& options, Extension extension)
      : plan_(plan), options_(options), extension_(extension) {}

  /// Throws a CheckError if they differ, naming the first pass at fault, and if nothing could be compared.
  ModelComparison run(Model original, const Model& model) const {
    const std::vector<Model> after = entry_graphs(written_and_read_back(model, extension_), extension_);
    std::vector<Model> before = entry_graphs(std::move(original), extension_);
    ModelComparison result = agreement(before, after);
    // Raising converts operators that have no evaluator, so only the raised model may be fit to judge the
    // passes.
    if (result.verdict != testing::Verdict::same && options_.opset) {
      plan_.raise(before.front());
      ModelComparison raised = agreement(before, after);
      if (raised.compared_any && (raised.verdict == testing::Verdict::same || !result.compared_any)) {
        raised.verdict = testing::Verdict::incomplete;
        raised.message += "; not checked: raising the opset";
        return raised;
      }
    }
    if (!result.compared_any) throw CheckError(false, result.message);
    return result;
  }

 private:
  ModelComparison agreement(const std::vector<Model>& before, const std::vector<Model>& after) const {
    testing::CompareOptions options{.given = options_.check_inputs, .progress = options_.progress};
    FileComparison result = compare_files(before, after, options, extension_);
    if (!result.differs()) return result;
    if (result.last_graph != 0) options.given.clear();
    const std::string sizes = result.sizes.empty() ? "" : ", with " + to_string(result.sizes.back());
    throw CheckError(true, cat(result.message, sizes, "; ", culprit(before[result.last_graph], options)));
  }

  /// The pass behind each of the plan's first `limit` changes. The model is left as the last of them leaves
  /// it.
  std::vector<std::string> first_changes(Model& model, std::size_t limit) const {
    struct Stop {};
    std::vector<std::string> passes;
    try {
      plan_.run(model, [&](const PassInfo& pass) {
        passes.emplace_back(pass.name);
        if (passes.size() == limit) throw Stop();
      });
    } catch (const Stop&) {
      return passes;
    }
    return passes;
  }

  /// Found by bisection, since each comparison runs the whole model.
  std::string culprit(const Model& original, const testing::CompareOptions& options) const {
    Model finished = clone(original);
    const std::vector<std::string> passes = first_changes(finished, SIZE_MAX);
    std::size_t sound = 0;
    std::size_t faulty = passes.size() + 1;
    while (faulty - sound > 1) {
      const std::size_t middle = (sound + faulty) / 2;
      Model model = clone(original);
      first_changes(model, middle);
      const bool differ =
          compare_graphs(original, model, options, extension_).verdict == testing::Verdict::different;
      (differ ? faulty : sound) = middle;
    }
    return faulty <= passes.size() ? "the first pass at fault is " + passes[faulty - 1]
                                   : "no pass is at fault, but writing the file or reading it back";
  }

  const PassPlan& plan_;
  const OptimizeOptions& options_;
  Extension extension_;
};

}  // namespace graft::detail::toolkit
