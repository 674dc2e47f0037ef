#pragma once

#include <graft/eval.hpp>
#include <graft/ops.hpp>
#include <graft/passes/activation_fusions.hpp>
#include <graft/passes/arithmetic.hpp>
#include <graft/passes/attention_fusions.hpp>
#include <graft/passes/casts.hpp>
#include <graft/passes/catalogue/indexing.hpp>
#include <graft/passes/catalogue/pad_fusions.hpp>
#include <graft/passes/catalogue/smooth_activation_fusions.hpp>
#include <graft/passes/cleanup.hpp>
#include <graft/passes/constant_folding.hpp>
#include <graft/passes/control_flow.hpp>
#include <graft/passes/custom_ops.hpp>
#include <graft/passes/dequantization.hpp>
#include <graft/passes/detail/proven_names.hpp>
#include <graft/passes/fused_activations.hpp>
#include <graft/passes/indexing.hpp>
#include <graft/passes/layout_chains.hpp>
#include <graft/passes/linear_layers.hpp>
#include <graft/passes/logic.hpp>
#include <graft/passes/no_ops.hpp>
#include <graft/passes/normalization_fusions.hpp>
#include <graft/passes/reshape_chains.hpp>
#include <graft/passes/rotary_fusions.hpp>
#include <graft/passes/sizes.hpp>
#include <graft/passes/slices.hpp>
#include <graft/passes/transposes.hpp>
#include <graft/passes/weight_folding.hpp>

namespace graft::detail::family {
using namespace passes;

/// Rules that make one call of two.
using Chains = GraphRewrite<CastLikeAsCast, MergeCasts, EliminateNeutralLogic, EliminateNegation,
                            MergeReshapes, FoldReshapeTarget, MergeTransposes, MergeSlices, MergeConcats>;

/// Rules that leave fewer calls which only move elements.
using Layout = GraphRewrite<MergeLayoutChain, TransposeAsReshape, CancelTransposes, FoldTransposeIntoGemm,
                            UnflattenGemm, SinkReshape>;

/// The catalogue's rules that are a gain on any format.
using CatalogueGains = GraphRewrite<PadFusion, SwishFusion, BroadcastElementwiseFusion>;

}  // namespace graft::detail::family

namespace graft::passes {

/// Folds the built-in node types.
using ConstantFolding = BasicConstantFolding<op::All>;

/// The rules that make Attention and RotaryEmbedding nodes.
using AttentionFusions =
    GraphRewrite<FuseRotaryEmbedding, FuseAttention, FuseRepeatedHeads, FuseHeadSplitting>;

/// Every default pass, folding the node types in Ops. Fusions come before weight folding, which could
/// otherwise take a constant out of their patterns. The list may grow. On an ONNX model, input axes of
/// one name count as equal only if the graph lines them up.
template <class Ops>
using BasicSimplify = detail::WaryPipeline<
    LiftConstants, EliminateDeadNodes,
    Fixpoint<GraphRewrite<BasicConstantFolding<Ops>, InlineKnownIf, NoOps, detail::family::Chains,
                          ActivationFusions, NormalizationFusions, FuseRoPE>,
             GraphRewrite<WeightFolding, MergeParallelLayers>,
             GraphRewrite<detail::family::CatalogueGains, AttentionFusions>, detail::family::Layout,
             ShareSizes, EliminateDuplicates>,
    SlicesAsSplit, FuseActivation>;

/// What `graft opt` runs.
using Simplify = BasicSimplify<op::All>;

/// The default passes that tell a runtime no size that it could not infer before. Only these are safe for a
/// model in which `find_misfit_in_bodies` still finds a call after `simplify`.
using SizeBlindPasses = Pipeline<LiftConstants, EliminateDeadNodes, ActivationFusions, NormalizationFusions,
                                 WeightFolding, EliminateDuplicates>;

/// Runs BasicSimplify. To compile it only once for a program, see passes/instantiate.hpp.
template <class Ops = op::All>
Report simplify(Model& model, const PassConfig& config = {}, const BasicConstantFolding<Ops>& folding = {}) {
  BasicSimplify<Ops> pipeline;
  configure<BasicConstantFolding<Ops>>(pipeline, [&](auto& own) { own = folding; });
  return pipeline.run(model, config);
}

#ifdef GRAFT_EXTERN_PASSES
extern template Report simplify<op::All>(Model&, const PassConfig&, const ConstantFolding&);
#endif

/// The passes, besides the catalogue's, that are not always a gain and so run only when named. The list may
/// grow.
using OnRequest = TypeList<SinkTranspose, SqueezeAsReshape, UnfuseActivation, MergeFactors, FuseRsqrt,
                           FoldSliceIntoConvTranspose, FoldDensify, FoldDequantize, EliminateFakeQuantization,
                           EliminateGatherGuard, ApproximateInstanceNorm, ResolveCustomOps>;

}  // namespace graft::passes
