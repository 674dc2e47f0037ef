#pragma once

#include <cstdint>
#include <graft/core/detail/hash.hpp>
#include <string_view>

namespace graft {
namespace detail {

// g++ leaves the function's own namespace out of a type's name, so this one must hold no types.
namespace naming {

template <class T>
constexpr auto signature() {
  return std::string_view(__PRETTY_FUNCTION__);
}

}  // namespace naming

constexpr std::string_view type_in_signature(std::string_view signature) {
  signature.remove_prefix(signature.find("T = ") + 4);
  signature.remove_suffix(1);
  return signature;
}

constexpr std::string_view without_namespaces(std::string_view name) {
  const auto colon = name.substr(0, name.find('<')).rfind(':');
  return colon == std::string_view::npos ? name : name.substr(colon + 1);
}

}  // namespace detail

/// "graft::op::Conv"
template <class T>
inline constexpr std::string_view qualified_name = detail::type_in_signature(detail::naming::signature<T>());

/// "Conv", or the type's own `static constexpr name` if it has one.
template <class T>
inline constexpr std::string_view short_name = [] {
  if constexpr (requires {
                  typename std::integral_constant<std::size_t, std::string_view(T::name).size()>;
                }) {
    return std::string_view(T::name);
  } else {
    return detail::without_namespaces(qualified_name<T>);
  }
}();

/// A hash of a type's qualified name. Unlike an address, it is the same in every shared library.
enum class TypeId : std::uint64_t {};

/// The TypeId of T.
template <class T>
inline constexpr TypeId type_id{detail::hash_text(qualified_name<T>)};

}  // namespace graft
