#pragma once

// Leaves out tuning/opencl.hpp and tuning/benchmark.hpp, which need OpenCL and Google Benchmark.

#include <graft/gemm/tuning/candidates.hpp>
#include <graft/gemm/tuning/cpu.hpp>
#include <graft/gemm/tuning/measure.hpp>
#include <graft/gemm/tuning/problem.hpp>
#include <graft/gemm/tuning/read_problems.hpp>
#include <graft/gemm/tuning/sweep.hpp>
#include <graft/gemm/tuning/variant.hpp>
#include <graft/mlgo/train.hpp>
