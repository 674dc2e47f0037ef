#include <graft/gemm/instantiate.hpp>
