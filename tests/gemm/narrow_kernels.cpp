// The built-in f16 and 8-bit kernels, compiled once and optimised.
#include <graft/gemm/instantiate_f16.hpp>
#include <graft/gemm/instantiate_qasymm8.hpp>
