#pragma once

#include "commands.hpp"
#include "pass_plan.hpp"

namespace cli {

/// Compares the models. If they differ it throws, naming the first pass of `plan` at fault.
CheckResult check(const graft::Model& original, const graft::Model& model, const PassPlan& plan);

}  // namespace cli
