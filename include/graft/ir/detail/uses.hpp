#pragma once

// Looking at a few of a value's uses. A rule that lists them all at each of the users takes quadratic time.

#include <algorithm>
#include <graft/ir/func_graph.hpp>
#include <span>
#include <unordered_set>
#include <vector>

namespace graft::detail::ir {

/// Empty if it has none.
inline Node oldest_user(Node value) {
  return value.use_count() != 0 ? Access::handle(Access::live(value).first_use->user) : Node();
}

/// The users in the last `most` of `value.users()`.
inline std::vector<Node> newest_users(Node value, std::size_t most) {
  std::vector<Node> users(std::min(most, value.use_count()));
  const Edge* use = users.empty() ? nullptr : Access::live(value).first_use;
  for (std::size_t i = users.size(); i-- > 0;) {
    use = use->previous;
    users[i] = Access::handle(use->user);
  }
  return users;
}

/// Those of `tops` that are alive and all that they depend on, from `first_id` on. Operands come before
/// users.
[[gnu::noinline]] inline std::vector<Node> new_nodes_under(std::span<const Node> tops,
                                                           std::uint32_t first_id) {
  std::vector<Node> found;
  std::unordered_set<Node> seen;
  std::vector<std::pair<Node, std::size_t>> path;
  const auto enter = [&](Node node) {
    if (node.is_alive() && node.id() >= first_id && seen.insert(node).second) path.emplace_back(node, 0);
  };
  for (const Node top : tops) {
    for (enter(top); !path.empty();) {
      const auto [node, operand] = path.back();
      if (path.back().second++ < node.inputs().size()) {
        enter(node.input(operand));
      } else {
        found.push_back(node);
        path.pop_back();
      }
    }
  }
  return found;
}

/// Whether `test(Use)` holds for one that comes before `use` in `users()`. The nearest is tried first.
bool any_earlier_use(const Use& use, const auto& test) {
  const Edge* edge = &Access::live(use.user).edges[use.index];
  while (edge != edge->value->first_use) {
    edge = edge->previous;
    if (test(Use{Access::handle(edge->user), static_cast<std::size_t>(edge - edge->user->edges)}))
      return true;
  }
  return false;
}

}  // namespace graft::detail::ir
