#include <graft/ir/clone.hpp>
#include <graft/ir/verify.hpp>

#include "check.hpp"
#include "model_file.hpp"

namespace cli {
namespace {

void record(const graft::Report& report, OptResult& result) {
  for (const graft::Report::Entry& entry : report.entries()) {
    result.passes.push_back({entry.pass, entry.count, entry.needs_version});
    if (entry.still_firing)
      result.warnings.push_back(entry.pass + " was still making changes when the pipeline stopped");
  }
}

/// The model as the passes get it.
graft::Model prepared(const OptArguments& arguments, OptResult& result) {
  graft::Model model = load(arguments.input);
  in_file(arguments.input, [&] {
    result.before = census(model);
    if (model.target().format() == "onnx") {
      warn_of_unknown_opset(model, result.warnings);
      if (arguments.passes.empty()) inline_functions(model);
    }
    if (extension_of(arguments.output) == ".circle") target_circle(model);
    if (arguments.opset) raise_opset(model, *arguments.opset);
    if (!arguments.input_shapes.empty()) record(set_input_shapes(model, arguments.input_shapes), result);
  });
  return model;
}

/// If the first signature was checked, so are these.
graft::Report optimize_further_signatures(graft::Model& model, const PassPlan& plan,
                                          std::optional<CheckResult>& checked) {
  graft::Report report;
  for_each_further_signature(model, [&] {
    const auto original = checked ? std::optional(clone(model)) : std::nullopt;
    report += plan.run(model);
    if (!original || !checked) return;
    const CheckResult next = check(*original, model, plan);
    const double largest = std::max(checked->largest_difference, next.largest_difference);
    if (checked->complete) checked = next;
    checked->largest_difference = largest;
  });
  return report;
}

}  // namespace

OptResult opt(const OptArguments& arguments) {
  PassPlan plan(arguments);
  if (arguments.explain) require_pass(*arguments.explain);
  require_same_format(arguments.input, arguments.output);
  if (arguments.opset && extension_of(arguments.input) != ".onnx")
    throw UsageError("--opset is for ONNX models");

  OptResult result;
  graft::Model model = prepared(arguments, result);
  const auto original = arguments.check ? std::optional(clone(model)) : std::nullopt;
  in_file(arguments.input, [&] {
    graft::Report report = plan.run(model);
    // Folding can show a runtime that a branch does not fit, where before it could not tell and loaded the
    // model.
    if (const graft::Node misfit = find_misfit_in_bodies(model);
        misfit && report.count("ConstantFolding") != 0) {
      result.warnings.push_back("constants were not folded, because " + to_string(misfit) +
                                " would fail if its branch were taken");
      plan.disable("ConstantFolding");
      OptResult unused;
      model = prepared(arguments, unused);
      report = plan.run(model);
    }
    if (arguments.explain) {
      result.near_misses.emplace();
      for (const graft::NearMiss& miss : near_misses(*arguments.explain, model))
        result.near_misses->push_back(to_string(miss));
    }
    if (original) result.check = check(*original, model, plan);
    if (const std::string format = model.target().format(); format == "tflite" || format == "circle")
      report += optimize_further_signatures(model, plan, result.check);
    record(report, result);
    result.after = census(model);
  });
  if (result.check && !result.check->complete)
    result.warnings.push_back("the check is incomplete: " + result.check->message);
  save(model, arguments.output);
  return result;
}

}  // namespace cli
