#pragma once

#include <graft/chef/detail/custom_options.hpp>
#include <graft/chef/detail/operand_names.hpp>

namespace graft::chef::detail {

/// Cooks operations, and keeps the operator codes that they share.
class OperationCook {
 public:
  OperationCook(std::span<const Row> rows, Format format) : rows_(rows), format_(format) {}

  /// Every operation is announced, and the codes are written, before any is cooked.
  void announce(const Block& operation) {
    const Key key = key_of(operation, chef_for(operation));
    const Bits version = key.is_custom ? 1 : operation.number("version", 1);
    Code& code = codes_.try_emplace(key, Code{version}).first->second;
    code.version = std::max(code.version, version);
  }

  void write_codes(Table& model) {
    model.put("operator_codes");
    for (auto& [key, code] : codes_) {
      code.index = static_cast<Bits>(model.tables("operator_codes").size());
      Table& entry = model.add("operator_codes");
      wire::set_builtin_code(entry, key.code);
      entry.set("version", code.version);
      if (key.is_custom) entry.set_bytes("custom_code", key.custom_code);
    }
  }

  void cook(const Block& operation, const OperandNames& names, Table& result) const {
    const Row* row = chef_for(operation);
    result.set("opcode_index", codes_.at(key_of(operation, row)).index);
    result.set_scalars("inputs", names.indices(operation.scalars("input")));
    result.set_scalars("outputs", names.indices(operation.scalars("output")));
    if (operation.has("intermediate"))
      result.set_scalars("intermediates", names.indices(operation.scalars("intermediate")));
    if (operation.has("custom_options")) {
      result.set_bytes("custom_options", operation.text("custom_options"));
    } else if (row->is_custom()) {
      result.set_bytes("custom_options", custom_options(*row, operation.block(row->block)));
    }
    cook_builtin_options(operation, row, result);
  }

 private:
  /// Orders as the file does: builtins by code, then custom ops by name.
  struct Key {
    bool is_custom;
    Bits code;
    std::string custom_code;
    auto operator<=>(const Key&) const = default;
  };

  struct Code {
    Bits version;
    Bits index = 0;
  };

  static Key key_of(const Block& operation, const Row* row) {
    if (row == nullptr) return {true, wire::custom_operator_code, operation.text("custom_code")};
    return {row->is_custom(), row->code, std::string(row->is_custom() ? row->name : "")};
  }

  const Row* named(std::string_view name, bool is_custom, Format format) const {
    return find_row(rows_, format,
                    [&](const Row& row) { return row.is_custom() == is_custom && row.name == name; });
  }

  [[noreturn]] void refuse_name(const Block& operation, bool is_custom) const {
    const char* field = is_custom ? "custom_code" : "type";
    if (!operation.has(field)) refuse(operation.source, "this operation needs a ", field);
    if (named(operation.text(field), is_custom, Format::circle) != nullptr)
      refuse(operation.place(field), "op ", quote(operation.text(field)), " is only for Circle models");
    std::vector<std::string_view> known;
    if (!is_custom) known.emplace_back("Custom");
    for (const Row& row : rows_)
      if (row.serves(format_) && row.is_custom() == is_custom) known.push_back(row.name);
    refuse_unknown(operation.place(field), is_custom ? "custom op" : "op", operation.text(field), known);
  }

  /// Null for a custom op that brings its own bytes.
  const Row* chef_for(const Block& operation) const {
    const std::string type = operation.text("type");
    const bool is_custom = type == "Custom";
    if (is_custom && operation.has("custom_options") && operation.has("custom_code")) return nullptr;
    const Row* row = is_custom ? nullptr : named(type, false, format_);
    if (row == nullptr) row = named(is_custom ? operation.text("custom_code") : type, true, format_);
    if (row == nullptr) refuse_name(operation, is_custom);
    return row;
  }

  static void cook_builtin_options(const Block& operation, const Row* row, Table& result) {
    const Bits usual_tag = row != nullptr ? row->options_tag() : 0;
    const Bits tag = operation.number("options_type", usual_tag);
    if (tag == 0) return;
    if (result.field("builtin_options").member(tag) == nullptr)
      refuse(operation.place("options_type"), "no options table has the number ", tag);
    result.set("builtin_options_type", tag);
    if (tag != usual_tag) {
      result.choose("builtin_options", tag);
    } else if (!row->table_needs_block || operation.has(row->block)) {
      cook_options(*row, operation.block(row->block), result.choose("builtin_options", tag));
    }
  }

  static void cook_options(const Row& row, const Block& block, Table& options) {
    for (const Field* field : recipe_fields(row)) {
      if (field->is_vector) {
        options.set_scalars(field->name, block.numbers(field->recipe_name));
      } else if (field->kind == Kind::string) {
        options.set_bytes(field->name, block.text(field->recipe_name));
      } else {
        options.set(field->name, block.number(field->recipe_name, field->recipe_fallback));
      }
    }
  }

  static std::string custom_options(const Row& row, const Block& block) {
    for (const MapEntry& entry : row.map) {
      const std::string_view name = entry.first.recipe_name;
      if (entry.form == MapEntry::Form::index_type &&
          !is_index_type(block.number(name, entry.first.recipe_fallback)))
        refuse(block.place(name), name, " must be INT32 or INT64");
    }
    std::vector<Bits> values;
    for (const Field* field : recipe_fields(row))
      values.push_back(block.number(field->recipe_name, field->recipe_fallback));
    return write_map(row, values);
  }

  std::span<const Row> rows_;
  Format format_;
  std::map<Key, Code> codes_;
};

}  // namespace graft::chef::detail
