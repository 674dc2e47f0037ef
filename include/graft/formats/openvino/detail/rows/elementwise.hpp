#pragma once

// Arithmetic, comparisons, logic and conversion.

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/bitwise.hpp>
#include <graft/ops/logic.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/trigonometry.hpp>

namespace graft::openvino {
namespace detail {

constexpr Row broadcasting_row(std::string_view type, int version = 1, bool (*encode)(Encoding&) = nullptr) {
  return {.name = type, .versions = {version}, .differences = {numpy_broadcasting}, .encode = encode};
}

inline bool encode_pair(Encoding& out) { return plain_if(out.node().inputs().size() == 2, out); }

/// Integers round down unless `m_pythondiv` is off.
inline Truth division_floors(const Decoding& in) {
  const ElementType type = in.input(0).element_type();
  if (is_floating(type) || !in.data().get("m_pythondiv", true)) return Truth::no;
  return is_integral(type) ? Truth::yes : Truth::unknown;
}

inline bool encode_division(Encoding& out) {
  out.plain().set("m_pythondiv", is_floating(out.node().element_type()));
  return true;
}

inline bool encode_floor_division(Encoding& out) {
  if (!is_integral(out.node().element_type())) return false;
  out.plain().set("m_pythondiv", true);
  return true;
}

inline Node decode_remainder(Decoding& in) {
  return in.attributes<op::Mod>() ? in.call(op::Mod{.fmod = in.type() == "Mod"}, in.inputs()) : Node();
}

inline bool encode_remainder(Encoding& out) {
  out.plain().type = out.attributes<op::Mod>().fmod ? "Mod" : "FloorMod";
  return true;
}

/// On booleans, the layers are read by the logical rows.
inline Node decode_of_integers(Decoding& in) {
  return is_integral(in.input(0).element_type()) ? in.plain() : Node();
}

constexpr Row bitwise_row(std::string_view type) {
  return {.name = type, .versions = {13}, .differences = {numpy_broadcasting}, .decode = decode_of_integers};
}

inline Node decode_logical(Decoding& in) {
  const bool fits = in.type().starts_with("Logical") || in.input(0).element_type() == ElementType::boolean;
  return fits ? in.plain() : Node();
}

inline bool encode_logical(Encoding& out) {
  Layer& layer = out.plain();
  if (out.is_spelled(cat("Bitwise", out.node().op().name))) {
    layer.type = out.node().spelling().op;
    layer.version = 13;
  }
  return true;
}

/// The row, which also reads a bitwise layer on booleans and writes it back.
constexpr Row or_bitwise(Row logical, std::string_view bitwise) {
  logical.decode = decode_logical;
  logical.encode = encode_logical;
  logical.other_name = bitwise;
  logical.other_versions = {13};
  return logical;
}

inline Node decode_convert(Decoding& in) {
  if (!in.data().has("destination_type")) fail("destination_type is missing");
  return in.plain();
}

/// OpenVINO has its own ways of rounding to the 8-bit floats.
inline bool encode_convert(Encoding& out) {
  const ElementType to = out.node().element_type();
  return plain_if(is_computable(to) || out.node().spelling().format == format_name, out);
}

}  // namespace detail

template <>
inline constexpr Row row<op::Abs>{.name = "Abs"};
template <>
inline constexpr Row row<op::Neg>{.name = "Negative"};
template <>
inline constexpr Row row<op::Sign>{.name = "Sign"};
template <>
inline constexpr Row row<op::Sqrt>{.name = "Sqrt"};
template <>
inline constexpr Row row<op::Exp>{.name = "Exp"};
template <>
inline constexpr Row row<op::Log>{.name = "Log"};
template <>
inline constexpr Row row<op::Erf>{.name = "Erf"};
template <>
inline constexpr Row row<op::Sin>{.name = "Sin"};
template <>
inline constexpr Row row<op::Cos>{.name = "Cos"};
template <>
inline constexpr Row row<op::Floor>{.name = "Floor"};
template <>
inline constexpr Row row<op::Ceil>{.name = "Ceiling"};
template <>
inline constexpr Row row<op::Tan>{.name = "Tan"};
template <>
inline constexpr Row row<op::Asin>{.name = "Asin"};
template <>
inline constexpr Row row<op::Acos>{.name = "Acos"};
template <>
inline constexpr Row row<op::Atan>{.name = "Atan"};
template <>
inline constexpr Row row<op::Sinh>{.name = "Sinh"};
template <>
inline constexpr Row row<op::Cosh>{.name = "Cosh"};
template <>
inline constexpr Row row<op::Asinh>{.name = "Asinh", .versions = {4}};
template <>
inline constexpr Row row<op::Acosh>{.name = "Acosh", .versions = {4}};
template <>
inline constexpr Row row<op::Atanh>{.name = "Atanh", .versions = {4}};
template <>
inline constexpr Row row<op::IsNaN>{.name = "IsNaN", .versions = {10}};
template <>
inline constexpr Row row<op::IsInf>{.name = "IsInf", .versions = {10}};
template <>
inline constexpr Row row<op::Not> = detail::or_bitwise({.name = "LogicalNot"}, "BitwiseNot");
template <>
inline constexpr Row row<op::Round>{
    .name = "Round", .versions = {5}, .differences = {fixed("mode", "half_to_even")}};
template <>
inline constexpr Row row<op::Identity>{.name = "Identity", .versions = {16}};

template <>
inline constexpr Row row<op::Add> = detail::broadcasting_row("Add");
template <>
inline constexpr Row row<op::Sub> = detail::broadcasting_row("Subtract");
template <>
inline constexpr Row row<op::Mul> = detail::broadcasting_row("Multiply");
template <>
inline constexpr Row row<op::SquaredDifference> = detail::broadcasting_row("SquaredDifference");
template <>
inline constexpr Row row<op::Equal> = detail::broadcasting_row("Equal");
template <>
inline constexpr Row row<op::Less> = detail::broadcasting_row("Less");
template <>
inline constexpr Row row<op::LessOrEqual> = detail::broadcasting_row("LessEqual");
template <>
inline constexpr Row row<op::Greater> = detail::broadcasting_row("Greater");
template <>
inline constexpr Row row<op::GreaterOrEqual> = detail::broadcasting_row("GreaterEqual");
template <>
inline constexpr Row row<op::And> = detail::or_bitwise(detail::broadcasting_row("LogicalAnd"), "BitwiseAnd");
template <>
inline constexpr Row row<op::Or> = detail::or_bitwise(detail::broadcasting_row("LogicalOr"), "BitwiseOr");
template <>
inline constexpr Row row<op::Xor> =
    detail::or_bitwise(detail::broadcasting_row("LogicalXor", 2), "BitwiseXor");
template <>
inline constexpr Row row<op::Where> = detail::broadcasting_row("Select");
template <>
inline constexpr Row row<op::Pow> = detail::broadcasting_row("Power", 1, detail::encode_of_one_type);
template <>
inline constexpr Row row<op::Min> = detail::broadcasting_row("Minimum", 1, detail::encode_pair);
template <>
inline constexpr Row row<op::Max> = detail::broadcasting_row("Maximum", 1, detail::encode_pair);

template <>
inline constexpr Row row<op::Div>{
    .name = "Divide",
    .differences = {numpy_broadcasting},
    .decode = [](Decoding& in) { return detail::division_floors(in) == Truth::no ? in.plain() : Node(); },
    .encode = detail::encode_division};

template <>
inline constexpr Row row<op::FloorDiv>{
    .name = "Divide",
    .differences = {numpy_broadcasting},
    .decode = [](Decoding& in) { return detail::division_floors(in) == Truth::yes ? in.plain() : Node(); },
    .encode = detail::encode_floor_division};

template <>
inline constexpr Row row<op::Mod>{.name = "Mod",
                                  .differences = {numpy_broadcasting, ignored("fmod")},
                                  .decode = detail::decode_remainder,
                                  .encode = detail::encode_remainder,
                                  .other_name = "FloorMod"};

template <>
inline constexpr Row row<op::Cast>{
    .name = "Convert",
    .differences = {renamed("to", "destination_type"), ignored("round_mode"), ignored("saturate")},
    .decode = detail::decode_convert,
    .encode = detail::encode_convert};

template <>
inline constexpr Row row<op::CastLike>{.name = "ConvertLike",
                                       .differences = {ignored("round_mode"), ignored("saturate")},
                                       .encode = detail::encode_convert};

template <>
inline constexpr Row row<op::BitwiseAnd> = detail::bitwise_row("BitwiseAnd");
template <>
inline constexpr Row row<op::BitwiseOr> = detail::bitwise_row("BitwiseOr");
template <>
inline constexpr Row row<op::BitwiseXor> = detail::bitwise_row("BitwiseXor");
template <>
inline constexpr Row row<op::BitwiseNot>{
    .name = "BitwiseNot", .versions = {13}, .decode = detail::decode_of_integers};

}  // namespace graft::openvino
