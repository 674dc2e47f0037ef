#pragma once

#include <graft/formats/tflite/detail/operator_names.hpp>
#include <graft/formats/tflite/detail/schema.hpp>
#include <graft/formats/tflite/detail/table.hpp>

namespace graft::tflite::detail {

/// FlatBuffers' offsets are signed 32-bit numbers.
inline constexpr std::size_t flatbuffer_limit = (std::size_t{1} << 31) - 2;

constexpr const char* identifier(Format format) { return format == Format::tflite ? "TFL3" : "CIR0"; }

/// Everything that a TFLite or Circle file says.
struct File {
  explicit File(Format format)
      : format(format), model(format == Format::tflite ? schema::tflite_model : schema::circle_model) {}

  Format format;
  Table model;
  /// Slots and union members of a newer schema. Their size is unknown, so they are not in `model`.
  std::vector<std::string> unread;
};

/// A Buffer's contents, wherever they lie.
inline Bytes contents(const Table& buffer) {
  const Value* value = buffer.find("offset");
  if (value == nullptr || !value->is_outside()) value = buffer.find("data");
  return value != nullptr ? value->bytes : Bytes{};
}

/// An Operator's custom options, wherever they lie.
inline std::string_view custom_options(const Table& operation) {
  const std::string_view large = operation.bytes("large_custom_options_offset");
  return large.empty() ? operation.bytes("custom_options") : large;
}

/// What an OperatorCode's one-byte slot holds when the code needs the wide slot.
inline constexpr Bits wide_code_mark = 127;

inline Bits builtin_code(const Table& operator_code, Format format) {
  const Bits narrow = operator_code.scalar("deprecated_builtin_code");
  const Bits wide = operator_code.scalar("builtin_code");
  // Circle's own codes are negative, and old files have only the narrow slot.
  if (format == Format::circle && (narrow < 0 || wide < 0)) return narrow < 0 ? narrow : wide;
  return std::max(narrow, wide);
}

inline void set_builtin_code(Table& operator_code, Bits code) {
  operator_code.set("deprecated_builtin_code", std::min(code, wide_code_mark));
  operator_code.set("builtin_code", code);
}

}  // namespace graft::tflite::detail
