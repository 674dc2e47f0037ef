#pragma once

#include <graft/ir/model.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <utility>

namespace graft::legal::detail {

using namespace passes::detail;

/// While it lives, rules may make any node in the model.
class LiftedTarget {
 public:
  explicit LiftedTarget(Model& model)
      : place_(Access::live(model.graph()).store->target), old_(std::exchange(place_, {})) {}
  LiftedTarget(const LiftedTarget&) = delete;
  LiftedTarget& operator=(const LiftedTarget&) = delete;
  ~LiftedTarget() { place_ = std::move(old_); }

 private:
  Target& place_;
  Target old_;
};

}  // namespace graft::legal::detail
