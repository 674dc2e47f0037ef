#pragma once

// The catalogue's rules, in the groups that the Catalogue and its pipelines are put together from.

#include <graft/core/type_list.hpp>
#include <graft/passes/catalogue/activation_decompositions.hpp>
#include <graft/passes/catalogue/arithmetic_decompositions.hpp>
#include <graft/passes/catalogue/bidirectional.hpp>
#include <graft/passes/catalogue/binarization.hpp>
#include <graft/passes/catalogue/block_fusions.hpp>
#include <graft/passes/catalogue/cell_decompositions.hpp>
#include <graft/passes/catalogue/convolution_conversions.hpp>
#include <graft/passes/catalogue/convolution_folding.hpp>
#include <graft/passes/catalogue/dequantization.hpp>
#include <graft/passes/catalogue/detection.hpp>
#include <graft/passes/catalogue/einsum_decomposition.hpp>
#include <graft/passes/catalogue/fake_quantize_fusions.hpp>
#include <graft/passes/catalogue/fake_quantize_layout.hpp>
#include <graft/passes/catalogue/hard_activation_fusions.hpp>
#include <graft/passes/catalogue/indexing.hpp>
#include <graft/passes/catalogue/layout_decompositions.hpp>
#include <graft/passes/catalogue/linear_sequences.hpp>
#include <graft/passes/catalogue/normalization_decompositions.hpp>
#include <graft/passes/catalogue/normalization_fusions.hpp>
#include <graft/passes/catalogue/pad_fusions.hpp>
#include <graft/passes/catalogue/reduce_to_pooling.hpp>
#include <graft/passes/catalogue/smart_reshape.hpp>
#include <graft/passes/catalogue/smooth_activation_fusions.hpp>
#include <graft/passes/catalogue/tensor_iterators.hpp>
#include <graft/passes/catalogue/transposes.hpp>
#include <graft/passes/catalogue/version_conversions.hpp>

namespace graft::passes::detail::family {
using SmoothActivationFusions =
    PassesOf<GeluFusion, MishFusion, SoftPlusFusion, SoftPlusToMishFusion, SwishFusion>;

using StatisticFusions = PassesOf<MVNFusion, NormalizeL2Fusion, SoftmaxFusion>;

using ConvolutionMultiplyFusions =
    TypeList<ConvolutionMultiplyFusion, GroupConvolutionMultiplyFusion, ConvolutionBackpropDataMultiplyFusion,
             GroupConvolutionBackpropDataMultiplyFusion>;

using BlockFusions =
    TypeList<BatchToSpaceFusion, SpaceToBatchFusion, DepthToSpaceFusion, ShuffleChannelsFusion>;

using Fusions = Join<PassesOf<ClampFusion, HSigmoidFusion, HSwishFusion>, SmoothActivationFusions,
                     StatisticFusions, PassesOf<LinOpSequenceFusion>, ConvolutionMultiplyFusions,
                     PassesOf<ConvFusion, PadFusion, ConvertPadToGroupConvolution,
                              DilatedConvolutionConverter, ConvertConvolutions>,
                     BlockFusions>;

using Transposes = TypeList<SplitSqueezeConcatFusion, TransposeFuse, TransposeReduction, TransposeToReshape>;

using Indexing =
    TypeList<BroadcastElementwiseFusion, EliminateUnsqueezeGather, ConvertScatterElementsToScatter,
             ConvertGather0D, GatherNegativeConstIndicesNormalize>;

using VersionConversions = TypeList<ConvertBroadcast3, ConvertGather1ToGather7, ConvertGather7ToGather1,
                                    ConvertInterpolate1ToInterpolate4, ConvertMVN1ToMVN6, ConvertShapeOf3,
                                    ConvertShuffleChannels3, ConvertTopK3, Gelu7Downgrade>;

using LooseSizes = TypeList<Proposal1Scales, Proposal4Scales, ReshapeAMatMul, ReshapeBMatMul, ReshapeTo1D,
                            SqueezeStridedSlice, StridedSliceSqueeze, TransposeMatMul>;

using FakeQuantizeFusions =
    TypeList<AddFakeQuantizeFusion, MulFakeQuantizeFusion, ReluFakeQuantizeFusion, FakeQuantizeMulFusion>;

using FakeQuantizeLayouts =
    TypeList<FakeQuantizeReshapeFusion, PullTransposeThroughFQUp, TransposeFQReduction>;

using Binarizations = TypeList<BinarizeWeights, ConvToBinaryConv>;

using Dequantizations = TypeList<DisableConvertConstantFoldingOnConstPath, ConvertQuantizeDequantize,
                                 WeightsDequantizeToFakeQuantize, FakeQuantizeDecomposition>;

/// A rule comes before those that take its result further.
using OperatorDecompositions =
    PassesOf<EinsumDecomposition, BatchNormDecomposition, LogSoftmaxDecomposition, MVN6Decomposition,
             ReduceL1Decomposition, ReduceL2Decomposition, ConvertGELU, HSigmoidDecomposition,
             HSwishDecomposition, SoftPlusDecomposition, ConvertBatchToSpace, ConvertSpaceToBatch,
             ConvertDepthToSpace, ConvertSpaceToDepth, ConvertBroadcastToTiles, ConvertReduceToPooling,
             ConvertMod, ConvertDivide, ConvertMinimum, ConvertNegative, ConvertSubtract>;

using BidirectionalDecompositions =
    TypeList<BidirectionalLSTMSequenceDecomposition, BidirectionalGRUSequenceDecomposition,
             BidirectionalRNNSequenceDecomposition>;

using TensorIterators = TypeList<ConvertLSTMSequenceToTensorIterator, ConvertGRUSequenceToTensorIterator,
                                 ConvertRNNSequenceToTensorIterator, ConvertTensorIteratorToLSTMSequence,
                                 ConvertTensorIteratorToGRUSequence, ConvertTensorIteratorToRNNSequence>;

using CellDecompositions = TypeList<LSTMCellDecomposition, GRUCellDecomposition, RNNCellDecomposition>;

using Detection = TypeList<ConvertNMS1ToNMS5, ConvertNMS3ToNMS5, ConvertNMS4ToNMS5, ConvertNMSToNMSIEInternal,
                           RemoveFilteringBoxesBySize>;

using All = Join<Fusions, Transposes, Indexing, VersionConversions, LooseSizes, FakeQuantizeFusions,
                 FakeQuantizeLayouts, Binarizations, Dequantizations, OperatorDecompositions,
                 BidirectionalDecompositions, TensorIterators, CellDecompositions, Detection>;

}  // namespace graft::passes::detail::family
