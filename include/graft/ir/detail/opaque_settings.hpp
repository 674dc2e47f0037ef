#pragma once

#include <cstdint>
#include <graft/core/detail/hash.hpp>
#include <string_view>

namespace graft::detail::ir {

/// In the user data of an Opaque that was read: a hash of its attributes and of none of its names, by which a
/// comparison knows the same call in another file.
struct OpaqueSettings {
  std::uint64_t hash = 0;

  /// In any order.
  void add(std::string_view name, std::string_view value) { hash += mix(hash_text(name), hash_text(value)); }
};

}  // namespace graft::detail::ir
