#pragma once

// What LiteRT's kernels run, for each builtin operator that graft has a node type for.

#include <graft/formats/tflite/detail/file.hpp>
#include <graft/ir/type.hpp>

namespace graft::tflite::detail {

/// The operator's version for each element type of its main operand, or 0 where no kernel takes that. The
/// last three are for quantised tensors.
struct Versions {
  int f32 = 0;
  int i32 = 0;
  int i64 = 0;
  int boolean = 0;
  int u8 = 0;
  int i8 = 0;
  int i16 = 0;
};

/// What a kernel asks of the quantisation of its result.
enum class Scales : std::uint8_t {
  any,
  /// That of its operands. It works on the stored integers, so it takes plain ones too.
  same,
  /// It works on the stored integers too, and never looks at what they stand for.
  ignored,
  /// One that suits its range.
  fixed
};

inline constexpr std::size_t any_rank = 8;

struct Builtin {
  std::string_view name;
  /// In the BuiltinOptions union.
  Bits options_tag;
  Versions versions;
  /// For an operator that broadcasts, this holds only when it has to.
  std::size_t max_rank = any_rank;
  Scales scales = Scales::any;

  constexpr bool works_on_stored() const { return scales == Scales::same || scales == Scales::ignored; }

  constexpr int version_for(ElementType element_type, bool is_quantized) const {
    const bool takes_narrow = is_quantized || works_on_stored();
    switch (element_type) {
      case ElementType::f32: return versions.f32;
      case ElementType::i32: return is_quantized ? 0 : versions.i32;
      case ElementType::i64: return is_quantized ? 0 : versions.i64;
      case ElementType::boolean: return versions.boolean;
      case ElementType::u8: return takes_narrow ? versions.u8 : 0;
      case ElementType::i8: return takes_narrow ? versions.i8 : 0;
      case ElementType::i16: return takes_narrow ? versions.i16 : 0;
      default: return 0;
    }
  }
};

inline constexpr Versions floats_only{1};
inline constexpr Versions booleans_only{0, 0, 0, 1};
inline constexpr Versions all_at_first{1, 1, 1, 1, 1, 1, 1};

// clang-format off
inline constexpr Builtin builtins[] = {
    //                          tag  f32 i32 i64 bool u8 i8 i16
    {"ABS",                      78, {1, 5, 0, 0, 0, 2, 3}},
    {"ADD",                      11, {1, 1, 4, 0, 1, 2, 3}, 6},
    {"ADD_N",                    82, {1, 1}},
    {"ARG_MAX",                  40, {1, 1, 0, 3, 1, 2, 0}},
    {"ARG_MIN",                  57, {1, 1, 0, 3, 1, 2, 0}},
    {"AVERAGE_POOL_2D",           5, {1, 0, 0, 0, 1, 2, 3}, 4, Scales::ignored},
    {"BATCH_MATMUL",            101, {1, 0, 0, 0, 0, 2, 3}, 5},
    {"BATCH_TO_SPACE_ND",        24, {1, 1, 1, 0, 1, 2, 4}, 4, Scales::same},
    {"BROADCAST_TO",            104, {2, 2, 2, 2, 2, 3, 3}, 8, Scales::ignored},
    {"CAST",                     37, all_at_first},
    {"CEIL",                      0, floats_only},
    {"CONCATENATION",            10, {1, 1, 1, 1, 1, 2, 3}, 8, Scales::same},
    {"CONV_2D",                   1, {1, 0, 0, 0, 1, 3, 4}},
    {"COS",                      84, floats_only},
    {"CUMSUM",                  102, {1, 1, 1}},
    {"DENSIFY",                  99, all_at_first},
    {"DEPTHWISE_CONV_2D",         2, {1, 0, 0, 0, 1, 3, 5}},
    {"DEPTH_TO_SPACE",           94, {1, 1, 1, 0, 1, 2, 0}, 4, Scales::ignored},
    {"DEQUANTIZE",               38, {0, 0, 0, 0, 1, 2, 3}},
    {"DIV",                      29, {1, 1, 0, 0, 1, 0, 0}, 5},
    {"ELU",                       0, {1, 0, 0, 0, 0, 1, 0}},
    {"EMBEDDING_LOOKUP",          0, floats_only},
    {"EQUAL",                    53, {1, 1, 1, 1, 1, 2, 0}, 4},
    {"EXP",                      33, {1, 0, 0, 0, 0, 2, 2}},
    {"EXPAND_DIMS",              52, all_at_first, 8, Scales::same},
    {"FAKE_QUANT",               58, floats_only},
    {"FILL",                     68, {1, 1, 1, 2, 0, 3, 3}, 8, Scales::same},
    {"FLOOR",                     0, floats_only},
    {"FLOOR_DIV",                65, {2, 1}, 4},
    {"FLOOR_MOD",                72, {1, 1, 1}, 4},
    {"FULLY_CONNECTED",           8, {1, 0, 0, 0, 1, 4, 7}},
    {"GATHER",                   23, {1, 1, 1, 3, 1, 2, 4}, 8, Scales::ignored},
    {"GATHER_ND",                83, {1, 1, 1, 5, 1, 1, 3}, 8, Scales::ignored},
    {"GELU",                    116, {1, 0, 0, 0, 2, 2, 0}},
    {"GREATER",                  44, {1, 1, 1, 0, 1, 2, 0}, 4},
    {"GREATER_EQUAL",            45, {1, 1, 1, 0, 1, 2, 0}, 4},
    {"HARD_SWISH",               91, {1, 0, 0, 0, 1, 1, 0}},
    {"INSTANCE_NORM",           254, floats_only},
    {"L2_NORMALIZATION",         12, {1, 0, 0, 0, 1, 2, 0}, 4, Scales::fixed},
    {"LEAKY_RELU",               75, {1, 0, 0, 0, 1, 1, 2}},
    {"LESS",                     41, {1, 1, 1, 0, 1, 2, 0}, 4},
    {"LESS_EQUAL",               46, {1, 1, 1, 0, 1, 2, 0}, 4},
    {"LOG",                       0, floats_only},
    {"LOGICAL_AND",              62, booleans_only, 4},
    {"LOGICAL_NOT",              63, booleans_only},
    {"LOGICAL_OR",               60, booleans_only, 4},
    {"LOGISTIC",                  0, {1, 0, 0, 0, 1, 2, 3}, 8, Scales::fixed},
    {"LOG_SOFTMAX",              36, {1, 0, 0, 0, 1, 2, 0}, 8, Scales::fixed},
    {"MAXIMUM",                  39, {1, 1, 1, 0, 1, 2, 4}, 5, Scales::ignored},
    {"MAX_POOL_2D",               5, {1, 0, 0, 0, 1, 2, 3}, 4, Scales::ignored},
    {"MEAN",                     27, {1, 1, 1, 0, 1, 2, 3}},
    {"MINIMUM",                  39, {1, 1, 1, 0, 1, 2, 4}, 5, Scales::ignored},
    {"MIRROR_PAD",               77, {1, 1, 1, 0, 1, 2, 3}, 5, Scales::same},
    {"MUL",                      21, {1, 1, 5, 0, 1, 2, 4}, 6},
    {"NEG",                      42, {1, 1, 1}},
    {"NOT_EQUAL",                54, {1, 1, 1, 1, 1, 2, 0}, 4},
    {"PACK",                     59, {1, 1, 1, 0, 1, 2, 3}, 8, Scales::same},
    {"PAD",                      22, {1, 1, 1, 0, 1, 2, 3}, 5, Scales::ignored},
    {"PADV2",                    43, {1, 1, 1, 0, 1, 2, 3}, 5, Scales::ignored},
    {"POW",                      56, {1, 1}, 4},
    {"PRELU",                     0, {1, 0, 0, 0, 1, 1, 0}, 4},
    {"QUANTIZE",                 89, {1, 0, 0, 0, 1, 1, 2}},
    {"RANGE",                    73, {1, 1, 2}},
    {"REDUCE_ALL",               27, booleans_only},
    {"REDUCE_ANY",               27, booleans_only},
    {"REDUCE_MAX",               27, {1, 1, 1, 0, 1, 2, 3}, 8, Scales::same},
    {"REDUCE_MIN",               27, {1, 1, 1, 0, 1, 2, 3}, 8, Scales::same},
    {"REDUCE_PROD",              27, {1, 1, 1}},
    {"RELU",                      0, {1, 0, 0, 0, 2, 2, 3}},
    {"RELU6",                     0, {1, 0, 0, 0, 1, 2, 3}},
    {"RELU_0_TO_1",               0, {1, 0, 0, 0, 1, 1, 0}},
    {"RELU_N1_TO_1",              0, {1, 0, 0, 0, 1, 1, 0}},
    {"RESHAPE",                  17, all_at_first, 8, Scales::ignored},
    {"RESIZE_BILINEAR",          15, {1, 0, 0, 0, 1, 2, 4}, 4, Scales::ignored},
    {"RESIZE_NEAREST_NEIGHBOR",  74, {1, 0, 0, 0, 1, 2, 4}, 4, Scales::ignored},
    {"REVERSE_SEQUENCE",         87, {1, 1, 1}},
    {"REVERSE_V2",               81, {1, 1, 1, 2, 1, 3, 1}, 8, Scales::ignored},
    {"RMS_NORM",                250, floats_only},
    {"ROPE",                    249, floats_only},
    {"ROUND",                     0, floats_only},
    {"RSQRT",                     0, {1, 0, 0, 0, 0, 2, 3}},
    {"SELECT",                   47, {1, 1, 1, 1, 1, 2, 1}, 8, Scales::ignored},
    {"SELECT_V2",                98, all_at_first, 5, Scales::ignored},
    {"SHAPE",                    55, all_at_first},
    {"SIGN",                    123, {1, 2}},
    {"SIN",                       0, floats_only},
    {"SLICE",                    48, {1, 1, 1, 1, 1, 2, 4}, 5, Scales::ignored},
    {"SOFTMAX",                   9, {1, 0, 0, 0, 1, 2, 3}, 8, Scales::fixed},
    {"SPACE_TO_BATCH_ND",        25, {1, 1, 1, 0, 1, 2, 4}, 4, Scales::same},
    {"SPACE_TO_DEPTH",           19, {1, 1, 1, 0, 1, 2, 0}, 4, Scales::ignored},
    {"SPLIT",                    35, {1, 3, 0, 0, 1, 2, 4}, 8, Scales::ignored},
    {"SPLIT_V",                  79, {1, 1, 1, 0, 1, 2, 1}, 8, Scales::ignored},
    {"SQRT",                      0, floats_only},
    {"SQUARE",                   66, floats_only},
    {"SQUARED_DIFFERENCE",       76, {1, 1, 0, 0, 0, 2, 0}, 4},
    {"SQUEEZE",                  30, all_at_first, 8, Scales::ignored},
    {"STRIDED_SLICE",            32, {1, 1, 1, 3, 1, 2, 1}, 5, Scales::ignored},
    {"SUB",                      28, {1, 1, 4, 0, 1, 2, 5}, 5},
    {"SUM",                      27, {1, 1, 1, 0, 1, 2, 2}},
    {"TANH",                      0, {1, 0, 0, 0, 1, 2, 3}, 8, Scales::fixed},
    {"TILE",                     51, {1, 1, 1, 1, 1, 3, 0}, 8, Scales::ignored},
    {"TOPK_V2",                  34, {1, 1, 1}},
    {"TRANSPOSE",                26, {1, 1, 1, 3, 1, 2, 5}, 6, Scales::ignored},
    {"TRANSPOSE_CONV",           49, {1, 0, 0, 0, 1, 2, 5}},
    {"UNPACK",                   64, {1, 1, 0, 3, 2, 2, 4}, 8, Scales::same}};
// clang-format on

/// Null for an operator without a row.
constexpr const Builtin* find_builtin(std::string_view name) {
  const auto* found =
      std::lower_bound(std::begin(builtins), std::end(builtins), name,
                       [](const Builtin& row, std::string_view key) { return row.name < key; });
  return found != std::end(builtins) && found->name == name ? found : nullptr;
}

static_assert(std::is_sorted(std::begin(builtins), std::end(builtins),
                             [](const Builtin& a, const Builtin& b) { return a.name < b.name; }));

/// CAST has kernels for every pair of plain types, and a version for each type that came later.
constexpr int cast_version(ElementType type) {
  switch (type) {
    case ElementType::u32: return 2;
    case ElementType::i8: return 3;
    case ElementType::u16: return 4;
    case ElementType::f16:
    case ElementType::f64: return 5;
    case ElementType::bf16: return 7;
    default: return is_computable(type) && type != ElementType::u64 ? 1 : 0;
  }
}

/// The lowest version of a builtin that takes this main operand and gives this result, or 0.
inline int version_for(const Builtin& builtin, const Type& operand, const Type& result) {
  const ElementType type = operand.element_type();
  if (builtin.name == "CAST") {
    const int versions[] = {cast_version(type), cast_version(result.element_type())};
    if (operand.is_quantized() || versions[0] == 0 || versions[1] == 0) return 0;
    return std::max(versions[0], versions[1]);
  }
  if (builtin.name == "DEQUANTIZE" && type == ElementType::f16) return 3;
  if (builtin.name == "DENSIFY" || builtin.name == "RESHAPE" || builtin.name == "SHAPE")
    return is_computable(type) ? 1 : 0;
  return builtin.version_for(type, operand.is_quantized());
}

/// The values of ActivationFunctionType that clip. Kernels disagree about the others.
inline constexpr Bits relu_activation = 1;
inline constexpr Bits unit_activation = 2;
inline constexpr Bits relu6_activation = 3;
inline constexpr std::string_view activation_option = "fused_activation_function";

/// 0 for none, and for options that cannot name one.
inline Bits activation_in(const Table& options) {
  const auto fields = options.schema().fields();
  const auto is_activation = [](const Field& field) { return field.name == activation_option; };
  return std::any_of(fields.begin(), fields.end(), is_activation) ? options.scalar(activation_option) : 0;
}

}  // namespace graft::tflite::detail
