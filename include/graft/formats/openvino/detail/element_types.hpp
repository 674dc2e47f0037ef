#pragma once

// The two names that each element type has: one in attributes, and one as a port's precision.

#include <array>
#include <graft/core/element_type.hpp>
#include <graft/formats/openvino/detail/text.hpp>

namespace graft::openvino::detail {

struct ElementNames {
  ElementType type;
  std::string_view attribute;
  std::string_view precision;
};

inline constexpr auto element_names = std::to_array<ElementNames>({
    {ElementType::unknown, "dynamic", "UNSPECIFIED"},
    {ElementType::f32, "f32", "FP32"},
    {ElementType::i64, "i64", "I64"},
    {ElementType::f16, "f16", "FP16"},
    {ElementType::bf16, "bf16", "BF16"},
    {ElementType::f64, "f64", "FP64"},
    {ElementType::i32, "i32", "I32"},
    {ElementType::i16, "i16", "I16"},
    {ElementType::i8, "i8", "I8"},
    {ElementType::i4, "i4", "I4"},
    {ElementType::u64, "u64", "U64"},
    {ElementType::u32, "u32", "U32"},
    {ElementType::u16, "u16", "U16"},
    {ElementType::u8, "u8", "U8"},
    {ElementType::u4, "u4", "U4"},
    {ElementType::u2, "u2", "U2"},
    {ElementType::u1, "u1", "BIN"},
    {ElementType::boolean, "boolean", "BOOL"},
    {ElementType::f8e4m3fn, "f8e4m3", "F8E4M3"},
    {ElementType::f8e5m2, "f8e5m2", "F8E5M2"},
    {ElementType::f8e8m0, "f8e8m0", "F8E8M0"},
    {ElementType::f4e2m1, "f4e2m1", "F4E2M1"},
    {ElementType::string, "string", "STRING"},
});

/// Those of the unknown type, for one that OpenVINO lacks.
constexpr const ElementNames& names_of(ElementType type) {
  for (const ElementNames& names : element_names) {
    if (names.type == type) return names;
  }
  return element_names[0];
}

constexpr bool is_writable(ElementType type) { return names_of(type).type == type; }

/// By either name. Unknown for one that graft lacks, such as nf4.
constexpr ElementType element_type_named(std::string_view name) {
  for (const ElementNames& names : element_names) {
    if (same_word(name, names.attribute) || same_word(name, names.precision)) return names.type;
  }
  return ElementType::unknown;
}

}  // namespace graft::openvino::detail
