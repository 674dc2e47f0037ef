#pragma once

#include <graft/eval.hpp>
#include <graft/ir/clone.hpp>
#include <graft/ir/verify.hpp>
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

namespace graft::passes::detail::family {
/// Rules that make one call of two.
using Chains = GraphRewrite<CastLikeAsCast, MergeCasts, EliminateNeutralLogic, EliminateNegation,
                            MergeReshapes, FoldReshapeTarget, MergeTransposes, MergeSlices, MergeConcats>;

/// Rules that leave fewer calls which only move elements.
using Layout = GraphRewrite<MergeLayoutChain, TransposeAsReshape, CancelTransposes, FoldTransposeIntoGemm,
                            UnflattenGemm, SinkReshape>;

/// The catalogue's rules that are a gain on any format.
using CatalogueGains = GraphRewrite<PadFusion, SwishFusion, BroadcastElementwiseFusion>;

}  // namespace graft::passes::detail::family

namespace graft::passes {

/// Folds the built-in node types.
using ConstantFolding = BasicConstantFolding<op::All>;

/// The rules that make Attention and RotaryEmbedding nodes.
using AttentionFusions = GraphRewrite<FuseRotaryEmbedding, FusePartialRotation, FuseAttention,
                                      FuseRepeatedHeads, FuseCache, FuseHeadSplitting>;

/// The pipeline of all default passes, with constant folding for the node types in `Ops`. The list may grow.
/// Fusions come before weight folding, which could otherwise take a constant out of their patterns. On an
/// ONNX model, input axes of one name count as equal only if the graph itself needs them to match.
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

/// The default passes that reveal no size which a runtime could not infer before. `simplify` falls back on
/// them.
using SizeBlindPasses = Pipeline<LiftConstants, EliminateDeadNodes, ActivationFusions, NormalizationFusions,
                                 WeightFolding, EliminateDuplicates>;

}  // namespace graft::passes

namespace graft::passes::detail {

/// Folds with the evaluators that it is given, so that one copy of the pipeline serves every op set.
using OpenFolding = passes::BasicConstantFolding<TypeList<>>;

/// A template so that only a program that calls it compiles it.
template <class None = TypeList<>>
Report run_default_passes(Model& model, const PassConfig& config, const OpenFolding& folding) {
  passes::BasicSimplify<None> pipeline;
  configure<OpenFolding>(pipeline, [&](auto& own) { own = folding; });
  return pipeline.run(model, config);
}

#ifdef GRAFT_EXTERN_PASSES
extern template Report run_default_passes<>(Model&, const PassConfig&, const OpenFolding&);
#endif

template <class... Passes>
struct PassNames {
  static constexpr std::array<std::string_view, sizeof...(Passes)> names{pass_info<Passes>.name...};
};

inline bool is_size_blind(std::string_view pass) {
  const auto& names = Apply<PassNames, passes::SizeBlindPasses::Passes>::names;
  return std::find(names.begin(), names.end(), pass) != names.end();
}

/// Runtimes load a branch that could never run only while they cannot infer its sizes, which passes may tell
/// them.
inline bool may_expose_a_misfit(const Model& model) {
  return !model.format().format().empty() && Access::live(model.graph()).store->graphs.size() > 1;
}

}  // namespace graft::passes::detail

namespace graft::passes {

/// Runs the default passes, and reports how often each one changed the model.
///
/// A body may hold a call that does not fit its operands, which runtimes accept only as long as they cannot
/// infer its sizes. So a model that has a file format and bodies is first simplified as a copy. If such a
/// call is left there, only the SizeBlindPasses run, without a warning, so that the file still loads.
template <class Ops = op::All>
Report simplify(Model& model, const PassConfig& config = {}, const BasicConstantFolding<Ops>& folding = {}) {
  const detail::OpenFolding open{folding.max_growth, folding.keep_compressed_weights,
                                 folding.evaluators != nullptr ? folding.evaluators : &Evaluators::of<Ops>()};
  PassConfig chosen = config;
  if (detail::may_expose_a_misfit(model)) {
    Model trial = clone(model);
    detail::run_default_passes(trial, config.switches_alone(), open);
    const bool has_misfit = static_cast<bool>(find_misfit_in_bodies(trial));
    for (const std::string_view pass : Apply<detail::PassNames, BasicSimplify<TypeList<>>::Passes>::names) {
      if (has_misfit && !detail::is_size_blind(pass)) chosen.disable(std::string(pass));
    }
  }
  return detail::run_default_passes(model, chosen, open);
}

/// The passes, besides the catalogue's, that are not always a gain and so run only when named. The list may
/// grow.
using OnRequest = TypeList<SinkTranspose, SqueezeAsReshape, UnfuseActivation, MergeFactors, FuseRsqrt,
                           FoldSliceIntoConvTranspose, FoldDensify, FoldDequantize, EliminateFakeQuantization,
                           EliminateGatherGuard, ApproximateInstanceNorm, ResolveCustomOps>;

}  // namespace graft::passes
