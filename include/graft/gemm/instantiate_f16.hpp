#pragma once

// To compile the built-in f16 kernels once for a whole program, define GRAFT_EXTERN_GEMM_F16
// everywhere and include this header in exactly one source file.

#include <graft/gemm/engine.hpp>

namespace graft::gemm::detail {

template const Catalogue<Half>& builtin_catalogue<Half>();
template void multiply_part<Half>(const Product<Half>&, const Part&);

}  // namespace graft::gemm::detail
