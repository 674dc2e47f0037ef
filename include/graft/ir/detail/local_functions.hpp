#pragma once

#include <cstddef>
#include <graft/ir/model.hpp>

namespace graft::detail::ir {

/// In the user data of a model whose file defines functions, for those who do not know its format.
struct LocalFunctions {
  /// Puts their nodes in place of their calls, and gives the number of calls.
  std::size_t (*inline_into)(Model& model);
};

}  // namespace graft::detail::ir
