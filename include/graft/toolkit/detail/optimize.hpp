#pragma once

#include <graft/ir/verify.hpp>
#include <graft/toolkit/detail/check.hpp>
#include <graft/toolkit/detail/opset_advice.hpp>
#include <graft/toolkit/detail/pass_plan.hpp>
#include <graft/toolkit/detail/surgery.hpp>
#include <graft/toolkit/optimize.hpp>

namespace graft {
namespace detail::toolkit {

/// Simplifying can show a runtime that a branch does not fit, where before it could not tell and loaded the
/// model. The plan then starts again with the passes that cannot.
inline void run_on_graph(PassPlan& plan, Model& model, OptimizeResult& result) {
  const bool is_at_risk = passes::detail::may_expose_a_misfit(model);
  Model before = is_at_risk ? clone(model) : Model();
  Report report = plan.run(model);
  if (const Node misfit = is_at_risk && report.changed() ? find_misfit_in_bodies(model) : Node()) {
    result.warnings.push_back(cat("constants and sizes were left as they are, because ", misfit,
                                  " would fail if its branch were taken"));
    plan.keep_only_size_blind();
    model = std::move(before);
    report = plan.run(model);
  }
  result.report += report;
}

/// Goes on to a TFLite file's further signatures and its bodies, and then says what a user should know.
inline void finish(const PassPlan& plan, Model& model, std::optional<int> opset, Extension extension,
                   OptimizeResult& result) {
  if (has_subgraphs(model)) {
    std::vector<std::size_t> numbers = tflite::entry_subgraphs(model);
    for (const std::size_t body : tflite::body_subgraphs(model)) {
      if (std::count(numbers.begin(), numbers.end(), body) == 0) numbers.push_back(body);
    }
    for_each_other_subgraph(model, numbers, extension, [&] { result.report += plan.run(model); });
  }
  for (const std::string& pass : result.report.still_firing())
    result.warnings.push_back(pass + " was still making changes when the pipeline stopped");
  heed_runtime_limits(model, opset, extension, result);
}

inline void make_circle(Model& model, Extension extension) {
  if (!has_subgraphs(model)) fail("only a TFLite model can become a Circle one");
  model.set_target(
      tflite::detail::make_target(tflite::Format::circle, FormatTables::of(extension).for_tflite()));
}

/// The file's own graph cannot be run with its function calls, or at other sizes than it has built in.
inline void note_what_preceded(ModelComparison& check, bool has_inlined, bool has_loosened) {
  if (has_inlined) check.message += "; both were run with the model's functions inlined";
  if (!has_loosened) return;
  check.verdict = testing::Verdict::incomplete;
  check.message += "; not checked: the sizes that were loosened for --input-shape";
}

}  // namespace detail::toolkit

template <class>
OptimizeResult optimize(Model& model) {
  const auto index = detail::toolkit::PassIndex::of_default_passes();
  detail::toolkit::PassPlan plan(index, {}, {});
  OptimizeResult result;
  detail::toolkit::warn_of_unknown_opset(model, result);
  onnx::inline_functions(model);
  detail::toolkit::run_on_graph(plan, model, result);
  detail::toolkit::finish(plan, model, {}, {}, result);
  return result;
}

template <class>
OptimizeResult optimize(Model& model, const OptimizeOptions& options, Extension extension) {
  const auto index = detail::toolkit::PassIndex::of_all_passes(extension);
  detail::toolkit::PassPlan plan(index, options, extension);
  const detail::toolkit::PassGroup* explainer =
      options.explain ? &index.group_to_explain(*options.explain) : nullptr;
  if (options.opset && !detail::toolkit::is_onnx(model))
    detail::fail("only an ONNX model has an opset to raise");

  OptimizeResult result;
  detail::toolkit::warn_of_unknown_opset(model, result);
  const bool has_inlined = options.passes.empty() && onnx::inline_functions(model) != 0;
  if (options.to_circle) detail::toolkit::make_circle(model, extension);
  result.report = detail::toolkit::reshape_inputs(model, options.input_shapes);
  const bool has_loosened = result.report.changed();
  Model original = options.check ? clone(model) : Model();

  detail::toolkit::run_on_graph(plan, model, result);
  if (explainer != nullptr) {
    result.near_misses.emplace();
    for (const NearMiss& miss :
         explainer->explain(model, PassConfig().disable_all().enable(*options.explain)))
      result.near_misses->push_back(to_string(miss));
  }
  detail::toolkit::finish(plan, model, options.opset, extension, result);
  if (options.writes_shapes) onnx::declare_all_types(model);

  if (!options.check) return result;
  ModelComparison& check = result.check.emplace(
      detail::toolkit::Check<>(plan, options, extension).run(std::move(original), model));
  detail::toolkit::note_what_preceded(check, has_inlined, has_loosened);
  if (check.verdict != testing::Verdict::same)
    result.warnings.push_back("the check is incomplete: " + check.message);
  return result;
}

template <class>
void check_pass_names(const OptimizeOptions& options, Extension extension) {
  const auto index = detail::toolkit::PassIndex::of_all_passes(extension);
  const detail::toolkit::PassPlan plan(index, options, extension);
  if (options.explain) index.group_to_explain(*options.explain);
}

template <class>
KnownPasses known_passes(Extension extension) {
  const auto index = detail::toolkit::PassIndex::of_all_passes(extension);
  KnownPasses known;
  for (const detail::toolkit::PassGroup& group : index.groups()) {
    if (!group.name.empty()) known.pipelines.push_back({{}, group.name, group.description, {}});
    for (const KnownPass& pass : group.passes) {
      if (&index.find(pass.info.name).second == &pass) known.passes.push_back(pass);
    }
  }
  return known;
}

}  // namespace graft
