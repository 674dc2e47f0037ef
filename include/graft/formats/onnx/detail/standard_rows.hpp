#pragma once

// The row of each built-in node type.

#include <graft/formats/onnx/detail/elementwise_rows.hpp>
#include <graft/formats/onnx/detail/further_result_rows.hpp>
#include <graft/formats/onnx/detail/histories.hpp>
#include <graft/formats/onnx/detail/movement_rows.hpp>

namespace graft::onnx {

template <>
inline constexpr Row row<op::ReduceMean> = detail::reduction_row("ReduceMean", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceSum> = detail::reduction_row("ReduceSum", detail::types::summable, 13);
template <>
inline constexpr Row row<op::ReduceProd> = detail::reduction_row("ReduceProd", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceL2> = detail::reduction_row("ReduceL2", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceL1> = detail::reduction_row("ReduceL1", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceSumSquare> =
    detail::reduction_row("ReduceSumSquare", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceLogSum> = detail::reduction_row("ReduceLogSum", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceLogSumExp> =
    detail::reduction_row("ReduceLogSumExp", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceMax> = detail::reduction_row("ReduceMax", detail::types::extrema);
template <>
inline constexpr Row row<op::ReduceMin> = detail::reduction_row("ReduceMin", detail::types::extrema);
template <>
inline constexpr Row row<op::CumSum> = detail::plain_row("CumSum", detail::types::cumulable, 11);
template <>
inline constexpr Row row<op::CumProd> = detail::plain_row("CumProd", detail::types::cumulable, 26);
template <>
inline constexpr Row row<op::LogCumSumExp> = detail::plain_row("LogCumSumExp", detail::types::bfloat(29), 29);
template <>
inline constexpr Row row<op::ArgMax> = detail::arg_reduction_row("ArgMax");
template <>
inline constexpr Row row<op::ArgMin> = detail::arg_reduction_row("ArgMin");

template <>
inline constexpr Row row<op::Softmax> = detail::softmax_row("Softmax");
template <>
inline constexpr Row row<op::LogSoftmax> = detail::softmax_row("LogSoftmax");
template <>
inline constexpr Row row<op::FlatSoftmax> = detail::flat_softmax_row("Softmax");
template <>
inline constexpr Row row<op::FlatLogSoftmax> = detail::flat_softmax_row("LogSoftmax");
template <>
inline constexpr Row row<op::BatchNormalization>{
    .name = "BatchNormalization",
    .types = detail::types::bfloat(14),
    .differences = {fixed_attribute("spatial", 1, 1, 9), fixed_attribute("training_mode", 0, 14)},
    .first_opset = detail::batch_normalization_opset};
template <>
inline constexpr Row row<op::LayerNormalization> =
    detail::plain_row("LayerNormalization", detail::types::bfloat(17), 17);
template <>
inline constexpr Row row<op::RMSNormalization> =
    detail::plain_row("RMSNormalization", detail::types::bfloat(23), 23);
template <>
inline constexpr Row row<op::GroupNormalization>{.name = "GroupNormalization",
                                                 .since = 21,
                                                 .types = detail::types::bfloat(21),
                                                 .differences = {required_attribute("num_groups")}};
template <>
inline constexpr Row row<op::LpNormalization> =
    detail::plain_row("LpNormalization", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::LRN>{
    .name = "LRN", .types = detail::types::bfloat(13), .differences = {required_attribute("size")}};
template <>
inline constexpr Row row<op::InstanceNormalization> =
    detail::plain_row("InstanceNormalization", detail::types::bfloat(22));

template <>
inline constexpr Row row<op::Conv> = detail::plain_row("Conv", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::ConvTranspose> = detail::plain_row("ConvTranspose", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Resize>{
    .name = "Resize",
    .since = 11,
    .types = detail::types::common(),
    .differences = {added_attribute("antialias", 18), added_attribute("axes", 18),
                    added_attribute("keep_aspect_ratio_policy", 18)},
    .first_opset = detail::resize_opset,
    .i64_list = 3};
template <>
inline constexpr Row row<op::Resize10>{.name = "Resize", .since = 10, .until = 10};
template <>
inline constexpr Row row<op::Upsample>{
    .name = "Upsample", .since = 7, .until = 9, .differences = {floats_became_operand("scales", 1, 9)}};
template <>
inline constexpr Row row<op::MaxPool>{
    .name = "MaxPool",
    .types = detail::types::max_poolable,
    .differences = {required_attribute("kernel_shape"), added_attribute("storage_order", 8),
                    added_attribute("ceil_mode", 10), added_attribute("dilations", 10)}};
template <>
inline constexpr Row row<op::AveragePool>{
    .name = "AveragePool",
    .types = detail::types::bfloat(22),
    .differences = {required_attribute("kernel_shape"), added_attribute("ceil_mode", 10),
                    added_attribute("dilations", 19)}};
template <>
inline constexpr Row row<op::LpPool>{
    .name = "LpPool",
    .types = detail::types::bfloat(22),
    .differences = {required_attribute("kernel_shape"), added_attribute("ceil_mode", 18),
                    added_attribute("dilations", 18)}};
template <>
inline constexpr Row row<op::GlobalAveragePool> =
    detail::plain_row("GlobalAveragePool", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::GlobalMaxPool> = detail::plain_row("GlobalMaxPool", detail::types::bfloat(22));

template <>
inline constexpr Row row<op::MatMul> = detail::plain_row("MatMul", detail::types::multipliable);
template <>
inline constexpr Row row<op::Einsum>{.name = "Einsum",
                                     .since = 12,
                                     .types = detail::types::numbers(1, 1, 28),
                                     .differences = {required_attribute("equation")}};
template <>
inline constexpr Row row<op::MatMulInteger> = detail::plain_row("MatMulInteger", detail::types::bytes, 10);
template <>
inline constexpr Row row<op::ConvInteger> = detail::plain_row("ConvInteger", detail::types::bytes, 10);
template <>
inline constexpr Row row<op::QLinearConv> = detail::plain_row("QLinearConv", detail::types::bytes, 10);
template <>
inline constexpr Row row<op::QLinearMatMul>{.name = "QLinearMatMul",
                                            .since = 10,
                                            .types = detail::types::with_float8(detail::types::bytes, 21),
                                            .first_opset = detail::qlinear_matmul_opset};
template <>
inline constexpr Row row<op::Attention>{
    .name = "Attention",
    .since = 23,
    .outputs = {1, 4},
    .types = detail::types::bfloat(23),
    .differences = {added_operand(6, 24), added_attribute("left_window_size", 25),
                    added_attribute("right_window_size", 25), added_attribute("nan_weights", INT_MAX)},
    .needs_output = detail::attention_needs_output};
template <>
inline constexpr Row row<op::RotaryEmbedding> =
    detail::plain_row("RotaryEmbedding", detail::types::rotatable, 23);
template <>
inline constexpr Row row<op::Gemm>{.name = "Gemm",
                                   .types = detail::types::multipliable,
                                   .first_opset = detail::gemm_opset,
                                   .beyond_type = detail::beyond_gemm};
/// It comes before Gemm in `op::All`, so that the reader tries it second.
template <>
inline constexpr Row row<op::BatchedGemm> = detail::plain_row("Gemm", detail::types::multipliable, 29);

template <>
inline constexpr Row row<op::RNN> = detail::recurrent_row("RNN", 2);
template <>
inline constexpr Row row<op::GRU> = detail::recurrent_row("GRU", 2);
template <>
inline constexpr Row row<op::LSTM> = detail::recurrent_row("LSTM", 3);
template <>
inline constexpr Row row<op::NonMaxSuppression> =
    detail::plain_row("NonMaxSuppression", ElementHistory().from(1, {ElementType::f32}), 10);

template <>
inline constexpr Row row<op::RoiAlign> = detail::plain_row("RoiAlign", detail::types::bfloat(22), 16);
template <>
inline constexpr Row row<op::GridSample> =
    detail::plain_row("GridSample", detail::types::common(1, 1, 22), 20);
template <>
inline constexpr Row row<op::DFT> = detail::plain_row("DFT", detail::types::bfloat(20), 20);
template <>
inline constexpr Row row<op::STFT> = detail::plain_row("STFT", detail::types::bfloat(17), 17);

template <>
inline constexpr Row row<op::If>{
    .name = "If",
    .outputs = {1, Arity::unlimited},
    .differences = {graph_attribute("then_branch", 1), graph_attribute("else_branch", 2)}};
template <>
inline constexpr Row row<op::Loop>{.name = "Loop",
                                   .outputs = {1, Arity::unlimited},
                                   .min_inputs = 2,
                                   .differences = {graph_attribute("body", 0)},
                                   .first_opset = detail::loop_opset};
template <>
inline constexpr Row row<op::Scan>{
    .name = "Scan",
    .since = 9,
    .outputs = {1, Arity::unlimited},
    .differences = {graph_attribute("body", 0), required_attribute("num_scan_inputs")}};

}  // namespace graft::onnx
