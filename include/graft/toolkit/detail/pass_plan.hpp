#pragma once

// From the names of passes to a run of them.

#include <graft/passes/pipelines.hpp>
#include <graft/toolkit/detail/formats.hpp>
#include <graft/toolkit/detail/pass_group.hpp>
#include <unordered_set>

namespace graft::detail::toolkit {

/// The default pipeline is the first group, and an extension's passes the second. They hide later ones of
/// their names.
class PassIndex {
 public:
  template <class = void>
  static PassIndex of_default_passes() {
    return PassIndex({default_group(), {}});
  }

  template <class = void>
  static PassIndex of_all_passes(Extension extension) {
    std::vector<PassGroup> groups = catalogue_groups();
    groups.insert(groups.begin(),
                  {default_group(), extension.parts() != nullptr ? extension.parts()->passes : PassGroup()});
    groups.front().explain = explain_default<>;
    return PassIndex(std::move(groups));
  }

  const std::vector<PassGroup>& groups() const { return groups_; }
  const PassGroup& defaults() const { return groups_[0]; }
  const PassGroup& own() const { return groups_[1]; }

  const PassGroup* pipeline_named(std::string_view name) const {
    for (const PassGroup& group : groups_) {
      if (!name.empty() && group.name == name) return &group;
    }
    return nullptr;
  }

  std::pair<const PassGroup&, const KnownPass&> find(std::string_view name) const {
    for (const PassGroup& group : groups_) {
      for (const KnownPass& pass : group.passes) {
        if (pass.info.name == name) return {group, pass};
      }
    }
    fail("there is no pass ", quote(name));
  }

  const PassGroup& group_to_explain(std::string_view name) const {
    const auto [group, pass] = find(name);
    if (!pass.has_pattern) fail("pass ", quote(name), " has no pattern, so there is nothing to explain");
    return group;
  }

 private:
  explicit PassIndex(std::vector<PassGroup> groups) : groups_(std::move(groups)) {}

  std::vector<PassGroup> groups_;
};

class PassPlan {
 public:
  PassPlan(const PassIndex& index, const OptimizeOptions& options, Extension extension)
      : index_(index),
        extension_(extension),
        opset_(options.opset),
        folding_{&evaluators_of(extension), options.max_growth} {
    if (options.passes.empty()) add("Simplify");
    if (options.passes.empty() && !index.own().passes.empty()) stages_.push_back({&index.own(), {}, false});
    for (const std::string& name : options.passes) {
      if (name != "none") add(name);
    }
    for (const std::string& name : options.disabled) {
      index.find(name);
      for (Stage& stage : stages_) stage.config.disable(name);
    }
  }

  /// An extension's passes stay, since the model may need them to run at all.
  void keep_only_size_blind() {
    for (Stage& stage : stages_) {
      for (const KnownPass& pass : stage.group->passes) {
        if (stage.group != &index_.own() && !passes::detail::is_size_blind(pass.info.name))
          stage.config.disable(std::string(pass.info.name));
      }
    }
  }

  /// Raises the opset if that was asked for, after folding what raising needs.
  Report raise(Model& model, const PassConfig::Observer& observer = {}) const {
    if (!opset_) return {};
    Report report = fold_only(onnx::values_to_fold(model, *opset_), model, observer);
    onnx::detail::raise(model, *opset_, FormatTables::of(extension_).for_onnx());
    if (observer) observer({{}, "--opset", {}, {}});
    return report;
  }

  /// Raises the opset, and runs each stage in turn. `observer`, if there is one, is told of every change.
  Report run(Model& model, const PassConfig::Observer& observer = {}) const {
    Report report = raise(model, observer);
    for (Stage stage : stages_) report += stage.group->run(model, stage.config.observe(observer), folding_);
    return report;
  }

 private:
  struct Stage {
    const PassGroup* group;
    PassConfig config;
    /// It is some passes of its group, not all of it.
    bool is_partial;
  };

  void add(const std::string& name) {
    if (const PassGroup* pipeline = index_.pipeline_named(name))
      return stages_.push_back({pipeline, {}, false});
    const PassGroup* group = &index_.find(name).first;
    // The default passes open up work for each other and never undo it, so neighbours go round together.
    const bool joins = group == &index_.defaults() && !stages_.empty() && stages_.back().group == group &&
                       stages_.back().is_partial;
    if (!joins) stages_.push_back({group, PassConfig().disable_all(), true});
    stages_.back().config.enable(name);
  }

  /// Folds these values and what they are computed from, and nothing else.
  Report fold_only(std::vector<Node> values, Model& model, const PassConfig::Observer& observer) const {
    if (values.empty()) return {};
    std::unordered_set<std::size_t> wanted;
    while (!values.empty()) {
      const Node value = values.back();
      values.pop_back();
      if (!value || !wanted.insert(value.id()).second || value.is<op::Shape>()) continue;
      for (const Node operand : value.inputs()) values.push_back(operand);
    }
    PassConfig config;
    config.disable_all().enable("ConstantFolding").observe(observer);
    config.veto([&](Node root) { return !wanted.contains(root.id()); });
    return index_.defaults().run(model, config, {folding_.evaluators});
  }

  const PassIndex& index_;
  Extension extension_;
  std::optional<int> opset_;
  FoldingSettings folding_;
  std::vector<Stage> stages_;
};

}  // namespace graft::detail::toolkit
