#pragma once

#include <array>
#include <cstdint>
#include <graft/core/error.hpp>
#include <graft/core/half.hpp>
#include <string_view>
#include <type_traits>

namespace graft {

/// The type of a tensor's elements. The numbers are ONNX's, for the types that it has.
enum class ElementType : std::uint8_t {
  unknown,
  f32,
  u8,
  i8,
  u16,
  i16,
  i32,
  i64,
  string,
  boolean,
  f16,
  f64,
  u32,
  u64,
  complex64,
  complex128,
  bf16,
  f8e4m3fn,
  f8e4m3fnuz,
  f8e5m2,
  f8e5m2fnuz,
  u4,
  i4,
  f4e2m1,
  f8e8m0,
  u2,
  i2,
  f6e2m3,
  f6e3m2,
  /// OpenVINO's single bit, for binary weights.
  u1 = 60
};

namespace detail {

struct ElementTraits {
  std::string_view name;
  int bits;
};

/// ONNX's types, by number.
inline constexpr std::array<ElementTraits, 29> element_traits{{
    {"?", 0},          {"f32", 32},   {"u8", 8},         {"i8", 8},           {"u16", 16},   {"i16", 16},
    {"i32", 32},       {"i64", 64},   {"string", 0},     {"bool", 8},         {"f16", 16},   {"f64", 64},
    {"u32", 32},       {"u64", 64},   {"complex64", 64}, {"complex128", 128}, {"bf16", 16},  {"f8e4m3fn", 8},
    {"f8e4m3fnuz", 8}, {"f8e5m2", 8}, {"f8e5m2fnuz", 8}, {"u4", 4},           {"i4", 4},     {"f4e2m1", 4},
    {"f8e8m0", 8},     {"u2", 2},     {"i2", 2},         {"f6e2m3", 6},       {"f6e3m2", 6},
}};

inline constexpr ElementTraits single_bit_traits{"u1", 1};

constexpr const ElementTraits& element_traits_of(ElementType type) {
  if (type == ElementType::u1) return single_bit_traits;
  const auto index = static_cast<std::size_t>(type);
  return element_traits[index < element_traits.size() ? index : 0];
}

}  // namespace detail

/// "f32", "bool" or "?"
constexpr std::string_view to_string(ElementType type) { return detail::element_traits_of(type).name; }

/// Zero for strings and unknown types.
constexpr int bit_width(ElementType type) { return detail::element_traits_of(type).bits; }

/// f16, bf16, f32 or f64: the floating-point types that graft computes with.
constexpr bool is_floating(ElementType type) {
  using enum ElementType;
  return type == f32 || type == f16 || type == bf16 || type == f64;
}

/// A signed or unsigned integer of 8 to 64 bits.
constexpr bool is_integral(ElementType type) {
  using enum ElementType;
  return (type >= u8 && type <= i64) || type == u32 || type == u64;
}

/// Whether the type has a C++ counterpart, so that `with_element_type` takes it.
constexpr bool is_computable(ElementType type) {
  return is_floating(type) || is_integral(type) || type == ElementType::boolean;
}

/// The ElementType of a C++ type.
template <class T>
inline constexpr ElementType element_type_of = [] {
  using enum ElementType;
  if constexpr (std::is_same_v<T, bool>) return boolean;
  if constexpr (std::is_same_v<T, Half>) return f16;
  if constexpr (std::is_same_v<T, BFloat16>) return bf16;
  if constexpr (std::is_same_v<T, float>) return f32;
  if constexpr (std::is_same_v<T, double>) return f64;
  if constexpr (std::is_integral_v<T>) {
    constexpr std::array by_width =
        std::is_signed_v<T> ? std::array{i8, i16, i32, i64} : std::array{u8, u16, u32, u64};
    return by_width[std::countr_zero(sizeof(T))];
  }
  return unknown;
}();

/// Calls `visit.template operator()<T>()` with the C++ type of `type`. Throws if there is none.
template <class Visit>
decltype(auto) with_element_type(ElementType type, Visit&& visit) {
  switch (type) {
    case ElementType::f32: return visit.template operator()<float>();
    case ElementType::f64: return visit.template operator()<double>();
    case ElementType::f16: return visit.template operator()<Half>();
    case ElementType::bf16: return visit.template operator()<BFloat16>();
    case ElementType::i8: return visit.template operator()<std::int8_t>();
    case ElementType::i16: return visit.template operator()<std::int16_t>();
    case ElementType::i32: return visit.template operator()<std::int32_t>();
    case ElementType::i64: return visit.template operator()<std::int64_t>();
    case ElementType::u8: return visit.template operator()<std::uint8_t>();
    case ElementType::u16: return visit.template operator()<std::uint16_t>();
    case ElementType::u32: return visit.template operator()<std::uint32_t>();
    case ElementType::u64: return visit.template operator()<std::uint64_t>();
    case ElementType::boolean: return visit.template operator()<bool>();
    default: detail::fail("graft does not compute with elements of type ", type);
  }
}

}  // namespace graft
