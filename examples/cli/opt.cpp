#include <graft/ir/verify.hpp>
#include <graft/passes.hpp>
#include <graft/testing/equivalence.hpp>

#include "commands.hpp"
#include "model_file.hpp"

namespace cli {
namespace {

using graft::passes::ConstantFolding;
using graft::passes::Simplify;

std::string known_pass(const std::string& name) {
  for (const PassDescription& pass : passes()) {
    if (pass.name == name) return name;
  }
  throw UsageError("there is no pass '" + name + "'; 'graft passes' lists them");
}

void require_rule(const std::string& name) {
  graft::for_each_type<Simplify::Passes>([&]<class Pass> {
    if (!graft::Rule<Pass> && graft::pass_info<Pass>.name == name)
      throw UsageError("pass '" + name + "' has no pattern, so there is nothing to explain");
  });
}

graft::PassConfig config_for(const OptArguments& arguments) {
  graft::PassConfig config;
  if (!arguments.passes.empty()) config.disable_all();
  for (const std::string& name : arguments.passes) {
    if (name != "none") config.enable(known_pass(name));
  }
  for (const std::string& name : arguments.disabled) config.disable(known_pass(name));
  return config;
}

graft::Model simplified(const OptArguments& arguments, const graft::PassConfig& config, OptResult& result) {
  graft::Model model = load(arguments.input);
  in_file(arguments.input, [&] {
    result.before = census(model);
    if (arguments.opset) raise_opset(model, *arguments.opset);
    const graft::Report report = Simplify().run(model, config);
    for (const graft::Report::Entry& entry : report.entries()) {
      result.passes.push_back({entry.pass, entry.count, entry.needs_version});
      if (entry.still_firing)
        result.warnings.push_back(entry.pass + " was still making changes when the pipeline stopped");
    }
  });
  return model;
}

std::vector<std::string> near_misses(const std::string& pass, graft::Model& model) {
  std::vector<std::string> lines;
  for (const graft::NearMiss& miss :
       explain(Simplify(), model, graft::PassConfig().disable_all().enable(pass)))
    lines.push_back(to_string(miss));
  return lines;
}

CheckResult check(const graft::Model& original, const graft::Model& model) {
  using graft::testing::Verdict;
  const auto comparison = graft::testing::compare(original, model, graft::standard_evaluators());
  if (comparison.verdict == Verdict::different)
    throw graft::Error("the check failed, so nothing was written", comparison.message);
  return {comparison.verdict == Verdict::same, comparison.largest_difference, comparison.message};
}

}  // namespace

std::vector<PassDescription> passes() {
  Simplify simplify;
  std::vector<PassDescription> list;
  for (const graft::PassInfo& pass : list_passes(simplify))
    list.push_back({std::string(pass.name), std::string(pass.description)});
  return list;
}

OptResult opt(const OptArguments& arguments) {
  graft::PassConfig config = config_for(arguments);
  if (arguments.explain) require_rule(known_pass(*arguments.explain));
  require_same_format(arguments.input, arguments.output);

  OptResult result;
  graft::Model model = simplified(arguments, config, result);
  // Folding can show a runtime that a branch does not fit, where before it could not tell and loaded the
  // model.
  const graft::Node misfit = find_misfit_in_bodies(model);
  if (misfit && config.is_enabled(graft::pass_info<ConstantFolding>)) {
    result = {};
    result.warnings.push_back("constants were not folded, because " + to_string(misfit) +
                              " would fail if its branch were taken");
    model = simplified(arguments, config.disable<ConstantFolding>(), result);
  }

  const auto original = arguments.check ? std::optional(load(arguments.input)) : std::nullopt;
  in_file(arguments.input, [&] {
    if (arguments.explain) result.near_misses = near_misses(*arguments.explain, model);
    if (original) result.check = check(*original, model);
    result.after = census(model);
  });
  if (result.check && !result.check->complete)
    result.warnings.push_back("the check is incomplete: " + result.check->message);
  save(model, arguments.output);
  return result;
}

}  // namespace cli
