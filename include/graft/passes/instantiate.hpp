#pragma once

// To compile `passes::simplify` once for a whole program, define GRAFT_EXTERN_PASSES everywhere and include
// this header in exactly one source file.

#include <graft/passes/pipelines.hpp>

namespace graft::passes::detail {

template Report run_default_passes<>(Model&, const PassConfig&, const OpenFolding&);

}  // namespace graft::passes::detail
