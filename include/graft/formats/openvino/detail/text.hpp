#pragma once

// Numbers, lists and names as the XML spells them.

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <graft/core/detail/system/reals.hpp>
#include <graft/core/error.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graft::openvino::detail {

using namespace graft::detail;
using namespace graft::detail::formats;

/// Layer types and keywords are compared without regard to case.
constexpr bool same_word(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower_case(x) == lower_case(y); });
}

constexpr std::string_view without_spaces(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

inline std::vector<std::string_view> list_entries(std::string_view text) {
  std::vector<std::string_view> entries;
  for (text = without_spaces(text); !text.empty();) {
    const std::size_t comma = std::min(text.find(','), text.size());
    entries.push_back(without_spaces(text.substr(0, comma)));
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  return entries;
}

/// Nothing unless the whole text is a number that fits.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  text = without_spaces(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = graft::detail::os::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Throws an Error that says `what` the text is the value of.
inline std::int64_t required_integer(std::string_view text, std::string_view what) {
  if (const auto number = to_number<std::int64_t>(text)) return *number;
  if (text.empty()) fail(what, " is missing");
  fail(what, " must be an integer, but is ", quote(text));
}

/// Tensor names are separated by commas, and `\,` is a comma within one.
inline std::vector<std::string> split_names(std::string_view text) {
  std::vector<std::string> names(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      names.emplace_back();
    } else {
      names.back() += text[text.substr(i).starts_with("\\,") ? ++i : i];
    }
  }
  std::erase(names, "");
  return names;
}

inline void append_name(std::string& list, std::string_view name) {
  if (!list.empty()) list += ',';
  for (const char c : name) {
    if (c == ',') list += '\\';
    list += c;
  }
}

}  // namespace graft::openvino::detail
