#pragma once

// Lines of fields, however they are separated.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace graft::gemm::tuning::detail {

struct Row {
  std::size_t line = 0;
  /// Trimmed, unquoted and in lower case, without the empty ones at the end.
  std::vector<std::string> fields{};
  /// With those.
  std::size_t width = 0;
  bool has_open_quote = false;
  /// Then the fields are the comment's.
  bool is_comment = false;
};

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline bool starts_with_number(const Row& row) {
  const std::string& first = row.fields.front();
  return row.fields.size() >= 3 && !first.empty() && std::all_of(first.begin(), first.end(), is_digit);
}

inline std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

/// A '#' does, unless it is part of a name such as "conv #2", or of a spreadsheet's error.
inline bool starts_comment(std::string_view line, std::size_t place) {
  if (line[place] != '#') return false;
  for (const std::string_view error : {"#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.substr(place).starts_with(error)) return false;
  }
  if (trimmed(line.substr(0, place)).empty()) return true;
  const bool follows_blank = line[place - 1] == ' ' || line[place - 1] == '\t';
  return follows_blank && (place + 1 == line.size() || !is_digit(line[place + 1]));
}

/// In lower case, without its comment, and with plain spaces for those that do not break.
inline std::string normalized(std::string_view line) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  std::string text;
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '"') quoted = !quoted;
    if (!quoted && starts_comment(line, i)) break;
    if (line.substr(i).starts_with(no_break_space)) {
      text += ' ';
      ++i;
    } else {
      text += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
  }
  return text;
}

inline std::vector<std::string> split(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c != separator || quoted) {
      fields.back() += c;
    } else if (separator != ' ' || !fields.back().empty()) {
      fields.emplace_back();
    }
  }
  for (std::string& field : fields) field = std::string(trimmed(field));
  return fields;
}

/// By the first separator that gives the three fields of a shape. A comma may also be inside a number.
inline std::vector<std::string> fields_of(std::string line) {
  for (const char separator : {';', '|', ',', '\t', 'x'}) {
    if (separator == 'x' && line.find_first_not_of("0123456789x ") != std::string::npos) continue;
    if (auto fields = split(line, separator); fields.size() >= 3) return fields;
  }
  std::replace(line.begin(), line.end(), '\t', ' ');
  return split(line, ' ');
}

inline Row row_of(std::string_view text, std::size_t line) {
  const bool is_comment = !trimmed(text).empty() && starts_comment(trimmed(text), 0);
  const std::string content = normalized(is_comment ? trimmed(text).substr(1) : text);
  Row row{line, fields_of(content)};
  row.width = row.fields.size();
  row.has_open_quote = std::count(content.begin(), content.end(), '"') % 2 != 0;
  row.is_comment = is_comment;
  while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
  return row;
}

/// The lines that hold anything. Any line ends will do, and a byte order mark is dropped.
inline std::vector<Row> rows_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<Row> rows;
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    Row row = row_of(text.substr(0, end), line);
    if (!row.fields.empty()) rows.push_back(std::move(row));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return rows;
}

}  // namespace graft::gemm::tuning::detail
