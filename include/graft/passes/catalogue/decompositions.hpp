#pragma once

#include <graft/passes/catalogue/activation_decompositions.hpp>
#include <graft/passes/catalogue/arithmetic_decompositions.hpp>
#include <graft/passes/catalogue/einsum_decomposition.hpp>
#include <graft/passes/catalogue/layout_decompositions.hpp>
#include <graft/passes/catalogue/normalization_decompositions.hpp>
#include <graft/passes/catalogue/reduce_to_pooling.hpp>

namespace graft::passes {

/// The catalogue's rules that spell an operator with plainer ones. A rule comes before those that take its
/// result further.
using DecompositionRules =
    Join<EinsumDecompositionRules, NormalizationDecompositionRules, ActivationDecompositionRules,
         LayoutDecompositionRules, ReduceToPoolingRules, ArithmeticDecompositionRules>;

}  // namespace graft::passes
