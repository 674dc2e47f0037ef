#pragma once

#include <graft/ops/activation.hpp>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/attention.hpp>
#include <graft/ops/batched_gemm.hpp>
#include <graft/ops/bitwise.hpp>
#include <graft/ops/channels_last.hpp>
#include <graft/ops/channels_last_blocks.hpp>
#include <graft/ops/circle.hpp>
#include <graft/ops/control.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/convolution.hpp>
#include <graft/ops/convolution_layout.hpp>
#include <graft/ops/cumulative.hpp>
#include <graft/ops/detection.hpp>
#include <graft/ops/dynamic_quantization.hpp>
#include <graft/ops/einsum.hpp>
#include <graft/ops/exponential.hpp>
#include <graft/ops/further_results.hpp>
#include <graft/ops/fused.hpp>
#include <graft/ops/gated.hpp>
#include <graft/ops/generation.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/inference.hpp>
#include <graft/ops/linear_quantization.hpp>
#include <graft/ops/local_normalization.hpp>
#include <graft/ops/logic.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/ov/attention.hpp>
#include <graft/ops/ov/blocks.hpp>
#include <graft/ops/ov/detection.hpp>
#include <graft/ops/ov/edges.hpp>
#include <graft/ops/ov/interpolate.hpp>
#include <graft/ops/ov/movement.hpp>
#include <graft/ops/ov/normalization.hpp>
#include <graft/ops/ov/quantization.hpp>
#include <graft/ops/ov/random.hpp>
#include <graft/ops/ov/recurrent.hpp>
#include <graft/ops/ov/tensor_iterator.hpp>
#include <graft/ops/pooling.hpp>
#include <graft/ops/qlinear.hpp>
#include <graft/ops/quantized.hpp>
#include <graft/ops/random.hpp>
#include <graft/ops/rearrangement.hpp>
#include <graft/ops/recurrent.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/ops/resize.hpp>
#include <graft/ops/sampling.hpp>
#include <graft/ops/scan.hpp>
#include <graft/ops/scatter.hpp>
#include <graft/ops/selection.hpp>
#include <graft/ops/shape.hpp>
#include <graft/ops/spectrum.hpp>
#include <graft/ops/strided_slice.hpp>
#include <graft/ops/tflite.hpp>
#include <graft/ops/trigonometry.hpp>
#include <graft/ops/warping.hpp>
#include <graft/ops/window.hpp>

namespace graft::op {

/// Every built-in node type but Return and Opaque. The list may grow.
using All =
    Join<TypeList<MakeTuple, TupleGetItem>, ArithmeticOps, MathOps, ActivationOps, LogicOps, ConversionOps,
         ShapeOps, MovementOps, RearrangementOps, TypeList<StridedSlice, Einsum>, IndexingOps, ScatterOps,
         SelectionOps, LinearQuantizationOps, DynamicQuantizationOps, GenerationOps, RandomOps,
         TrigonometryOps, BitwiseOps, CumulativeOps, LocalNormalizationOps, ResizeOps, AttentionOps,
         ov::InterpolateOps, ReductionOps, NormalizationOps, ConvolutionOps, PoolingOps,
         TypeList<BatchedGemm>, MatrixOps, ControlOps, RecurrentOps, DetectionOps, ov::RecurrentOps,
         TypeList<Scan, ov::TensorIterator, ov::ScaledDotProductAttention>, ov::DetectionOps, ChannelsLastOps,
         QuantizedOps, circle::All, tflite::All, TypeList<ChannelsLastDepthToSpace, ChannelsLastSpaceToDepth>,
         ov::BlockOps, ov::MovementOps, ov::EdgeOps, ov::QuantizationOps, ov::NormalizationOps, QLinearOps,
         ExponentialOps, GatedOps, FurtherResultOps, SpectrumOps, WarpingOps, TypeList<ov::RandomUniform>>;

}  // namespace graft::op
