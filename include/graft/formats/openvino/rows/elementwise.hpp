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
  return {.type = type, .versions = {version}, .differences = {numpy_broadcasting}, .encode = encode};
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

/// The layers take booleans too.
inline Node decode_of_integers(Decoding& in) {
  return is_integral(in.input(0).element_type()) ? in.plain() : Node();
}

constexpr Row bitwise_row(std::string_view type) {
  return {.type = type, .versions = {13}, .differences = {numpy_broadcasting}, .decode = decode_of_integers};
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
inline constexpr Row row<op::Abs>{.type = "Abs"};
template <>
inline constexpr Row row<op::Neg>{.type = "Negative"};
template <>
inline constexpr Row row<op::Sign>{.type = "Sign"};
template <>
inline constexpr Row row<op::Sqrt>{.type = "Sqrt"};
template <>
inline constexpr Row row<op::Exp>{.type = "Exp"};
template <>
inline constexpr Row row<op::Log>{.type = "Log"};
template <>
inline constexpr Row row<op::Erf>{.type = "Erf"};
template <>
inline constexpr Row row<op::Sin>{.type = "Sin"};
template <>
inline constexpr Row row<op::Cos>{.type = "Cos"};
template <>
inline constexpr Row row<op::Floor>{.type = "Floor"};
template <>
inline constexpr Row row<op::Ceil>{.type = "Ceiling"};
template <>
inline constexpr Row row<op::Tan>{.type = "Tan"};
template <>
inline constexpr Row row<op::Asin>{.type = "Asin"};
template <>
inline constexpr Row row<op::Acos>{.type = "Acos"};
template <>
inline constexpr Row row<op::Atan>{.type = "Atan"};
template <>
inline constexpr Row row<op::Sinh>{.type = "Sinh"};
template <>
inline constexpr Row row<op::Cosh>{.type = "Cosh"};
template <>
inline constexpr Row row<op::Asinh>{.type = "Asinh", .versions = {4}};
template <>
inline constexpr Row row<op::Acosh>{.type = "Acosh", .versions = {4}};
template <>
inline constexpr Row row<op::Atanh>{.type = "Atanh", .versions = {4}};
template <>
inline constexpr Row row<op::IsNaN>{.type = "IsNaN", .versions = {10}};
template <>
inline constexpr Row row<op::IsInf>{.type = "IsInf", .versions = {10}};
template <>
inline constexpr Row row<op::Not>{.type = "LogicalNot"};
template <>
inline constexpr Row row<op::Round>{
    .type = "Round", .versions = {5}, .differences = {fixed("mode", "half_to_even")}};
template <>
inline constexpr Row row<op::Identity>{.type = "Identity", .versions = {16}};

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
inline constexpr Row row<op::And> = detail::broadcasting_row("LogicalAnd");
template <>
inline constexpr Row row<op::Or> = detail::broadcasting_row("LogicalOr");
template <>
inline constexpr Row row<op::Xor> = detail::broadcasting_row("LogicalXor", 2);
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
    .type = "Divide",
    .differences = {numpy_broadcasting},
    .decode = [](Decoding& in) { return detail::division_floors(in) == Truth::no ? in.plain() : Node(); },
    .encode = detail::encode_division};

template <>
inline constexpr Row row<op::FloorDiv>{
    .type = "Divide",
    .differences = {numpy_broadcasting},
    .decode = [](Decoding& in) { return detail::division_floors(in) == Truth::yes ? in.plain() : Node(); },
    .encode = detail::encode_floor_division};

template <>
inline constexpr Row row<op::Mod>{.type = "Mod",
                                  .differences = {numpy_broadcasting, ignored("fmod")},
                                  .decode = detail::decode_remainder,
                                  .encode = detail::encode_remainder,
                                  .other_type = "FloorMod"};

template <>
inline constexpr Row row<op::Cast>{
    .type = "Convert",
    .differences = {renamed("to", "destination_type"), ignored("round_mode"), ignored("saturate")},
    .decode = detail::decode_convert,
    .encode = detail::encode_convert};

template <>
inline constexpr Row row<op::CastLike>{.type = "ConvertLike",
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
    .type = "BitwiseNot", .versions = {13}, .decode = detail::decode_of_integers};

}  // namespace graft::openvino
