#pragma once

#include <graft/pattern/detail/search.hpp>
#include <optional>

namespace graft::pattern {

/// Tries a pattern outside any rule, with `node` as its root. Gives the first way in which it matches, if
/// any.
template <Pattern P>
[[nodiscard]] std::optional<Match<P>> match(const P& pattern, Node node) {
  detail::patterns::Search<P> search;
  if (!search.run(pattern, detail::ir::Access::live(node), [] { return true; })) return std::nullopt;
  return search.match;
}

}  // namespace graft::pattern
