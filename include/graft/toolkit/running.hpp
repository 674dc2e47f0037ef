#pragma once

// The Session, with the options of `graft run`. OpenCL devices are there if the compiled library was built
// with OpenCL or, without that library, if GRAFT_WITH_OPENCL is defined.

#include <graft/runtime.hpp>
#include <graft/toolkit.hpp>
#include <graft/toolkit/run_options.hpp>

#ifndef GRAFT_COMPILED
#include <graft/toolkit/detail/run_options.hpp>
#endif
