// Precompiled for the OpenCL tests. The bindings come through graft, which sets their version.
#include <graft/gemm/opencl/detail/bindings.hpp>
#include <map>
#include <random>
#include <span>
