#pragma once

#include <graft/chef/detail/elements.hpp>
#include <set>

namespace graft::chef::detail {

/// A string literal in plain ASCII, for any bytes.
inline std::string literal(std::string_view bytes) {
  std::string out = "\"";
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\' || byte < 0x20 || byte > 0x7e) out += '\\';
    if (byte >= 0x20 && byte <= 0x7e) {
      out += c;
    } else {
      for (const int shift : {6, 3, 0}) out += static_cast<char>('0' + ((byte >> shift) & 7));
    }
  }
  return out + '"';
}

/// Prints a recipe, and keeps notes of what is left out of it.
class RecipeWriter {
 public:
  explicit RecipeWriter(Format format) : format_(format) {}

  Format format() const { return format_; }
  std::string take_text() { return std::move(text_); }
  std::vector<std::string> losses() const { return {losses_.begin(), losses_.end()}; }
  std::vector<std::string> extensions() const { return {extensions_.begin(), extensions_.end()}; }

  void open(std::string_view name) {
    line(cat(name, " {"));
    ++depth_;
  }

  void close() {
    --depth_;
    line("}");
  }

  void field(std::string_view name, std::string_view value) { line(cat(name, ": ", value)); }
  void string(std::string_view name, std::string_view bytes) { field(name, literal(bytes)); }

  /// A repeated field is gathered with `item`, and printed by `end_list` on as many lines as it needs.
  void item(std::string_view name, std::string_view value) {
    constexpr std::size_t line_length = 90;
    if (items_.size() + value.size() > line_length) end_list(name);
    items_.append(items_.empty() ? "" : ", ").append(value);
  }

  void end_list(std::string_view name) {
    if (!items_.empty()) field(name, cat("[", items_, "]"));
    items_.clear();
  }

  /// Prints a vector of the table's, or nothing if it is empty.
  void list(std::string_view name, const Table& table, std::string_view vector) {
    const Field& description = table.field(vector);
    for (const Bits bits : table.scalars(vector)) item(name, text(description, bits));
    end_list(name);
  }

  void dims(std::string_view block, const Table& table, std::string_view vector) {
    open(block);
    list("dim", table, vector);
    close();
  }

  void scalar(const Field& description, Bits bits) {
    field(recipe_name(description, format_), text(description, bits));
  }

  void lose(std::string what) { losses_.insert(std::move(what)); }
  void extend(std::string_view what) { extensions_.emplace(what); }

  /// Notes each field of the table that says something, and is not among those kept.
  void lose_all_but(const Table& table, std::span<const std::string_view> kept) {
    for (const wire::Value& value : table.values()) {
      const Field& description = *value.field;
      const bool is_blank =
          value.bits == description.fallback && value.bytes.view.empty() && value.tables.empty();
      if (!is_blank && std::find(kept.begin(), kept.end(), description.name) == kept.end())
        lose(cat("a recipe cannot hold ", table.schema().name, ".", description.name));
    }
  }
  void lose_all_but(const Table& table, std::initializer_list<std::string_view> kept) {
    lose_all_but(table, std::span(kept));
  }

 private:
  void line(std::string_view content) { text_.append(2 * depth_, ' ').append(content) += '\n'; }

  std::string text(const Field& description, Bits bits) {
    if (description.names != Names::none) {
      for (const Keyword& keyword : keywords(description.names, format_))
        if (keyword.number == bits) return std::string(keyword.name);
      fail("a recipe has no name for ", description.name, " ", bits);
    }
    if (description.kind == Kind::boolean) return bits != 0 ? "true" : "false";
    return description.kind == Kind::float32 ? float_text(wire::float_of(bits)) : cat(bits);
  }

  Format format_;
  std::string text_;
  std::string items_;
  std::size_t depth_ = 0;
  std::set<std::string> losses_;
  std::set<std::string> extensions_;
};

}  // namespace graft::chef::detail
