#pragma once

#include <cstdint>
#include <graft/core/tensor.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace graft {

/// An attribute as files and printers see it. `std::monostate` is an optional attribute that is not set.
///
/// In a node type an attribute may also be a bool or an ElementType (integers here), an enum for which
/// `enum_names(Enum)` lists the spellings (a string here), or a `std::optional` of any of these.
using AttributeValue = std::variant<std::monostate, std::int64_t, float, std::string, Tensor,
                                    std::vector<std::int64_t>, std::vector<float>, std::vector<std::string>>;

/// One of a call's attributes. The name is a literal of its node type.
struct Attribute {
  std::string_view name;
  AttributeValue value;

  friend bool operator==(const Attribute&, const Attribute&) = default;
};

namespace detail::ir {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
concept StoredAsInteger = std::is_integral_v<T> || std::is_same_v<T, ElementType>;

template <class T>
AttributeValue to_attribute(const T& field) {
  if constexpr (is_optional<T>) {
    return field ? to_attribute(*field) : AttributeValue();
  } else if constexpr (StoredAsInteger<T>) {
    return static_cast<std::int64_t>(field);
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(enum_names(field).at(static_cast<std::size_t>(field)));
  } else {
    return field;
  }
}

/// False if `field` cannot hold `value` without loss.
template <class T>
bool from_attribute(const AttributeValue& value, T& field) {
  if constexpr (is_optional<T>) {
    field.reset();
    return std::holds_alternative<std::monostate>(value) || from_attribute(value, field.emplace());
  } else if constexpr (StoredAsInteger<T>) {
    const auto* number = std::get_if<std::int64_t>(&value);
    if (number != nullptr) field = static_cast<T>(*number);
    return number != nullptr && static_cast<std::int64_t>(field) == *number;
  } else if constexpr (std::is_enum_v<T>) {
    const auto* text = std::get_if<std::string>(&value);
    const auto names = enum_names(field);
    std::size_t index = 0;
    while (text != nullptr && index < names.size() && names[index] != *text) ++index;
    if (text == nullptr || index == names.size()) return false;
    field = static_cast<T>(index);
    return true;
  } else {
    const auto* same = std::get_if<T>(&value);
    if (same != nullptr) field = *same;
    return same != nullptr;
  }
}

struct AttributeCollector {
  std::vector<Attribute> attributes;

  template <class T>
  [[gnu::noinline, gnu::cold]] void operator()(std::string_view name, const T& field) {
    attributes.push_back({name, to_attribute(field)});
  }
};

struct AttributeSetter {
  std::string_view wanted;
  const AttributeValue& value;
  bool done = false;

  template <class T>
  [[gnu::noinline]] void operator()(std::string_view name, T& field) {
    if (name == wanted) done = from_attribute(value, field);
  }
};

template <class Op>
concept ListsAttributes = requires(const Op& op, AttributeCollector& visit) { Op::attributes(op, visit); };

}  // namespace detail::ir

/// The attributes of a node type's value, in the order that it lists them.
template <class Op>
std::vector<Attribute> attributes_of(const Op& op) {
  detail::ir::AttributeCollector collector;
  if constexpr (detail::ir::ListsAttributes<Op>) Op::attributes(op, collector);
  return std::move(collector.attributes);
}

/// Sets an attribute by name. Returns false if the node type has no such attribute, or it cannot hold the
/// value.
template <class Op>
[[nodiscard]] bool set_attribute(Op& op, std::string_view name, const AttributeValue& value) {
  detail::ir::AttributeSetter setter{name, value};
  if constexpr (detail::ir::ListsAttributes<Op>) Op::attributes(op, setter);
  return setter.done;
}

}  // namespace graft
