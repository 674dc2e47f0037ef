#pragma once

// The row of each built-in node type.

#include <graft/formats/onnx/detail/histories.hpp>

namespace graft::onnx {

template <>
inline constexpr Row row<op::Add> = detail::plain_row("Add", detail::types::numbers(1, 14));
template <>
inline constexpr Row row<op::Sub> = detail::plain_row("Sub", detail::types::numbers(1, 14));
template <>
inline constexpr Row row<op::Mul> = detail::plain_row("Mul", detail::types::numbers(1, 14));
template <>
inline constexpr Row row<op::Div> = detail::plain_row("Div", detail::types::numbers(1, 14));

template <>
inline constexpr Row row<op::Abs> = detail::plain_row("Abs", detail::types::numbers(1, 1));
template <>
inline constexpr Row row<op::Neg> = detail::plain_row("Neg", detail::types::signed_numbers);
template <>
inline constexpr Row row<op::Sqrt> = detail::plain_row("Sqrt", detail::types::bfloat(13));
template <>
inline constexpr Row row<op::Reciprocal> = detail::plain_row("Reciprocal", detail::types::bfloat(13));
template <>
inline constexpr Row row<op::Exp> = detail::plain_row("Exp", detail::types::bfloat(13));
template <>
inline constexpr Row row<op::Log> = detail::plain_row("Log", detail::types::bfloat(13));
template <>
inline constexpr Row row<op::Floor> = detail::plain_row("Floor", detail::types::bfloat(13));
template <>
inline constexpr Row row<op::Ceil> = detail::plain_row("Ceil", detail::types::bfloat(13));
template <>
inline constexpr Row row<op::Erf> = detail::plain_row("Erf", detail::types::bfloat(13), 9);
template <>
inline constexpr Row row<op::Sin> = detail::plain_row("Sin", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Cos> = detail::plain_row("Cos", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Mod> = detail::plain_row("Mod", detail::types::numbers(1, 1), 10);
template <>
inline constexpr Row row<op::Pow>{
    .name = "Pow", .types = detail::types::powers, .first_opset = detail::pow_opset};
template <>
inline constexpr Row row<op::Min>{
    .name = "Min", .types = detail::types::numbers(12, 12), .first_opset = detail::extremum_opset};
template <>
inline constexpr Row row<op::Max>{
    .name = "Max", .types = detail::types::numbers(12, 12), .first_opset = detail::extremum_opset};

template <>
inline constexpr Row row<op::Relu> = detail::plain_row("Relu", detail::types::rectifiable);
template <>
inline constexpr Row row<op::LeakyRelu> = detail::plain_row("LeakyRelu", detail::types::bfloat(16));
template <>
inline constexpr Row row<op::PRelu> =
    detail::plain_row("PRelu", detail::types::numbers(9, detail::types::never, 16));
template <>
inline constexpr Row row<op::Sigmoid> = detail::plain_row("Sigmoid", detail::types::bfloat(13));
template <>
inline constexpr Row row<op::Tanh> = detail::plain_row("Tanh", detail::types::bfloat(13));
template <>
inline constexpr Row row<op::HardSigmoid> = detail::plain_row("HardSigmoid", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::HardSwish> = detail::plain_row("HardSwish", detail::types::bfloat(22), 14);
template <>
inline constexpr Row row<op::Softplus> = detail::plain_row("Softplus", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Gelu> = detail::plain_row("Gelu", detail::types::bfloat(20), 20);
template <>
inline constexpr Row row<op::Clip>{
    .name = "Clip",
    .types = detail::types::numbers(12, 12),
    .differences = {element_became_operand("min", 1, 11), element_became_operand("max", 2, 11)}};

template <>
inline constexpr Row row<op::Equal> = detail::plain_row("Equal", detail::types::comparable);
template <>
inline constexpr Row row<op::Less> = detail::plain_row("Less", detail::types::numbers(9, 9));
template <>
inline constexpr Row row<op::Greater> = detail::plain_row("Greater", detail::types::numbers(9, 9));
template <>
inline constexpr Row row<op::LessOrEqual> =
    detail::plain_row("LessOrEqual", detail::types::numbers(1, 1, 16), 12);
template <>
inline constexpr Row row<op::GreaterOrEqual> =
    detail::plain_row("GreaterOrEqual", detail::types::numbers(1, 1, 16), 12);
template <>
inline constexpr Row row<op::And> = detail::plain_row("And", detail::types::booleans);
template <>
inline constexpr Row row<op::Or> = detail::plain_row("Or", detail::types::booleans);
template <>
inline constexpr Row row<op::Xor> = detail::plain_row("Xor", detail::types::booleans);
template <>
inline constexpr Row row<op::Not> = detail::plain_row("Not", detail::types::booleans);
template <>
inline constexpr Row row<op::Where>{
    .name = "Where", .since = 9, .first_opset = detail::result_type_opset<detail::types::selectable>};

template <>
inline constexpr Row row<op::Identity> = detail::plain_row("Identity", detail::types::reshapable);
template <>
inline constexpr Row row<op::Cast>{.name = "Cast",
                                   .types = detail::types::castable,
                                   .differences = {required_attribute("to"), added_attribute("saturate", 19),
                                                   added_attribute("round_mode", 24)},
                                   .first_opset = detail::result_type_opset<detail::types::castable>};
template <>
inline constexpr Row row<op::CastLike>{
    .name = "CastLike",
    .since = 15,
    .types = detail::types::castable,
    .differences = {added_attribute("saturate", 19), added_attribute("round_mode", 24)},
    .first_opset = detail::result_type_opset<detail::types::castable>};
template <>
inline constexpr Row row<op::Dropout>{
    .name = "Dropout",
    .outputs = {1, 2},
    .types = detail::types::with_float8(detail::types::bfloat(13), 22),
    .differences = {added_result(1, 10), float_became_operand("ratio", 1, 12), added_operand(2, 12),
                    added_attribute("seed", 12)}};

template <>
inline constexpr Row row<op::Shape>{
    .name = "Shape",
    .types = detail::types::reshapable,
    .differences = {added_attribute("start", 15), added_attribute("end", 15)}};
template <>
inline constexpr Row row<op::Size> = detail::plain_row("Size", detail::types::reshapable);
template <>
inline constexpr Row row<op::Reshape>{
    .name = "Reshape", .types = detail::types::reshapable, .differences = {added_attribute("allowzero", 14)}};
template <>
inline constexpr Row row<op::Flatten>{.name = "Flatten",
                                      .types = detail::types::with_small(detail::types::common(9, 9), 21),
                                      .differences = {negative_axis("axis", 11)}};
template <>
inline constexpr Row row<op::Squeeze>{
    .name = "Squeeze",
    .types = detail::types::movable,
    .differences = {integers_became_operand("axes", 1, 13), negative_axis("axes", 11)}};
template <>
inline constexpr Row row<op::Unsqueeze>{
    .name = "Unsqueeze",
    .types = detail::types::movable,
    .differences = {integers_became_operand("axes", 1, 13), negative_axis("axes", 11)}};

template <>
inline constexpr Row row<op::Transpose> = detail::plain_row("Transpose", detail::types::movable);
template <>
inline constexpr Row row<op::Concat>{.name = "Concat",
                                     .types = detail::types::common(),
                                     .differences = {required_attribute("axis"), negative_axis("axis", 11)}};
template <>
inline constexpr Row row<op::Split>{
    .name = "Split",
    .outputs = {1, Arity::unlimited},
    .types = detail::types::common(),
    .differences = {integers_became_operand("split", 1, 13), result_count("num_outputs", 18, 1),
                    negative_axis("axis", 11)},
    .first_opset = detail::split_opset};
template <>
inline constexpr Row row<op::Slice>{
    .name = "Slice",
    .types = detail::types::common(),
    .differences = {integers_became_operand("starts", 1, 10), integers_became_operand("ends", 2, 10),
                    integers_became_operand("axes", 3, 10), added_operand(4, 10), negative_axis("axes", 11)}};
template <>
inline constexpr Row row<op::Expand> = detail::plain_row("Expand", detail::types::common(), 8);
template <>
inline constexpr Row row<op::Tile> = detail::plain_row("Tile", detail::types::common());
template <>
inline constexpr Row row<op::Pad>{
    .name = "Pad",
    .types = detail::types::with_small(detail::types::common(11, 13), 21),
    .differences = {integers_became_operand("pads", 1, 11), element_became_operand("value", 2, 11),
                    added_operand(3, 18)},
    .first_opset = detail::pad_opset};
template <>
inline constexpr Row row<op::Trilu> = detail::plain_row("Trilu", detail::types::common(), 14);

template <>
inline constexpr Row row<op::Gather>{
    .name = "Gather", .types = detail::types::common(), .first_opset = detail::gather_opset};
template <>
inline constexpr Row row<op::GatherElements> =
    detail::plain_row("GatherElements", detail::types::common(), 11);
template <>
inline constexpr Row row<op::GatherND>{.name = "GatherND",
                                       .since = 11,
                                       .types = detail::types::common(),
                                       .differences = {added_attribute("batch_dims", 12)}};
template <>
inline constexpr Row row<op::ConstantOfShape>{
    .name = "ConstantOfShape", .since = 9, .first_opset = detail::result_type_opset<detail::types::fillable>};
template <>
inline constexpr Row row<op::Range> = detail::plain_row("Range", detail::types::steppable, 11);

template <>
inline constexpr Row row<op::ReduceMean> = detail::reduction_row("ReduceMean", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceSum> = detail::reduction_row("ReduceSum", detail::types::summable, 13);
template <>
inline constexpr Row row<op::ReduceProd> = detail::reduction_row("ReduceProd", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceL2> = detail::reduction_row("ReduceL2", detail::types::summable);
template <>
inline constexpr Row row<op::ReduceMax> = detail::reduction_row("ReduceMax", detail::types::extrema);
template <>
inline constexpr Row row<op::ReduceMin> = detail::reduction_row("ReduceMin", detail::types::extrema);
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
inline constexpr Row row<op::InstanceNormalization> =
    detail::plain_row("InstanceNormalization", detail::types::bfloat(22));

template <>
inline constexpr Row row<op::Conv> = detail::plain_row("Conv", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::ConvTranspose> = detail::plain_row("ConvTranspose", detail::types::bfloat(22));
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
inline constexpr Row row<op::GlobalAveragePool> =
    detail::plain_row("GlobalAveragePool", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::GlobalMaxPool> = detail::plain_row("GlobalMaxPool", detail::types::bfloat(22));

template <>
inline constexpr Row row<op::MatMul> = detail::plain_row("MatMul", detail::types::multipliable);
template <>
inline constexpr Row row<op::Gemm>{
    .name = "Gemm", .types = detail::types::multipliable, .first_opset = detail::gemm_opset};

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

}  // namespace graft::onnx
