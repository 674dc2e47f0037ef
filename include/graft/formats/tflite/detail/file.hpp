#pragma once

#include <graft/formats/tflite/detail/archive.hpp>
#include <graft/formats/tflite/detail/operator_names.hpp>
#include <graft/formats/tflite/detail/schema.hpp>
#include <graft/formats/tflite/detail/table.hpp>

namespace graft::tflite::detail {

/// FlatBuffers' offsets are signed 32-bit numbers.
inline constexpr std::size_t flatbuffer_limit = (std::size_t{1} << 31) - 2;

constexpr const char* identifier(Format format) { return format == Format::tflite ? "TFL3" : "CIR0"; }

/// What follows the FlatBuffer and belongs to none of its tables.
struct Trailer {
  /// Runs of bytes whose meaning is unknown, in order.
  std::vector<std::string_view> strays = {};
  Archive archive = {};
};

/// Everything that a TFLite or Circle file says.
struct File {
  explicit File(Format format)
      : format(format), model(format == Format::tflite ? schema::tflite_model : schema::circle_model) {}

  Format format;
  Table model;
  /// Slots and union members of a newer schema. Their size is unknown, so they are not in `model`.
  std::vector<std::string> unread;
  /// All that it was read from, if anything.
  Bytes bytes = {};
  /// Views of `bytes`.
  Trailer trailer = {};
  /// Whether `model` has come to say something else than `bytes` do.
  bool is_changed = false;

  /// Where a view of `bytes` starts.
  std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - bytes.view.data());
  }
};

inline bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

inline bool has_metadata(const Table& model, std::string_view name) {
  const auto entries = model.tables("metadata");
  return std::any_of(entries.begin(), entries.end(),
                     [&](const Table& entry) { return entry.bytes("name") == name; });
}

/// The OperatorCode of an Operator.
inline const Table& code_of(const Table& operation, const Table& model) {
  return model.tables("operator_codes")[static_cast<std::size_t>(operation.scalar("opcode_index"))];
}

/// A Buffer's contents, wherever they lie.
inline Bytes contents(const Table& buffer) {
  const Value* value = buffer.find("offset");
  if (value == nullptr || !value->is_outside()) value = buffer.find("data");
  return value != nullptr ? value->bytes : Bytes{};
}

/// The two unions that may hold an Operator's builtin options.
inline constexpr const char* options_fields[] = {"builtin_options", "builtin_options_2"};

/// Whether an option holds the numbers of subgraphs.
inline bool names_subgraphs(const Field& option) {
  return option.name.find("subgraph") != std::string_view::npos || option.name == "called_computations";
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
