#pragma once

#include <graft/eval.hpp>
#include <graft/ops.hpp>
#include <graft/passes/activation_fusions.hpp>
#include <graft/passes/cleanup.hpp>
#include <graft/passes/constant_folding.hpp>
#include <graft/passes/control_flow.hpp>
#include <graft/passes/no_ops.hpp>
#include <graft/passes/normalization_fusions.hpp>
#include <graft/passes/weight_folding.hpp>

namespace graft::passes {

/// Folds the built-in node types.
using ConstantFolding = BasicConstantFolding<op::All>;

/// Every built-in pass, folding the node types in Ops. Fusions come before weight folding, which could
/// otherwise take a constant out of their patterns. The list may grow.
template <class Ops>
using BasicSimplify = Pipeline<
    LiftConstants, EliminateDeadNodes,
    Fixpoint<GraphRewrite<BasicConstantFolding<Ops>, InlineKnownIf, NoOps, ActivationFusions, FuseLayerNorm>,
             WeightFolding, EliminateDuplicates>>;

/// What `graft opt` runs.
using Simplify = BasicSimplify<op::All>;

/// The passes, besides the catalogue's, that are not always a gain and so run only when named. The list may
/// grow.
using OnRequest = TypeList<>;

}  // namespace graft::passes
