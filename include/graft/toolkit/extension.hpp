#pragma once

namespace graft {
namespace detail::toolkit {
struct ExtensionParts;
}  // namespace detail::toolkit

/// Your own node types and passes, which the toolkit's functions add to the built-in ones. By default it has
/// none. `extension_of` in <graft/toolkit/extend.hpp> makes one.
class Extension {
 public:
  Extension() = default;
  explicit Extension(const detail::toolkit::ExtensionParts& parts) : parts_(&parts) {}

  /// Null if it is empty. Only graft looks inside.
  const detail::toolkit::ExtensionParts* parts() const { return parts_; }

 private:
  const detail::toolkit::ExtensionParts* parts_ = nullptr;
};

}  // namespace graft
