#pragma once

// Looking at a few of a value's uses. A rule that lists them all at each of the users takes quadratic time.

#include <algorithm>
#include <graft/ir/func_graph.hpp>
#include <vector>

namespace graft::detail {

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

}  // namespace graft::detail
