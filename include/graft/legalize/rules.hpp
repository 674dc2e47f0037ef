#pragma once

#include <graft/legalize/rules/activations.hpp>
#include <graft/legalize/rules/arithmetic.hpp>
#include <graft/legalize/rules/attention.hpp>
#include <graft/legalize/rules/channels.hpp>
#include <graft/legalize/rules/computed_sizes.hpp>
#include <graft/legalize/rules/control.hpp>
#include <graft/legalize/rules/convolutions.hpp>
#include <graft/legalize/rules/indexing.hpp>
#include <graft/legalize/rules/integers.hpp>
#include <graft/legalize/rules/logic.hpp>
#include <graft/legalize/rules/movement.hpp>
#include <graft/legalize/rules/normalizations.hpp>
#include <graft/legalize/rules/pools.hpp>
#include <graft/legalize/rules/products.hpp>
#include <graft/legalize/rules/ranks.hpp>
#include <graft/legalize/rules/recurrent.hpp>
#include <graft/legalize/rules/recurrent_layers.hpp>
#include <graft/legalize/rules/reductions.hpp>
#include <graft/legalize/rules/resizing.hpp>
#include <graft/legalize/rules/sampling.hpp>
#include <graft/legalize/rules/shapes.hpp>
#include <graft/legalize/rules/spectra.hpp>
#include <graft/legalize/rules/transcendental.hpp>
#include <graft/legalize/rules/types.hpp>
#include <graft/passes/casts.hpp>
#include <graft/passes/catalogue.hpp>
#include <graft/passes/no_ops.hpp>

namespace graft::legal {

/// The default and catalogue passes that replace a call by simpler ones, and keep its results.
using SharedRules =
    GraphRewrite<passes::NoOps, passes::CastLikeAsCast, passes::TransposeAsReshape, passes::ConvertGELU,
                 passes::SoftPlusDecomposition, passes::ConvertMinimum, passes::ConvertNegative,
                 passes::ReduceL1Decomposition, passes::ReduceL2Decomposition, passes::BatchNormDecomposition,
                 passes::LogSoftmaxDecomposition, passes::ConvertMVN1ToMVN6, passes::MVN6Decomposition,
                 passes::ConvertBatchToSpace, passes::ConvertSpaceToBatch, passes::ConvertDepthToSpace,
                 passes::ConvertSpaceToDepth, passes::ConvertShuffleChannels3,
                 passes::ConvertBroadcastToTiles, passes::ConvertReduceToPooling,
                 passes::FakeQuantizeDecomposition, passes::ConvertNMS1ToNMS5, passes::ConvertNMS3ToNMS5,
                 passes::ConvertNMS4ToNMS5,
                 Apply<GraphRewrite, passes::detail::family::BidirectionalDecompositions>,
                 Apply<GraphRewrite, passes::detail::family::CellDecompositions>>;

/// The rules that `legalize` uses by default. Many undo each other, so do not run them all as a sweep. The
/// list may grow.
///
/// Most rules that cut up a window or an axis need its size to be static, and padding without a Pad needs all
/// sizes to be, the batch's too. A rule may cover only some forms of its node type: none takes a Resize that
/// crops, or blocked quantisation. Those for Where, TopK, Shape, Range, loops and non-maximum suppression
/// lead only to other forms of the same operator.
using Rules =
    GraphRewrite<ActivationRules, ArithmeticRules, TranscendentalRules, LogicRules, ShapeRules,
                 ResizeFormRules, ResizingRules, SamplingRules, SpectrumRules, ProductRules, ReductionRules,
                 NormalizationRules, AttentionRules, RecurrentRules, RecurrentLayerRules, ChannelsLastLayers,
                 ChannelsFirstLayers, ConvolutionRules, PoolRules, SharedRules, RankRules, ComputedSizeRules,
                 IndexingRules, MovementRules, ControlRules, TypeRules, IntegerRules>;

}  // namespace graft::legal
