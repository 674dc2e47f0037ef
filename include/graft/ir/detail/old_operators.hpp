#pragma once

#include <graft/ir/model.hpp>

namespace graft::detail::ir {

/// In the user data of a model whose reader keeps earlier forms of operators as Opaques, for those who do not
/// know its format.
struct OldOperators {
  bool (*renew_in)(Model& model);
};

/// Says those in node types, and gives whether there were any. The model may no longer fit its format.
inline bool renew_old_operators(Model& model) {
  const auto* old = model.user_data().get<OldOperators>();
  return old != nullptr && old->renew_in(model);
}

}  // namespace graft::detail::ir
