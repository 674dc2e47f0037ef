#pragma once

#include <graft/ir/model.hpp>

#include "pass_plan.hpp"

namespace cli {

/// Compares `original` with the file that `model` would be saved as. Throws if they differ, naming the first
/// of the plan's passes at fault, and if nothing could be compared.
CompareResult check(graft::Model original, const graft::Model& model, const PassPlan& plan,
                    const OptArguments& arguments, const std::vector<graft::Tensor>& given);

}  // namespace cli
