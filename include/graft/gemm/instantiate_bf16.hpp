#pragma once

// To compile the built-in bf16 kernels once for a whole program, define GRAFT_EXTERN_GEMM_BF16
// everywhere and include this header in exactly one source file.

#include <graft/gemm/engine.hpp>

namespace graft::gemm::detail {

template const Catalogue<BFloat16>& builtin_catalogue<BFloat16>();
template void multiply_part<BFloat16>(const Product<BFloat16>&, const Part&);

}  // namespace graft::gemm::detail
