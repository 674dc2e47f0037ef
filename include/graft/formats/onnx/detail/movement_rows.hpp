#pragma once

// The rows of the built-in node types that convert, move, pick or make elements.

#include <graft/formats/onnx/detail/histories.hpp>

namespace graft::onnx {

template <>
inline constexpr Row row<op::Identity> = detail::plain_row("Identity", detail::types::reshapable);
template <>
inline constexpr Row row<op::Cast>{.name = "Cast",
                                   .types = detail::types::convertible,
                                   .differences = {required_attribute("to"), added_attribute("saturate", 19),
                                                   added_attribute("round_mode", 24)},
                                   .first_opset = detail::result_type_opset<detail::types::convertible>};
template <>
inline constexpr Row row<op::CastLike>{
    .name = "CastLike",
    .since = 15,
    .types = detail::types::castable,
    .differences = {added_attribute("saturate", 19), added_attribute("round_mode", 24)},
    .first_opset = detail::result_type_opset<detail::types::castable>};
template <>
inline constexpr Row row<op::QuantizeLinear>{
    .name = "QuantizeLinear",
    .since = 10,
    .types = detail::types::quantizable,
    .differences = {added_attribute("axis", 13), added_attribute("saturate", 19),
                    added_attribute("block_size", 21), added_attribute("output_dtype", 21),
                    added_attribute("precision", 23)},
    .first_opset = detail::quantize_opset};
template <>
inline constexpr Row row<op::DequantizeLinear>{
    .name = "DequantizeLinear",
    .since = 10,
    .types = detail::types::quantized.from(1, {ElementType::i32}),
    .differences = {added_attribute("axis", 13), added_attribute("block_size", 21),
                    added_attribute("output_dtype", 23)},
    .first_opset = detail::dequantize_opset};
template <>
inline constexpr Row row<op::DynamicQuantizeLinear>{
    .name = "DynamicQuantizeLinear", .since = 11, .outputs = {3}, .types = detail::types::single_floats};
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
inline constexpr Row row<op::Reshape>{.name = "Reshape",
                                      .types = detail::types::reshapable,
                                      .differences = {added_attribute("allowzero", 14)},
                                      .i64_list = 1};
template <>
inline constexpr Row row<op::Flatten>{.name = "Flatten",
                                      .types = detail::types::with_small(detail::types::common(9, 9), 21),
                                      .differences = {negative_axis("axis", 11)}};
template <>
inline constexpr Row row<op::Squeeze>{
    .name = "Squeeze",
    .types = detail::types::movable,
    .differences = {integers_became_operand("axes", 1, 13), negative_axis("axes", 11)},
    .i64_list = 1};
template <>
inline constexpr Row row<op::Unsqueeze>{
    .name = "Unsqueeze",
    .types = detail::types::movable,
    .differences = {integers_became_operand("axes", 1, 13), negative_axis("axes", 11)},
    .i64_list = 1};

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
    .first_opset = detail::split_opset,
    .i64_list = 1};
template <>
inline constexpr Row row<op::Slice>{
    .name = "Slice",
    .types = detail::types::common(),
    .differences = {integers_became_operand("starts", 1, 10), integers_became_operand("ends", 2, 10),
                    integers_became_operand("axes", 3, 10), added_operand(4, 10), negative_axis("axes", 11)}};
template <>
inline constexpr Row row<op::Expand>{
    .name = "Expand", .since = 8, .types = detail::types::common(), .i64_list = 1};
template <>
inline constexpr Row row<op::Tile>{.name = "Tile", .types = detail::types::common(), .i64_list = 1};
template <>
inline constexpr Row row<op::Pad>{
    .name = "Pad",
    .types = detail::types::with_small(detail::types::common(11, 13), 21),
    .differences = {integers_became_operand("pads", 1, 11), element_became_operand("value", 2, 11),
                    added_operand(3, 18)},
    .first_opset = detail::pad_opset,
    .i64_list = 1};
template <>
inline constexpr Row row<op::DepthToSpace>{
    .name = "DepthToSpace",
    .types = detail::types::common(),
    .differences = {required_attribute("blocksize"), added_attribute("mode", 11)}};
template <>
inline constexpr Row row<op::SpaceToDepth>{
    .name = "SpaceToDepth",
    .types = detail::types::common(),
    .differences = {required_attribute("blocksize"), added_attribute("mode", 28)}};
template <>
inline constexpr Row row<op::ReverseSequence>{.name = "ReverseSequence",
                                              .since = 10,
                                              .types = detail::types::common(1, 1, 28),
                                              .first_opset = detail::reverse_sequence_opset,
                                              .i64_list = 1};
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
                                       .differences = {added_attribute("batch_dims", 12)},
                                       .first_opset = detail::index_tuples_opset};
template <>
inline constexpr Row row<op::ScatterElements>{.name = "ScatterElements",
                                              .since = 11,
                                              .types = detail::types::common(),
                                              .differences = {added_attribute("reduction", 16)},
                                              .first_opset = detail::scatter_opset<op::ScatterElements>};
template <>
inline constexpr Row row<op::ScatterND>{.name = "ScatterND",
                                        .since = 11,
                                        .types = detail::types::common(),
                                        .differences = {added_attribute("reduction", 16)},
                                        .first_opset = detail::scatter_nd_opset};
template <>
inline constexpr Row row<op::NonZero> = detail::plain_row("NonZero", detail::types::common(), 9);
template <>
inline constexpr Row row<op::Compress> = detail::plain_row("Compress", detail::types::common(1, 1, 28), 9);
template <>
inline constexpr Row row<op::Hardmax> = detail::softmax_row("Hardmax");
template <>
inline constexpr Row row<op::TopK>{
    .name = "TopK",
    .outputs = {2},
    .types = detail::types::sortable,
    .differences = {count_became_operand("k", 1, 10), added_attribute("largest", 11),
                    added_attribute("sorted", 11)},
    .i64_list = 1};
template <>
inline constexpr Row row<op::RandomNormal>{.name = "RandomNormal",
                                           .differences = {required_attribute("shape")}};
template <>
inline constexpr Row row<op::RandomUniform>{.name = "RandomUniform",
                                            .differences = {required_attribute("shape")}};
template <>
inline constexpr Row row<op::RandomNormalLike> =
    detail::plain_row("RandomNormalLike", detail::types::common(1, 1, 22));
template <>
inline constexpr Row row<op::RandomUniformLike> =
    detail::plain_row("RandomUniformLike", detail::types::common(1, 1, 22));
template <>
inline constexpr Row row<op::Bernoulli> = detail::plain_row("Bernoulli", detail::types::bfloat(22), 15);
template <>
inline constexpr Row row<op::ConstantOfShape>{
    .name = "ConstantOfShape", .since = 9, .first_opset = detail::result_type_opset<detail::types::fillable>};
template <>
inline constexpr Row row<op::OneHot>{
    .name = "OneHot", .since = 9, .types = detail::types::numbers(1, 1, detail::types::never)};
template <>
inline constexpr Row row<op::EyeLike> =
    detail::plain_row("EyeLike", detail::types::numbers(1, 1, 22).from(1, {ElementType::boolean}), 9);
template <>
inline constexpr Row row<op::Range>{.name = "Range",
                                    .since = 11,
                                    .types = detail::types::steppable,
                                    .differences = {fixed_attribute("stash_type", 1, 27)}};

}  // namespace graft::onnx
