#include <graft/ir/clone.hpp>
#include <graft/ir/verify.hpp>

#include "check.hpp"
#include "input_options.hpp"
#include "model_file.hpp"
#include "opsets.hpp"

namespace cli {
namespace {

void record(const graft::Report& report, OptResult& result) {
  for (const graft::Report::Entry& entry : report.entries()) {
    result.passes.push_back({entry.pass, entry.count, entry.needs_version});
    if (entry.still_firing)
      result.warnings.push_back(entry.pass + " was still making changes when the pipeline stopped");
  }
}

struct Prepared {
  graft::Model model;
  std::size_t inlined_calls = 0;
  /// Of loosening built-in sizes for `--input-shape`.
  graft::Report reshaping = {};
};

/// The model as the plan gets it.
Prepared prepared(const OptArguments& arguments, OptResult& result) {
  Prepared start{load(arguments.input)};
  graft::Model& model = start.model;
  in_file(arguments.input, [&] {
    result.before = census(model);
    if (model.target().format() == "onnx") {
      warn_of_unknown_opset(model, result.warnings);
      if (arguments.passes.empty()) start.inlined_calls = inline_functions(model);
    }
    if (extension_of(arguments.output) == ".circle") target_circle(model);
    start.reshaping = set_input_shapes(model, requested_shapes(arguments.inputs, model));
  });
  return start;
}

/// Simplifying can show a runtime that a branch does not fit, where before it could not tell and loaded the
/// model. The plan then starts again with the passes that cannot.
graft::Report run_plan(PassPlan& plan, graft::Model& model, const OptArguments& arguments,
                       OptResult& result) {
  graft::Report report = plan.run(model);
  const graft::Node misfit = report.changed() ? find_misfit_in_bodies(model) : graft::Node();
  if (!misfit) return report;
  result.warnings.push_back("constants and sizes were left as they are, because " + to_string(misfit) +
                            " would fail if its branch were taken");
  plan.keep_only(size_blind_passes());
  OptResult unused;
  model = prepared(arguments, unused).model;
  return plan.run(model);
}

/// The file's own graph cannot be run with its function calls, or at other sizes than it has built in.
void note_what_preceded(CompareResult& check, const Prepared& start) {
  if (start.inlined_calls != 0) check.message += "; both were run with the model's functions inlined";
  if (!start.reshaping.changed()) return;
  check.complete = false;
  check.message += "; not checked: the sizes that were loosened for --input-shape";
}

}  // namespace

OptResult opt(const OptArguments& arguments) {
  PassPlan plan(arguments);
  if (arguments.explain) require_pass(*arguments.explain);
  require_same_format(arguments.input, arguments.output);
  if (arguments.opset && extension_of(arguments.input) != ".onnx")
    throw UsageError("--opset is for ONNX models");

  OptResult result;
  Prepared start = prepared(arguments, result);
  graft::Model& model = start.model;
  record(start.reshaping, result);
  const bool checks = arguments.check || !arguments.inputs.values.empty();
  graft::Model original = checks ? clone(model) : graft::Model();
  in_file(arguments.input, [&] {
    const std::vector<graft::Tensor> given = given_inputs(arguments.inputs, model, result.warnings);
    graft::Report report = run_plan(plan, model, arguments, result);
    if (arguments.explain) {
      result.near_misses.emplace();
      for (const graft::NearMiss& miss : near_misses(*arguments.explain, model))
        result.near_misses->push_back(to_string(miss));
    }
    if (has_signatures(model)) for_each_further_signature(model, [&] { report += plan.run(model); });
    record(report, result);
    result.after = census(model);
    heed_runtime_limits(model, arguments.opset, result);
    if (checks) result.check = check(std::move(original), model, plan, arguments, given);
  });
  if (result.check) note_what_preceded(*result.check, start);
  if (result.check && !result.check->complete)
    result.warnings.push_back("the check is incomplete: " + result.check->message);
  save(model, arguments.output);
  return result;
}

}  // namespace cli
