#pragma once

// Pipelines with their types erased, so that names on the command line can choose among them.

#include <graft/rewrite/explain.hpp>
#include <graft/rewrite/report.hpp>
#include <vector>

namespace cli {

struct PassGroup {
  /// Empty for a group that only holds passes, and makes no sense to run whole.
  std::string_view name;
  std::string_view description;
  std::vector<graft::PassInfo> passes;
  graft::Report (*run)(graft::Model&, const graft::PassConfig&, std::optional<std::size_t> max_growth);
};

template <class Step>
graft::Report run_group(graft::Model& model, const graft::PassConfig& config,
                        std::optional<std::size_t> max_growth) {
  Step step;
  graft::for_each_pass(step, [&](auto& pass, const graft::PassInfo&) {
    if constexpr (requires { pass.max_growth; }) pass.max_growth = max_growth.value_or(pass.max_growth);
  });
  return step.run(model, config);
}

template <class Step>
PassGroup group_of(std::string_view name = {}, std::string_view description = {}) {
  Step step;
  return {name, description, graft::list_passes(step), run_group<Step>};
}

/// The default pipeline.
PassGroup simplify_group();
/// Those of its passes that show a runtime no new size.
std::vector<graft::PassInfo> size_blind_passes();
/// Every other pass, and then the ready pipelines.
std::vector<PassGroup> other_groups();

/// Where the named pass nearly fires. Throws a UsageError if it has no pattern.
std::vector<graft::NearMiss> near_misses(const std::string& pass, graft::Model& model);

}  // namespace cli
