#pragma once

// To compile `passes::simplify` once for a whole program, define GRAFT_EXTERN_PASSES everywhere and include
// this header in exactly one source file.

#include <graft/passes/pipelines.hpp>

template graft::Report graft::passes::simplify<graft::op::All>(Model&, const PassConfig&,
                                                               const ConstantFolding&);
