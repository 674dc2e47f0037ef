#pragma once

// To compile the kernels for small weights once for a whole program, define GRAFT_EXTERN_GEMM_WEIGHTS
// everywhere and include this header in exactly one source file.

#include <graft/gemm/engine.hpp>

namespace graft::gemm::detail {

template const WeightRoutines& weight_routines<float>(const WeightRequest&);

}  // namespace graft::gemm::detail
