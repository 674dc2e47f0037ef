#pragma once

#include <graft/formats/openvino/detail/attribute_text.hpp>
#include <utility>

namespace graft::openvino {

/// A layer's attributes, which files hold as text. A value is a bool, a number, a string, an ElementType, an
/// enum with `enum_names`, a vector of numbers or strings, or an optional of one of these.
class Data {
 public:
  /// A name and its text.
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

  /// An empty optional changes nothing.
  template <class T>
  Data& set(std::string_view name, const T& value) {
    if constexpr (graft::detail::ir::is_optional<T>) {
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
