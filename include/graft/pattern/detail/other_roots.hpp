#pragma once

// Where the further roots of a pattern may lie.

#include <graft/ir/detail/levels.hpp>
#include <graft/ir/detail/uses.hpp>
#include <span>
#include <vector>

namespace graft::detail::patterns {

inline bool depends_on(NodeData& user, NodeData& value) {
  const Overhang ancestors(user, value.level);
  return value.marked;
}

/// The calls at most `height` uses above `shared` that could be replaced along with the `roots`. Each root
/// looks at a bounded number, so that a value with very many users takes no quadratic time.
[[gnu::noinline]] inline std::vector<Node> possible_roots(NodeData* shared, int height,
                                                          std::span<NodeData* const> roots) {
  constexpr std::size_t most = 256;
  std::vector<Node> found;
  if (shared != nullptr) found.push_back(Access::handle(shared));
  for (std::size_t next = 0; height > 0; --height) {
    for (const std::size_t end = found.size(); next < end; ++next) {
      for (const Node user : newest_users(found[next], most - found.size())) {
        if (std::find(found.begin(), found.end(), user) == found.end()) found.push_back(user);
      }
    }
  }
  std::erase_if(found, [&](Node node) {
    NodeData& other = Access::live(node);
    return other.use_count == 0 || std::any_of(roots.begin(), roots.end(), [&](NodeData* root) {
             return root->graph != other.graph || depends_on(other, *root) || depends_on(*root, other);
           });
  });
  return found;
}

}  // namespace graft::detail::patterns
