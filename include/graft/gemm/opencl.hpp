#pragma once

// GEMM on an OpenCL 1.2 device. Link with the OpenCL loader.

#include <graft/gemm/opencl/build_error.hpp>
#include <graft/gemm/opencl/choice.hpp>
#include <graft/gemm/opencl/device.hpp>
#include <graft/gemm/opencl/engine.hpp>
#include <graft/gemm/opencl/epilogue.hpp>
#include <graft/gemm/opencl/matrix.hpp>
#include <graft/gemm/opencl/packed.hpp>
#include <graft/gemm/opencl/transfer.hpp>
