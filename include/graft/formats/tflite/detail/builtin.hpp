#pragma once

// What a row says of a builtin operator: what LiteRT's kernels run, and how it is read and written.

#include <array>
#include <graft/formats/tflite/detail/file.hpp>
#include <graft/ir/type.hpp>
#include <graft/ops.hpp>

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

class FileOperator;
struct Draft;
struct Encoding;
struct NewCall;

/// How calls of one node type are written. It may choose another builtin than that of its row.
struct Encoder {
  TypeId id{};
  Encoding (*encode)(const NewCall&) = nullptr;
};

struct Translation {
  /// Throws if no node type means exactly the same. Null for a builtin that is only written.
  Draft (*decode)(const FileOperator&);
  std::array<Encoder, 3> encoders = {};
};

struct Builtin {
  std::string_view name;
  /// In the BuiltinOptions union.
  Bits options_tag;
  Versions versions;
  Translation translation;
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
  if (builtin.name == "DEQUANTIZE" && type == ElementType::i4 && operand.is_quantized()) return 6;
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

/// Which operand's element type picks the kernel.
constexpr std::size_t main_operand(TypeId node_type) { return node_type == type_id<op::Where> ? 1 : 0; }

/// L2_NORMALIZATION divides by at least 1e-6.
inline constexpr float least_square_sum = 1e-12F;

}  // namespace graft::tflite::detail
