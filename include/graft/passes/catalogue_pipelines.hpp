#pragma once

// Ready orders of the catalogue's rules. Each is a type, so a PassConfig can switch off or veto any part of
// it, and `Without<Pipeline::Passes, ...>` makes a list to build another from. The lists may grow.

#include <graft/passes/catalogue.hpp>
#include <graft/passes/pipelines.hpp>

namespace graft::passes {

/// Moves arithmetic and layout changes into FakeQuantize, and quantisation that is spelled out back into it.
using QuantizationCleanup =
    Pipeline<GraphRewrite<ConvertQuantizeDequantize, WeightsDequantizeToFakeQuantize>,
             Fixpoint<ConstantFolding, Apply<GraphRewrite, detail::family::FakeQuantizeFusions>,
                      GraphRewrite<FakeQuantizeReshapeFusion, PullTransposeThroughFQUp>>>;

/// The fusions and foldings, in nGraph's order. RemoveFilteringBoxesBySize is lossy, so it stays off.
using CommonOptimizations = Pipeline<
    ConstantFolding, RemoveFilteringBoxesBySize,
    GraphRewrite<ConvertQuantizeDequantize, WeightsDequantizeToFakeQuantize>, ConstantFolding,
    BroadcastElementwiseFusion,
    Fixpoint<GraphRewrite<TransposeFQReduction, TransposeReduction, TransposeFuse, SplitSqueezeConcatFusion>>,
    GraphRewrite<EliminateUnsqueezeGather, GatherNegativeConstIndicesNormalize, NoOps>, ConstantFolding,
    // ClampFusion has a sweep of its own, since it would take the middle out of an HSigmoid.
    Fixpoint<Apply<GraphRewrite,
                   Join<PassesOf<HSigmoidFusion, HSwishFusion>, detail::family::SmoothActivationFusions,
                        detail::family::StatisticFusions, detail::family::BlockFusions,
                        PassesOf<PadFusion, DilatedConvolutionConverter, ConvertScatterElementsToScatter>>>,
             ClampFusion>,
    TransposeToReshape, Apply<Pipeline, detail::family::Binarizations>, Fixpoint<LinOpSequenceFusion>,
    Apply<GraphRewrite, detail::family::ConvolutionMultiplyFusions>, QuantizationCleanup>;

/// Takes compound operators apart. A back end switches off the rule for each one that it has a kernel for.
using Decompositions = Pipeline<
    Gelu7Downgrade, Apply<GraphRewrite, detail::family::BidirectionalDecompositions>, ConvertBroadcast3,
    Fixpoint<Apply<GraphRewrite,
                   Join<detail::family::OperatorDecompositions, detail::family::CellDecompositions>>>,
    ConstantFolding>;

/// nGraph's conversions towards opset 1. Operators that it has no such conversion for stay.
using OpsetDowngrades = Pipeline<
    GraphRewrite<Gelu7Downgrade, ConvertGather7ToGather1, ConvertShuffleChannels3>,
    GraphRewrite<ConvertGELU, ConvertBroadcast3, ConvertShapeOf3, ConvertTopK3, SoftPlusDecomposition>,
    GraphRewrite<ConvertSpaceToBatch, ConvertBatchToSpace>, ConstantFolding>;

/// Loosens the sizes that a graph has built in, so that it can take another batch size.
using SmartReshape = Pipeline<GraphRewrite<ReshapeTo1D, Proposal1Scales, Proposal4Scales>,
                              EliminateDuplicates, GraphRewrite<SqueezeStridedSlice, StridedSliceSqueeze>,
                              ReshapeTo1D, TransposeMatMul, GraphRewrite<ReshapeAMatMul, ReshapeBMatMul>>;

}  // namespace graft::passes
