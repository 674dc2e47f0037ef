#pragma once

// What a file keeps from one run to the next, as inputs and outputs of a graph that keeps nothing.

#include <graft/ir/clone.hpp>
#include <graft/ir/detail/running_form.hpp>

namespace graft::detail::fast {

/// Gives a private copy its running form, in which each of N variables is one of the last N inputs, and its
/// value after the run one of the last N outputs. Each such input has a default, which starts the variable
/// afresh. The outputs that only kept effects alive go. Gives N, which is 0 for a second call.
inline std::size_t expose_variables(Model& model) {
  const auto* found = model.user_data().get<ir::RunningForm>();
  if (found == nullptr) return 0;
  const ir::RunningForm form = *found;
  model.user_data().erase<ir::RunningForm>();
  return form.adopt(model);
}

inline bool has_variables(const Model& model) {
  if (!model.user_data().has<ir::RunningForm>()) return false;
  Model copy = clone(model);
  return expose_variables(copy) != 0;
}

}  // namespace graft::detail::fast
