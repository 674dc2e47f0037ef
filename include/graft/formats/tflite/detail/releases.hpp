#pragma once

// Which release of the runtime first had each operator version that graft can write.

#include <charconv>
#include <compare>
#include <graft/formats/tflite/detail/builtins.hpp>

namespace graft::tflite::detail {

/// Such as 2.3.0. Releases are numbered as TensorFlow's.
struct Release {
  int first = 0;
  int second = 0;
  int third = 0;

  friend auto operator<=>(const Release&, const Release&) = default;

  /// As many of the numbers as the text starts with.
  static Release parse(std::string_view text) {
    Release release;
    for (int* number : {&release.first, &release.second, &release.third}) {
      const char* end = std::from_chars(text.data(), text.data() + text.size(), *number).ptr;
      text.remove_prefix(static_cast<std::size_t>(end - text.data()));
      if (!text.starts_with('.')) break;
      text.remove_prefix(1);
    }
    return release;
  }

  std::string text() const { return cat(first, ".", second, ".", third); }
};

struct OperatorReleases {
  std::string_view name;
  /// From version 1 up.
  Release by_version[7];
};

inline constexpr OperatorReleases operator_releases[] = {
    {"ABS", {{1, 13}, {2, 4}, {2, 5}, {2, 6}, {2, 12}}},
    {"ADD", {{1, 5}, {1, 14}, {2, 4}, {2, 6}}},
    {"ADD_N", {{1, 14}}},
    {"ARG_MAX", {{1, 9}, {1, 14}, {2, 9}}},
    {"ARG_MIN", {{1, 9}, {1, 14}, {2, 9}}},
    {"ATAN2", {{2, 10}}},
    {"AVERAGE_POOL_2D", {{1, 5}, {1, 14}, {2, 3}}},
    {"BATCH_MATMUL", {{2, 3}, {2, 3}, {2, 4}}},
    {"BATCH_TO_SPACE_ND", {{1, 6}, {1, 14}, {2, 3}, {2, 12}}},
    {"BROADCAST_TO", {{2, 5}, {2, 5}, {2, 5}}},
    {"CAST", {{1, 5}, {2, 7}, {2, 8}, {2, 9}, {2, 12}, {2, 15}, {2, 17}}},
    {"CEIL", {{1, 14}}},
    {"CONCATENATION", {{1, 5}, {1, 14}, {2, 3}}},
    {"CONV_2D", {{1, 5}, {1, 14}, {1, 14}, {2, 3}, {2, 4}, {2, 9}}},
    {"COS", {{1, 14}}},
    {"CUMSUM", {{2, 4}}},
    {"DENSIFY", {{2, 2}}},
    {"DEPTHWISE_CONV_2D", {{1, 5}, {1, 12}, {1, 14}, {2, 2}, {2, 3}}},
    {"DEPTH_TO_SPACE", {{2, 1}, {2, 5}}},
    {"DEQUANTIZE", {{1, 13, 1}, {1, 14}, {1, 15}, {2, 2}, {2, 7}, {2, 18}}},
    {"DIV", {{1, 6}, {2, 3}}},
    {"ELU", {{1, 14}}},
    {"EMBEDDING_LOOKUP", {{1, 13}}},
    {"EQUAL", {{1, 14}, {1, 14}}},
    {"EXP", {{1, 7}, {2, 12}}},
    {"EXPAND_DIMS", {{1, 10}}},
    {"FAKE_QUANT", {{1, 5}}},
    {"FILL", {{1, 13}, {2, 3}, {2, 5}}},
    {"FLOOR", {{1, 9}}},
    {"FLOOR_DIV", {{1, 14}, {1, 14}}},
    {"FLOOR_MOD", {{1, 13}}},
    {"FULLY_CONNECTED", {{1, 5}, {1, 10}, {1, 14}, {1, 14}, {2, 0}, {2, 1}, {2, 3}}},
    {"GATHER", {{1, 6}, {1, 14}, {1, 15}, {2, 4}, {2, 5}}},
    {"GATHER_ND", {{1, 14}, {2, 3}, {2, 5}, {2, 13}, {2, 16}}},
    {"GELU", {{2, 9}, {2, 9}}},
    {"GREATER", {{1, 14}, {1, 14}}},
    {"GREATER_EQUAL", {{1, 14}, {1, 14}}},
    {"HARD_SWISH", {{1, 15}}},
    {"L2_NORMALIZATION", {{1, 5}, {1, 14}}},
    {"LEAKY_RELU", {{1, 13, 1}, {2, 3}}},
    {"LESS", {{1, 14}, {1, 14}}},
    {"LESS_EQUAL", {{1, 14}, {1, 14}}},
    {"LOG", {{1, 14}}},
    {"LOGICAL_AND", {{1, 11}}},
    {"LOGICAL_NOT", {{1, 11}}},
    {"LOGICAL_OR", {{1, 11}}},
    {"LOGISTIC", {{1, 14}, {1, 14}, {2, 3}}},
    {"LOG_SOFTMAX", {{1, 14}, {1, 14}}},
    {"MAXIMUM", {{1, 14}, {1, 14}, {2, 3}, {2, 3}}},
    {"MAX_POOL_2D", {{1, 5}, {1, 14}, {2, 3}}},
    {"MEAN", {{1, 6}, {1, 14}, {2, 4}}},
    {"MINIMUM", {{1, 14}, {1, 14}, {2, 3}, {2, 3}}},
    {"MIRROR_PAD", {{1, 13, 1}, {2, 3}, {2, 12}}},
    {"MUL", {{1, 5}, {1, 14}, {1, 15}, {2, 3}, {2, 6}}},
    {"NEG", {{1, 9}}},
    {"NOT_EQUAL", {{1, 14}, {1, 14}}},
    {"PACK", {{1, 11}, {1, 14}, {2, 3}}},
    {"PAD", {{1, 5}, {1, 14}, {2, 4}, {2, 6}}},
    {"PADV2", {{1, 9}, {1, 14}, {2, 4}, {2, 6}}},
    {"POW", {{1, 10}}},
    {"PRELU", {{1, 8}}},
    {"QUANTIZE", {{1, 14}, {1, 15}, {2, 7}}},
    {"RANGE", {{1, 13}, {2, 14}}},
    {"REDUCE_ALL", {{2, 6}}},
    {"REDUCE_ANY", {{1, 11}}},
    {"REDUCE_MAX", {{1, 11}, {1, 14}, {2, 5}}},
    {"REDUCE_MIN", {{1, 11}, {1, 14}, {2, 5}}},
    {"REDUCE_PROD", {{1, 11}}},
    {"RELU", {{1, 5}, {2, 1}, {2, 5}}},
    {"RELU6", {{1, 5}, {1, 14}, {2, 5}}},
    {"RELU_0_TO_1", {{2, 10}}},
    {"RELU_N1_TO_1", {{1, 5}}},
    {"RESHAPE", {{1, 5}}},
    {"RESIZE_BILINEAR", {{1, 7}, {1, 14}, {2, 2}, {2, 5}}},
    {"RESIZE_NEAREST_NEIGHBOR", {{1, 13, 1}, {1, 14}, {2, 3}, {2, 4}}},
    {"REVERSE_SEQUENCE", {{1, 14}}},
    {"REVERSE_V2", {{1, 14}, {2, 2}, {2, 5}}},
    {"ROUND", {{1, 14}}},
    {"RSQRT", {{1, 10}, {2, 5}, {2, 15}}},
    {"SCATTER_ND", {{2, 1}}},
    {"SELECT", {{1, 14}, {1, 14}}},
    {"SELECT_V2", {{2, 2}}},
    {"SHAPE", {{1, 10}}},
    {"SIGN", {{2, 11}, {2, 12}}},
    {"SIN", {{1, 9}}},
    {"SLICE", {{1, 14}, {1, 14}, {1, 14}, {2, 4}, {2, 5}}},
    {"SOFTMAX", {{1, 5}, {1, 14}, {2, 3}}},
    {"SPACE_TO_BATCH_ND", {{1, 6}, {1, 14}, {2, 3}, {2, 12}}},
    {"SPACE_TO_DEPTH", {{1, 5}, {1, 14}}},
    {"SPLIT", {{1, 5}, {1, 14}, {1, 14}, {2, 3}}},
    {"SPLIT_V", {{1, 13, 1}, {2, 3}}},
    {"SQRT", {{1, 10}}},
    {"SQUARE", {{1, 12}}},
    {"SQUARED_DIFFERENCE", {{1, 13, 1}, {2, 5}}},
    {"SQUEEZE", {{1, 6}}},
    {"STRIDED_SLICE", {{1, 6}, {1, 14}, {2, 1}, {2, 2}, {2, 5}, {2, 6}}},
    {"SUB", {{1, 6}, {1, 14}, {2, 3}, {2, 4}, {2, 4}}},
    {"SUM", {{1, 10}, {1, 15}}},
    {"TANH", {{1, 14}, {1, 14}, {2, 3}}},
    {"TILE", {{1, 10, 1}, {2, 2}, {2, 8}}},
    {"TOPK_V2", {{1, 7}}},
    {"TRANSPOSE", {{1, 6}, {1, 14}, {1, 15}, {2, 3}, {2, 4}, {2, 12}}},
    {"TRANSPOSE_CONV", {{1, 9}, {2, 2}, {2, 3}, {2, 13}, {2, 15}}},
    {"UNPACK", {{1, 11}, {1, 14}, {2, 2}, {2, 3}}}};

/// 0.0.0 for what graft only ever copies.
constexpr Release first_release(std::string_view name, Bits version) {
  for (const OperatorReleases& row : operator_releases) {
    if (row.name == name && version >= 1 && version <= std::ssize(row.by_version))
      return row.by_version[version - 1];
  }
  return {};
}

static_assert(std::all_of(std::begin(builtins), std::end(builtins), [](const Builtin& builtin) {
  const auto [f32, i32, i64, boolean, u8, i8, i16] = builtin.versions;
  return *operator_code_named(builtin.name) < 0 ||
         first_release(builtin.name, std::max({f32, i32, i64, boolean, u8, i8, i16})).first != 0;
}));

}  // namespace graft::tflite::detail
