#pragma once

// The rows of the built-in node types that work element by element.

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
inline constexpr Row row<op::Expm1> = detail::plain_row("Expm1", detail::types::bfloat(29), 29);
template <>
inline constexpr Row row<op::Log1p> = detail::plain_row("Log1p", detail::types::bfloat(29), 29);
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
inline constexpr Row row<op::Tan> = detail::plain_row("Tan", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Asin> = detail::plain_row("Asin", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Acos> = detail::plain_row("Acos", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Atan> = detail::plain_row("Atan", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Sinh> = detail::plain_row("Sinh", detail::types::bfloat(22), 9);
template <>
inline constexpr Row row<op::Cosh> = detail::plain_row("Cosh", detail::types::bfloat(22), 9);
template <>
inline constexpr Row row<op::Asinh> = detail::plain_row("Asinh", detail::types::bfloat(22), 9);
template <>
inline constexpr Row row<op::Acosh> = detail::plain_row("Acosh", detail::types::bfloat(22), 9);
template <>
inline constexpr Row row<op::Atanh> = detail::plain_row("Atanh", detail::types::bfloat(22), 9);
template <>
inline constexpr Row row<op::Round> = detail::plain_row("Round", detail::types::bfloat(22), 11);
template <>
inline constexpr Row row<op::Sign> = detail::plain_row("Sign", detail::types::numbers(1, 1), 9);
template <>
inline constexpr Row row<op::Mod>{
    .name = "Mod", .since = 10, .types = detail::types::numbers(1, 1), .first_opset = detail::mod_opset};
template <>
inline constexpr Row row<op::Pow>{
    .name = "Pow", .types = detail::types::powers, .first_opset = detail::pow_opset};
template <>
inline constexpr Row row<op::Sum>{
    .name = "Sum", .types = detail::types::bfloat(13), .first_opset = detail::variadic_opset};
template <>
inline constexpr Row row<op::Mean>{
    .name = "Mean", .types = detail::types::bfloat(13), .first_opset = detail::variadic_opset};
template <>
inline constexpr Row row<op::Min>{
    .name = "Min", .types = detail::types::numbers(12, 12), .first_opset = detail::variadic_opset};
template <>
inline constexpr Row row<op::Max>{
    .name = "Max", .types = detail::types::numbers(12, 12), .first_opset = detail::variadic_opset};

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
inline constexpr Row row<op::Mish> = detail::plain_row("Mish", detail::types::bfloat(22), 18);
template <>
inline constexpr Row row<op::Swish> = detail::plain_row("Swish", detail::types::bfloat(24), 24);
template <>
inline constexpr Row row<op::Elu> = detail::plain_row("Elu", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Selu> = detail::plain_row("Selu", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::Celu> =
    detail::plain_row("Celu", detail::types::bfloat(28).from(28, {ElementType::f16, ElementType::f64}), 12);
template <>
inline constexpr Row row<op::Softsign> = detail::plain_row("Softsign", detail::types::bfloat(22));
template <>
inline constexpr Row row<op::ThresholdedRelu> =
    detail::plain_row("ThresholdedRelu", detail::types::bfloat(22), 10);
template <>
inline constexpr Row row<op::Shrink> =
    detail::plain_row("Shrink", detail::types::numbers(1, 1, detail::types::never), 9);
template <>
inline constexpr Row row<op::Gelu> = detail::plain_row("Gelu", detail::types::bfloat(20), 20);
template <>
inline constexpr Row row<op::SwiGLU> = detail::plain_row("SwiGLU", detail::types::bfloat(28), 28);
template <>
inline constexpr Row row<op::GeGLU> = detail::plain_row("GeGLU", detail::types::bfloat(29), 29);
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
inline constexpr Row row<op::IsNaN> =
    detail::plain_row("IsNaN", detail::types::with_float8(detail::types::bfloat(13), 20), 9);
template <>
inline constexpr Row row<op::IsInf> = detail::plain_row(
    "IsInf", detail::types::with_float8(detail::types::bfloat(20).from(20, {ElementType::f16}), 20), 10);
template <>
inline constexpr Row row<op::BitwiseAnd> = detail::plain_row("BitwiseAnd", detail::types::integers, 18);
template <>
inline constexpr Row row<op::BitwiseOr> = detail::plain_row("BitwiseOr", detail::types::integers, 18);
template <>
inline constexpr Row row<op::BitwiseXor> = detail::plain_row("BitwiseXor", detail::types::integers, 18);
template <>
inline constexpr Row row<op::BitwiseNot> = detail::plain_row("BitwiseNot", detail::types::integers, 18);
template <>
inline constexpr Row row<op::BitShift>{.name = "BitShift",
                                       .since = 11,
                                       .types = detail::types::shiftable,
                                       .differences = {required_attribute("direction")}};
template <>
inline constexpr Row row<op::Where>{
    .name = "Where", .since = 9, .first_opset = detail::result_type_opset<detail::types::selectable>};

}  // namespace graft::onnx
