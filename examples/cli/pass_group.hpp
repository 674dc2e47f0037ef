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
  graft::Report (*run)(graft::Model&, const graft::PassConfig&);
};

template <class Step>
PassGroup group_of(std::string_view name = {}, std::string_view description = {}) {
  Step step;
  return {name, description, graft::list_passes(step),
          [](graft::Model& model, const graft::PassConfig& config) { return Step().run(model, config); }};
}

/// The default pipeline.
PassGroup simplify_group();
/// Every other pass, and then the ready pipelines.
std::vector<PassGroup> other_groups();

/// Where the named pass nearly fires. Throws a UsageError if it has no pattern.
std::vector<graft::NearMiss> near_misses(const std::string& pass, graft::Model& model);

/// Each shape is NAME=1,3,224,224.
graft::Report set_input_shapes(graft::Model& model, const std::vector<std::string>& shapes);

}  // namespace cli
