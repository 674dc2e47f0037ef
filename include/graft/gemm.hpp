#pragma once

#include <graft/gemm/block.hpp>
#include <graft/gemm/builtin_tables.hpp>
#include <graft/gemm/choice.hpp>
#include <graft/gemm/engine.hpp>
#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <graft/gemm/kernels.hpp>
#include <graft/gemm/matrix.hpp>
#include <graft/gemm/multiplier.hpp>
#include <graft/gemm/multiply.hpp>
#include <graft/gemm/options.hpp>
#include <graft/gemm/packed.hpp>
#include <graft/gemm/quantized_weights.hpp>
#include <graft/gemm/threads.hpp>
