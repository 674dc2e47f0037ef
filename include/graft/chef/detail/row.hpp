#pragma once

// A chef as plain data. Only this reaches the code that cooks and uncooks, which is therefore not a template.

#include <array>
#include <graft/formats/tflite/detail/file.hpp>

namespace graft::chef::detail {

namespace wire = tflite::detail;
using graft::detail::cat;
using graft::detail::fail;
using graft::detail::quote;
using tflite::Format;
using wire::Bits;
using wire::Field;
using wire::Kind;
using wire::Names;
using wire::Reach;
using wire::Table;

/// One entry of a custom op's FlexBuffer map.
struct MapEntry {
  enum class Form : std::uint8_t {
    fixed,         ///< an integer that no recipe sets
    scalar,        ///< of the field's own kind
    window,        ///< [1, first, second, 1]
    padding_name,  ///< "SAME" or "VALID"
    index_type,    ///< the number of INT32 or INT64
  };

  std::string_view key;
  Form form;
  Field first;
  Field second;

  constexpr MapEntry(std::string_view key, Form form, const Field& first, const Field& second = {})
      : key(key), form(form), first(first), second(second) {}
};

struct Row {
  std::string_view name;
  Bits code = 0;
  std::string_view block;               ///< in recipes; empty if there is none
  const wire::Schema* table = nullptr;  ///< a builtin's options
  std::span<const MapEntry> map;        ///< a custom op's options
  bool table_needs_block = false;       ///< without the block, only the union's tag is written
  bool is_circle_only = false;

  constexpr bool is_custom() const { return code == wire::custom_operator_code; }
  constexpr Bits options_tag() const { return table != nullptr ? table->tag : 0; }
  constexpr bool serves(Format format) const { return format == Format::circle || !is_circle_only; }
};

constexpr Row builtin_row(std::string_view type, std::string_view operator_name, std::string_view table,
                          std::string_view block) {
  Row row;
  row.name = type;
  row.block = block;
  const auto code = wire::operator_code_named(operator_name);
  if (!code) fail("there is no such BuiltinOperator");
  row.code = *code;
  row.is_circle_only = row.code < 0;
  if (table.empty()) return row;
  for (const wire::Schema& schema : wire::options::members) {
    if (schema.name != table) continue;
    row.table = &schema;
    return row;
  }
  fail("the BuiltinOptions union has no such table");
}

constexpr Row custom_row(std::string_view code, std::string_view block, std::span<const MapEntry> map) {
  return {code, wire::custom_operator_code, block, nullptr, map};
}

constexpr Row with(Row row, bool Row::* property) {
  row.*property = true;
  return row;
}

template <class... Chefs>
struct Rows {
  static constexpr std::array<Row, sizeof...(Chefs)> all{Chefs::row...};
};

/// The last chef for the format that `matches`, or null.
inline const Row* find_row(std::span<const Row> rows, Format format, const auto& matches) {
  for (auto row = rows.rbegin(); row != rows.rend(); ++row)
    if (row->serves(format) && matches(*row)) return &*row;
  return nullptr;
}

/// What the chef's options block may hold.
inline std::vector<const Field*> recipe_fields(const Row& row) {
  std::vector<const Field*> fields;
  if (row.table != nullptr)
    for (const Field& field : row.table->fields())
      if (field.reach != Reach::none) fields.push_back(&field);
  for (const MapEntry& entry : row.map) {
    if (entry.form != MapEntry::Form::fixed) fields.push_back(&entry.first);
    if (entry.form == MapEntry::Form::window) fields.push_back(&entry.second);
  }
  return fields;
}

inline std::string_view recipe_name(const Field& field, Format format) {
  return format == Format::circle && !field.circle_recipe_name.empty() ? field.circle_recipe_name
                                                                       : field.recipe_name;
}

}  // namespace graft::chef::detail
