#include "pass_plan.hpp"

#include <algorithm>
#include <graft/ops/shape.hpp>
#include <unordered_set>

#include "model_file.hpp"
#include "opsets.hpp"

namespace cli {
namespace {

const std::vector<PassGroup>& groups() {
  static const std::vector<PassGroup> all = [] {
    std::vector<PassGroup> list = other_groups();
    list.insert(list.begin(), simplify_group());
    return list;
  }();
  return all;
}

const PassGroup* pipeline_named(const std::string& name) {
  for (const PassGroup& group : groups()) {
    if (!name.empty() && group.name == name) return &group;
  }
  return nullptr;
}

const PassGroup& group_holding(const std::string& name) {
  for (const PassGroup& group : groups()) {
    for (const graft::PassInfo& pass : group.passes) {
      if (pass.name == name) return group;
    }
  }
  throw UsageError("there is no pass '" + name + "'; 'graft passes' lists them");
}

PassDescription description_of(const graft::PassInfo& pass, bool is_default) {
  const auto& [before, after, exactness, formats] = pass.synopsis;
  PassDescription described{.name = std::string(pass.name),
                            .description = std::string(pass.description),
                            .is_default = is_default && !pass.properties.off_by_default};
  if (before.empty()) return described;
  described.synopsis = {std::string(before), std::string(after), std::string(formats),
                        std::string(to_string(exactness))};
  if (pass.description.empty())
    described.description = std::string(before) + " becomes " + std::string(after);
  return described;
}

/// Folds these values and what they are computed from, and nothing else.
graft::Report fold_only(std::vector<graft::Node> values, graft::Model& model,
                        const graft::PassConfig::Observer& observer) {
  if (values.empty()) return {};
  std::unordered_set<std::size_t> wanted;
  while (!values.empty()) {
    const graft::Node value = values.back();
    values.pop_back();
    if (!value || !wanted.insert(value.id()).second || value.is<graft::op::Shape>()) continue;
    for (const graft::Node operand : value.inputs()) values.push_back(operand);
  }
  graft::PassConfig config;
  config.disable_all().enable("ConstantFolding").observe(observer);
  config.veto([&](graft::Node root) { return !wanted.contains(root.id()); });
  return groups().front().run(model, config, std::nullopt);
}

}  // namespace

void require_pass(const std::string& name) { group_holding(name); }

PassPlan::PassPlan(const OptArguments& arguments)
    : opset_(arguments.opset), max_growth_(arguments.max_growth) {
  if (arguments.passes.empty()) add("Simplify");
  for (const std::string& name : arguments.passes) {
    if (name != "none") add(name);
  }
  for (const std::string& name : arguments.disabled) disable(name);
}

void PassPlan::disable(const std::string& name) {
  require_pass(name);
  for (Stage& stage : stages_) stage.config.disable(name);
}

void PassPlan::keep_only(const std::vector<graft::PassInfo>& kept) {
  for (Stage& stage : stages_) {
    for (const graft::PassInfo& pass : stage.group->passes) {
      const auto is_it = [&](const graft::PassInfo& other) { return other.name == pass.name; };
      if (std::none_of(kept.begin(), kept.end(), is_it)) stage.config.disable(std::string(pass.name));
    }
  }
}

void PassPlan::add(const std::string& name) {
  if (const PassGroup* pipeline = pipeline_named(name)) return stages_.push_back({pipeline, {}, false});
  const PassGroup* group = &group_holding(name);
  // The default passes open up work for each other and never undo it, so neighbours go round together.
  const bool joins = group == &groups().front() && !stages_.empty() && stages_.back().group == group &&
                     stages_.back().is_partial;
  if (!joins) stages_.push_back({group, graft::PassConfig().disable_all(), true});
  stages_.back().config.enable(name);
}

graft::Report PassPlan::raise(graft::Model& model, const graft::PassConfig::Observer& observer) const {
  if (!opset_) return {};
  graft::Report report = fold_only(values_to_fold(model, *opset_), model, observer);
  raise_opset(model, *opset_);
  if (observer) observer({{}, "--opset", {}, {}});
  return report;
}

graft::Report PassPlan::run(graft::Model& model, const graft::PassConfig::Observer& observer) const {
  graft::Report report = raise(model, observer);
  for (Stage stage : stages_) report += stage.group->run(model, stage.config.observe(observer), max_growth_);
  return report;
}

PassList passes() {
  PassList list;
  for (const PassGroup& group : groups()) {
    if (!group.name.empty())
      list.pipelines.push_back({std::string(group.name), std::string(group.description)});
    for (const graft::PassInfo& pass : group.passes) {
      if (&group_holding(std::string(pass.name)) == &group)
        list.passes.push_back(description_of(pass, &group == &groups().front()));
    }
  }
  return list;
}

}  // namespace cli
