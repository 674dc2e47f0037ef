#include <graft/gemm/instantiate.hpp>
#include <graft/gemm/instantiate_bf16.hpp>
#include <graft/gemm/instantiate_f16.hpp>
#include <graft/gemm/instantiate_qasymm8.hpp>
#include <graft/gemm/instantiate_weights.hpp>
