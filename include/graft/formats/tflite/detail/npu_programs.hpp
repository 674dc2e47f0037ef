#pragma once

// A model that LiteRT compiled for an NPU has DISPATCH_OP operators, whose options say where after the
// FlatBuffer their programs lie.

#include <graft/formats/tflite/detail/file.hpp>
#include <graft/formats/tflite/detail/flex_map.hpp>

namespace graft::tflite::detail {

inline constexpr std::string_view program_offset_key = "bytecode_offset";

struct ProgramPlace {
  std::size_t offset;
  std::size_t size;

  bool lies_in(std::string_view file) const { return offset <= file.size() && size <= file.size() - offset; }
};

/// Nothing for any other operator, and for one whose options name no program.
inline std::optional<ProgramPlace> program_of(const Table& operation, const Table& model) try {
  const std::string_view options = operation.bytes("custom_options");
  if (options.empty() || code_of(operation, model).bytes("custom_code") != "DISPATCH_OP") return std::nullopt;
  const FlexMapReader map(options);
  const ProgramPlace place{static_cast<std::size_t>(map.integer_at(program_offset_key)),
                           static_cast<std::size_t>(map.integer_at("bytecode_size"))};
  return place.offset > 1 ? std::optional(place) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

/// A DISPATCH_OP's options, with eight bytes for its program's offset.
inline std::string with_room_for_offset(std::string_view options) try {
  const FlexMapReader map(options);
  if (map.at(program_offset_key).width == sizeof(Bits)) return std::string(options);
  std::vector<Attribute> entries = map.attributes();
  for (Attribute& entry : entries) {
    if (entry.name == program_offset_key) entry.value = Bits{INT64_MAX};
  }
  return flex_map(entries);
} catch (const Error& error) {
  throw error.within("cannot move the program of a DISPATCH_OP");
}

}  // namespace graft::tflite::detail
