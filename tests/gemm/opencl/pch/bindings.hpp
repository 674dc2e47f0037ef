// Precompiled for the OpenCL tests. It holds no graft header: ccache shares it between checkouts, and each
// would then see the other's copy of that header beside its own.
#define CL_HPP_TARGET_OPENCL_VERSION 120   // NOLINT(readability-identifier-naming)
#define CL_HPP_MINIMUM_OPENCL_VERSION 120  // NOLINT(readability-identifier-naming)
#include <CL/opencl.hpp>
#include <map>
#include <random>
#include <span>
