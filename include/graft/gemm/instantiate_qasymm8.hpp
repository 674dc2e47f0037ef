#pragma once

// To compile the built-in qasymm8 kernels once for a whole program, define GRAFT_EXTERN_GEMM_QASYMM8
// everywhere and include this header in exactly one source file.

#include <graft/gemm/engine.hpp>

namespace graft::gemm::detail {

template const Catalogue<Byte>& builtin_catalogue<Byte>();
template void multiply_part<Byte>(const Product<Byte>&, const Part&);

}  // namespace graft::gemm::detail
