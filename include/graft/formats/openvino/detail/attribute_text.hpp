#pragma once

// An attribute's value from its text, and back.

#include <graft/formats/openvino/detail/element_types.hpp>
#include <graft/ir/attribute.hpp>

namespace graft::openvino::detail {

template <class T>
inline constexpr bool is_list = false;
template <class T>
inline constexpr bool is_list<std::vector<T>> = true;

/// False for a keyword or an element type that T lacks. Throws for a malformed number.
template <class T>
bool parse_value(std::string_view name, std::string_view text, T& value) {
  if constexpr (is_optional<T>) {
    return parse_value(name, text, value.emplace());
  } else if constexpr (is_list<T>) {
    value.clear();
    for (const std::string_view entry : list_entries(text)) {
      if (!parse_value(name, entry, value.emplace_back())) return false;
    }
  } else if constexpr (std::is_same_v<T, bool>) {
    value = same_word(text, "true") || text == "1";
    if (!value && !same_word(text, "false") && text != "0")
      fail(name, " must be true or false, but is ", quote(text));
  } else if constexpr (std::is_same_v<T, ElementType>) {
    value = element_type_named(text);
    return value != ElementType::unknown;
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = enum_names(value);
    std::size_t index = 0;
    while (index < names.size() && !same_word(names[index], text)) ++index;
    if (index == names.size()) return false;
    value = static_cast<T>(index);
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(required_integer(text, name));
  } else if constexpr (std::is_floating_point_v<T>) {
    const auto number = to_number<double>(text);
    if (!number) fail(name, " must be a number, but is ", quote(text));
    value = static_cast<T>(*number);
  } else {
    value = text;
  }
  return true;
}

template <class T>
std::string format_value(const T& value) {
  if constexpr (is_list<T>) {
    return join(value, ",");
  } else if constexpr (std::is_same_v<T, ElementType>) {
    return std::string(names_of(value).attribute);
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(enum_names(value).at(static_cast<std::size_t>(value)));
  } else {
    return text_of(value);
  }
}

}  // namespace graft::openvino::detail
