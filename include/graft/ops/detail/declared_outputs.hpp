#pragma once

#include <graft/ir/type.hpp>
#include <vector>

namespace graft::detail::ops {

/// In a body's user data: the types that its file declares for its outputs. They may be stale, so they serve
/// only where nothing else can tell a size, as in what a loop of no iterations stacks.
struct DeclaredOutputs {
  std::vector<Type> types;
};

}  // namespace graft::detail::ops
