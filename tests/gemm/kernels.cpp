// The built-in kernels, compiled once and optimised, for every suite that multiplies.
#include <graft/gemm/instantiate.hpp>
