#pragma once

// A file may speak of a node from outside the graph, as sharding, annotations and training steps do. Such a
// node is pinned: passes leave it in place and under its name, so that what is said of it stays true.

#include <algorithm>
#include <graft/ir/detail/dropping.hpp>
#include <graft/ir/func_graph.hpp>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace graft::detail::ir {

/// In the user data of a pinned node, and of its model.
struct Pinned {};

inline void pin(Node node) {
  node.set_user_data(Pinned{});
  Access::live(node.graph()).store->user_data.set(Pinned{});
}

/// Pins mean nothing under an unrestricted target, such as that of the copy which a Session runs.
inline bool has_pins(const Store& store) {
  return store.user_data.has<Pinned>() && !store.target.format().empty();
}

inline bool is_pinned(const NodeData& node) {
  return node.extras != nullptr && node.extras->user_data.has<Pinned>() && has_pins(*node.graph->store);
}

/// Whether a pinned node would be dropped if the `old` nodes lost all their uses, and the `kept` ones did
/// not.
inline bool drops_pinned(std::vector<const NodeData*> old, std::span<const NodeData* const> kept = {}) {
  std::unordered_set<const NodeData*> settled(kept.begin(), kept.end());
  settled.insert(old.begin(), old.end());
  std::unordered_map<const NodeData*, std::size_t> lost_uses;
  while (!old.empty()) {
    const NodeData& node = *old.back();
    old.pop_back();
    if (is_pinned(node)) return true;
    for (const Edge& edge : node.inputs()) {
      const NodeData* operand = edge.value;
      if (operand == nullptr || operand->kind == NodeKind::parameter) continue;
      if (++lost_uses[operand] == operand->use_count && settled.insert(operand).second)
        old.push_back(operand);
    }
  }
  return false;
}

/// Whether it is a graph's output, or a tuple that one is taken from.
inline bool gives_output(const NodeData& node) {
  bool found = false;
  for_each_use(node, [&](const Edge& use) {
    found = found || is_return(*use.user) ||
            (use.user->op_id == type_id<op::TupleGetItem> && gives_output(*use.user));
  });
  return found;
}

/// Whether putting each of `with` in place of its `old` would drop a pinned node, or give it an output's
/// name.
[[gnu::cold]] inline bool disturbs_pinned(const std::vector<const NodeData*>& old,
                                          const std::vector<const NodeData*>& with) {
  const auto holds_pinned = [](const NodeData* node) {
    const auto members = node->op_id == type_id<op::MakeTuple> ? node->inputs() : std::span<Edge>();
    return is_pinned(*node) || std::any_of(members.begin(), members.end(),
                                           [](const Edge& edge) { return is_pinned(*edge.value); });
  };
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (holds_pinned(with[i]) && gives_output(*old[i])) return true;
    bool is_taken_apart = false;
    for_each_use(*old[i], [&](const Edge& use) {
      is_taken_apart =
          is_taken_apart || (use.user->op_id == type_id<op::TupleGetItem> && is_pinned(*use.user));
    });
    if (is_taken_apart) return true;
  }
  return drops_pinned(old, with);
}

}  // namespace graft::detail::ir
