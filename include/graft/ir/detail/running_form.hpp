#pragma once

#include <cstddef>
#include <functional>
#include <graft/ir/model.hpp>

namespace graft::detail::ir {

/// In the user data of a model with Opaques that its format can say in node types, though not write back.
struct RunningForm {
  /// Puts those in their place. Each variable becomes a last input and a last output. Gives their number.
  std::function<std::size_t(Model& model)> adopt;
};

}  // namespace graft::detail::ir
