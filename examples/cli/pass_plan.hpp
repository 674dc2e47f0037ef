#pragma once

#include <string>
#include <vector>

#include "commands.hpp"
#include "pass_group.hpp"

namespace cli {

/// What `--opset`, `--passes` and `--disable` ask for. A name that is no pass or pipeline is a UsageError.
class PassPlan {
 public:
  explicit PassPlan(const OptArguments& arguments);

  /// Disables every other pass.
  void keep_only(const std::vector<graft::PassInfo>& kept);

  /// Raises the opset if that was asked for, after folding what raising needs.
  graft::Report raise(graft::Model& model, const graft::PassConfig::Observer& observer = {}) const;

  /// Raises the opset, and runs each stage in turn. `observer`, if there is one, is told of every change.
  graft::Report run(graft::Model& model, const graft::PassConfig::Observer& observer = {}) const;

 private:
  struct Stage {
    const PassGroup* group;
    graft::PassConfig config;
    /// It is some passes of its group, not all of it.
    bool is_partial;
  };

  void add(const std::string& name);
  void disable(const std::string& name);

  std::vector<Stage> stages_;
  std::optional<int> opset_;
  std::optional<std::size_t> max_growth_;
};

/// Throws a UsageError unless there is a pass of this name.
void require_pass(const std::string& name);

}  // namespace cli
