#pragma once

#include <graft/formats/openvino/detail/element_types.hpp>
#include <graft/ir/attribute.hpp>
#include <utility>

namespace graft::openvino {
namespace detail {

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

}  // namespace detail

/// A layer's attributes, which files hold as text. A value is a bool, a number, a string, an ElementType, an
/// enum with `enum_names`, a vector of numbers or strings, or an optional of one of these.
class Data {
 public:
  using Entry = std::pair<std::string, std::string>;

  const std::vector<Entry>& entries() const { return entries_; }
  bool has(std::string_view name) const { return find(name) < entries_.size(); }

  std::string_view text(std::string_view name, std::string_view otherwise = {}) const {
    return has(name) ? std::string_view(entries_[find(name)].second) : otherwise;
  }

  /// Whether the attribute is this keyword, in any case. One that is absent is `otherwise`.
  bool is(std::string_view name, std::string_view keyword, std::string_view otherwise = {}) const {
    return detail::same_word(text(name, otherwise), keyword);
  }

  /// Leaves `value` alone if the attribute is absent. False for a keyword or element type that graft lacks.
  template <class T>
  [[gnu::noinline]] bool read(std::string_view name, T& value) const {
    return !has(name) || detail::parse_value(name, text(name), value);
  }

  /// Throws unless the attribute is absent or fits T.
  template <class T>
  T get(std::string_view name, T otherwise = {}) const {
    if (!read(name, otherwise)) detail::fail(name, " cannot be ", detail::quote(text(name)));
    return otherwise;
  }

  template <class T>
  Data& set(std::string_view name, const T& value) {
    if constexpr (graft::detail::is_optional<T>) {
      return value ? set(name, *value) : *this;
    } else {
      return set_text(name, detail::format_value(value));
    }
  }

  void erase(std::string_view name) {
    if (has(name)) entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(find(name)));
  }

 private:
  std::size_t find(std::string_view name) const {
    std::size_t index = 0;
    while (index < entries_.size() && entries_[index].first != name) ++index;
    return index;
  }

  [[gnu::noinline]] Data& set_text(std::string_view name, std::string value) {
    const std::size_t index = find(name);
    if (index == entries_.size()) entries_.emplace_back(name, "");
    entries_[index].second = std::move(value);
    return *this;
  }

  std::vector<Entry> entries_;
};

}  // namespace graft::openvino
