#pragma once

// To compile the built-in f32 kernels once for a whole program, define GRAFT_EXTERN_GEMM everywhere
// and include this header in exactly one source file.

#include <graft/gemm/engine.hpp>

namespace graft::gemm::detail {

template const Catalogue<float>& builtin_catalogue<float>();
template void multiply_part<float>(const Product<float>&, const Part&);

}  // namespace graft::gemm::detail
