#pragma once

// The enums of the recipe language. Each number is also the one in the file.

#include <graft/chef/detail/row.hpp>

namespace graft::chef::detail {

struct Keyword {
  std::string_view name;
  Bits number;
};

/// How a filler stores one element.
enum class Element : std::uint8_t { floating, signed_integer, unsigned_integer, boolean, string, opaque };

struct TensorType {
  std::string_view name;
  Bits number;
  Element element;
  std::size_t bits;
  bool has_constant;
  bool has_gaussian;
  Reach reach = Reach::original;

  constexpr bool serves(Format format) const { return number >= 0 || format == Format::circle; }
  constexpr std::size_t byte_count(std::size_t elements) const { return (elements * bits + 7) / 8; }
};

inline constexpr TensorType tensor_types[] = {
    {"FLOAT32", 0, Element::floating, 32, true, true},
    {"FLOAT16", 1, Element::floating, 16, false, true},
    {"INT32", 2, Element::signed_integer, 32, true, true},
    {"UINT8", 3, Element::unsigned_integer, 8, true, true},
    {"INT64", 4, Element::signed_integer, 64, true, false},
    {"STRING", 5, Element::string, 32, false, false},
    {"BOOL", 6, Element::boolean, 8, true, false},
    {"INT16", 7, Element::signed_integer, 16, true, true},
    {"INT8", 9, Element::signed_integer, 8, true, true},
    {"UINT64", 12, Element::unsigned_integer, 64, true, false, Reach::extension},
    {"UINT32", 15, Element::unsigned_integer, 32, true, true, Reach::extension},
    {"UINT16", 16, Element::unsigned_integer, 16, true, true, Reach::extension},
    {"INT4", 17, Element::signed_integer, 4, true, false},
    {"UINT4", -1, Element::unsigned_integer, 4, true, true},
    {"MXFP4", -6, Element::opaque, 4, false, false},
    {"MXINT8", -7, Element::opaque, 8, false, false},
};

/// Null if recipes for the format lack it.
inline const TensorType* tensor_type(Bits number, Format format) {
  for (const TensorType& type : tensor_types)
    if (type.number == number && type.serves(format)) return &type;
  return nullptr;
}

inline constexpr Bits sparse_csr = 1;

inline std::vector<Keyword> keywords(Names names, Format format) {
  switch (names) {
    case Names::none: return {};
    case Names::activation:
      return {{"NONE", 0}, {"RELU", 1}, {"RELU_N1_TO_1", 2}, {"RELU6", 3}, {"TANH", 4}, {"SIGN_BIT", 5}};
    case Names::padding: return {{"SAME", 0}, {"VALID", wire::options::valid_padding}};
    case Names::mirror_mode: return {{"REFLECT", 0}, {"SYMMETRIC", 1}};
    case Names::dimension_type: return {{"DENSE", 0}, {"SPARSE_CSR", sparse_csr}};
    case Names::index_type:
      return {{"SparseIdxVecType_NONE", 0}, {"INT32VEC", 1}, {"UINT16VEC", 2}, {"UINT8VEC", 3}};
    case Names::tensor_type: break;
  }
  std::vector<Keyword> types;
  for (const TensorType& type : tensor_types)
    if (type.serves(format)) types.push_back({type.name, type.number});
  return types;
}

}  // namespace graft::chef::detail
