#pragma once

#include <graft/ir/detail/storage.hpp>
#include <graft/ir/func_graph.hpp>
#include <graft/passes/detail/namespace.hpp>

namespace graft::passes::detail {

/// In a model's user data, says that it is only run, and only on inputs whose axes of one name are of one
/// size. Its nodes may then have forms that no file has.
struct NeverSaved {};

inline bool is_never_saved(FuncGraph graph) { return Access::live(graph).store->user_data.has<NeverSaved>(); }

}  // namespace graft::passes::detail
