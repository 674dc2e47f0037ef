#pragma once

#include <graft/chef/detail/custom_options.hpp>
#include <graft/chef/detail/recipe_writer.hpp>
#include <map>

namespace graft::chef::detail {

/// Prints each tensor of a list by name, one to a line.
inline void print_names(const char* field, const std::vector<Bits>& tensors,
                        std::span<const std::string> names, RecipeWriter& out) {
  for (const Bits tensor : tensors) out.string(field, tensor < 0 ? std::string_view() : names[tensor]);
}

/// Prints a model's operators as operations.
class OperationUncook {
 public:
  OperationUncook(const Table& model, std::span<const Row> rows, RecipeWriter& out)
      : codes_(model.tables("operator_codes")), rows_(rows), out_(out) {}

  void uncook(const Table& operation, std::span<const std::string> names) {
    const Table& entry = codes_[operation.scalar("opcode_index")];
    const Bits code = wire::builtin_code(entry, out_.format());
    const bool is_custom = code == wire::custom_operator_code;
    const std::string_view custom_code = entry.bytes("custom_code");
    const Row* row = find_row(rows_, out_.format(), [&](const Row& known) {
      return known.code == code && (!is_custom || known.name == custom_code);
    });
    if (row == nullptr && !is_custom)
      fail("a recipe cannot hold ", wire::operator_name(code), ", which has no chef");

    out_.open("operation");
    out_.string("type", is_custom ? "Custom" : row->name);
    if (is_custom) out_.string("custom_code", custom_code);
    print_version(code, entry.scalar("version"));
    print_names("input", operation.scalars("inputs"), names, out_);
    print_names("output", operation.scalars("outputs"), names, out_);
    print_names("intermediate", operation.scalars("intermediates"), names, out_);
    if (!operation.bytes("intermediates").empty()) out_.extend("intermediate");
    is_custom ? print_custom_options(operation, row) : print_builtin_options(operation, *row);
    out_.lose_all_but(operation, {"opcode_index", "inputs", "outputs", "intermediates",
                                  "builtin_options_type", "builtin_options", "custom_options",
                                  "large_custom_options_offset", "large_custom_options_size"});
    out_.close();
  }

 private:
  void print_version(Bits code, Bits version) {
    if (code == wire::custom_operator_code) {
      if (version != 1) out_.lose("a recipe cannot hold a custom op's version");
      return;
    }
    if (version != 1) out_.field("version", cat(version));
    if (versions_.try_emplace(code, version).first->second != version)
      out_.lose(cat("a recipe cannot hold several versions of ", wire::operator_name(code),
                    "; all will get the highest"));
  }

  void print_raw_options(std::string_view bytes) {
    out_.string("custom_options", bytes);
    out_.extend("custom_options");
  }

  void print_custom_options(const Table& operation, const Row* row) {
    const std::string_view bytes = wire::custom_options(operation);
    const bool has_builtin_options = operation.scalar("builtin_options_type") != 0;
    if (has_builtin_options) out_.lose("a recipe cannot hold a custom op's builtin options");
    const auto fields = row != nullptr ? recipe_fields(*row) : std::vector<const Field*>();
    // tflchef gives the custom BroadcastTo a builtin's table where it means to give it a map.
    if (row != nullptr && has_builtin_options && bytes.empty() && fields.empty()) return;
    const auto values = row != nullptr ? read_map(*row, bytes) : std::nullopt;
    if (!values || (row->block.empty() && !fields.empty())) return print_raw_options(bytes);
    if (fields.empty()) return;
    out_.open(row->block);
    for (std::size_t i = 0; i < fields.size(); ++i) out_.scalar(*fields[i], (*values)[i]);
    out_.close();
  }

  void print_builtin_options(const Table& operation, const Row& row) {
    if (const std::string_view bytes = wire::custom_options(operation); !bytes.empty())
      print_raw_options(bytes);
    const Table* options = operation.child("builtin_options");
    if (const Bits tag = operation.scalar("builtin_options_type"); tag != row.options_tag()) {
      out_.field("options_type", cat(operation.field("builtin_options").member(tag) != nullptr ? tag : 0));
      out_.extend("options_type");
      if (options != nullptr) out_.lose_all_but(*options, {});
      return;
    }
    if (row.table == nullptr || (options == nullptr && row.table_needs_block)) return;
    print_block(row, options != nullptr ? *options : Table(*row.table));
  }

  void print_block(const Row& row, const Table& options) {
    std::vector<std::string_view> kept;
    if (!row.block.empty() && row.table->field_count != 0) {
      out_.open(row.block);
      for (const Field* field : recipe_fields(row)) {
        print_option(*field, options);
        kept.push_back(field->name);
      }
      out_.close();
    }
    out_.lose_all_but(options, kept);
  }

  void print_option(const Field& field, const Table& options) {
    if (field.is_vector && field.reach == Reach::extension && !options.bytes(field.name).empty())
      out_.extend(field.recipe_name);
    if (field.is_vector) return out_.list(field.recipe_name, options, field.name);
    if (field.kind == Kind::string) return out_.string(field.recipe_name, options.bytes(field.name));
    if (field.reach == Reach::extension) {
      if (options.scalar(field.name) == field.recipe_fallback) return;
      out_.extend(field.recipe_name);
    }
    out_.scalar(field, options.scalar(field.name));
  }

  std::span<const Table> codes_;
  std::span<const Row> rows_;
  RecipeWriter& out_;
  std::map<Bits, Bits> versions_;
};

}  // namespace graft::chef::detail
