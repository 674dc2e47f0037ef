#pragma once

#include <graft/pattern/detail/search.hpp>
#include <optional>

namespace graft::pattern {

/// The first way that `pattern` matches with `node` as its root.
template <Pattern P>
[[nodiscard]] std::optional<Match<P>> match(const P& pattern, Node node) {
  detail::patterns::Search<P> search;
  if (!search.run(pattern, detail::ir::Access::live(node), [] { return true; })) return std::nullopt;
  return search.match;
}

}  // namespace graft::pattern
