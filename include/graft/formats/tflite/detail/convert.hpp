#pragma once

// One format's tables as the other's. Fields and union members go by name, since some slots and tags differ.

#include <graft/formats/tflite/detail/file.hpp>

namespace graft::tflite::detail {

inline Bits converted_type(Bits type, Format to) {
  constexpr Bits last_shared = 18;
  constexpr Bits tflite_uint4 = 20;
  constexpr Bits circle_uint4 = -1;
  if (type >= 0 && type <= last_shared) return type;
  if (type != (to == Format::circle ? tflite_uint4 : circle_uint4))
    fail(to_string(to), " has no element type ", type);
  return to == Format::circle ? circle_uint4 : tflite_uint4;
}

inline void convert_table(const Table& from, Table& into, Format to);

inline void convert_member(const Table& member, const Field& choice, Table& into, Format to) {
  for (const Schema& schema : choice.tables) {
    if (schema.name == member.schema().name)
      return convert_table(member, into.choose(choice.name, schema.tag), to);
  }
  fail(to_string(to), " has no ", member.schema().name);
}

/// Circle's schema has yet to gain these.
inline bool is_only_in_tflite(std::string_view field) {
  return field == "block_shape" || field == "quant_spec";
}

inline void convert_table(const Table& from, Table& into, Format to) {
  const auto fields = into.schema().fields();
  for (const Value& value : from.values()) {
    const std::string_view name = value.field->name;
    const auto field =
        std::find_if(fields.begin(), fields.end(), [&](const Field& each) { return each.name == name; });
    if (field == fields.end() || (to == Format::circle && is_only_in_tflite(name))) {
      if (value.bits != 0 || !value.bytes.view.empty() || !value.tables.empty())
        fail(to_string(to), " has no ", from.schema().name, ".", name);
    } else if (field->kind == Kind::choice) {
      convert_member(value.tables.front(), *field, into, to);
    } else {
      const bool is_type =
          field->names == Names::tensor_type || (name == "type" && from.schema().name == "Tensor");
      into.put(*field) = {&*field, is_type ? converted_type(value.bits, to) : value.bits, value.bytes, {}};
      for (const Table& child : value.tables) convert_table(child, into.add(name), to);
    }
  }
}

/// Throws if the file holds something that only its own format has.
inline File converted(const File& file, Format to) {
  if (file.format == to) return file;
  File result(to);
  result.unread = file.unread;
  result.bytes = file.bytes;
  result.trailer = file.trailer;
  result.is_changed = true;
  convert_table(file.model, result.model, to);
  return result;
}

}  // namespace graft::tflite::detail
