#pragma once

// Pipelines with their types erased, so that names can choose among them.

#include <graft/eval/evaluators.hpp>
#include <graft/rewrite/explain.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <graft/toolkit/optimize.hpp>
#include <optional>

namespace graft::detail::toolkit {

/// For every constant folding in a pipeline.
struct FoldingSettings {
  const Evaluators* evaluators = nullptr;
  std::optional<std::size_t> max_growth = {};

  template <class Pass>
  void apply_to(Pass& pass) const {
    if constexpr (requires { pass.keep_compressed_weights, pass.evaluators; }) {
      pass.max_growth = max_growth.value_or(pass.max_growth);
      pass.evaluators = evaluators;
    }
  }
};

struct PassGroup {
  /// Empty for a group that only holds passes, and makes no sense to run whole.
  std::string_view name;
  std::string_view description;
  std::vector<KnownPass> passes;
  Report (*run)(Model&, const PassConfig&, const FoldingSettings&) = nullptr;
  /// Null if its passes are all in an earlier group.
  std::vector<NearMiss> (*explain)(Model&, const PassConfig&) = nullptr;
};

/// Each name once.
template <class Step>
std::vector<KnownPass> passes_in(bool runs_by_default) {
  std::vector<KnownPass> known;
  const auto add = [&](const PassInfo& info, bool has_pattern) {
    const auto is_namesake = [&](const KnownPass& other) { return other.info.name == info.name; };
    if (std::none_of(known.begin(), known.end(), is_namesake))
      known.push_back({info, runs_by_default && !info.properties.off_by_default, has_pattern});
  };
  for_each_type<PassesOf<Step>>([&]<class Pass> { add(pass_info<Pass>, Rule<Pass>); });
  return known;
}

template <class Step>
Report run_group(Model& model, const PassConfig& config, const FoldingSettings& folding) {
  Step step;
  graft::for_each_pass(step, [&](auto& pass, const PassInfo&) { folding.apply_to(pass); });
  return step.run(model, config);
}

template <class Step>
std::vector<NearMiss> explain_group(Model& model, const PassConfig& config) {
  return explain(Step(), model, config);
}

/// Passes that are run and explained by their own names.
template <class Step>
PassGroup group_of(bool runs_by_default = false) {
  return {{}, {}, passes_in<Step>(runs_by_default), run_group<Step>, explain_group<Step>};
}

// The built-in groups are templates so that they can be compiled apart.

/// The default pipeline, which cannot explain.
template <class = void>
PassGroup default_group();
template <class = void>
std::vector<NearMiss> explain_default(Model& model, const PassConfig& config);
/// Every other pass, and then the ready pipelines.
template <class = void>
std::vector<PassGroup> catalogue_groups();
/// `set_input_shapes`, which needs the catalogue.
template <class = void>
Report reshape_inputs(Model& model, const std::vector<InputShape>& shapes);

/// Expands defined operators, sequences and optionals, and gives whether there was any. The model is then
/// only fit to run.
template <class = void>
bool expand_for_evaluation(Model& model);

}  // namespace graft::detail::toolkit
