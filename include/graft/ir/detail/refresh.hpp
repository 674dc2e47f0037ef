#pragma once

// Types that lag behind their operands' are marked as outdated, and inferred again in one walk.

#include <graft/ir/detail/edits.hpp>
#include <utility>

namespace graft::detail::ir {

/// Infers a node again after a rewrite told more about an operand. The old type is still true, since the
/// value is the same, so this can wait until a sweep gets here; doing it at once would make folding
/// quadratic.
[[gnu::noinline]] inline void refresh_type(NodeData& node) {
  node.outdated = false;
  try {
    Type type = infer_again(node);
    if (type == node.type || type == Type()) return;
    node.type = std::move(type);
  } catch (const Error&) {
    return;  // a branch that is never taken need not fit
  }
  for_each_use(node, [](const Edge& use) { use.user->outdated = true; });
}

inline void refresh_types(GraphData& graph) {
  for (NodeData* node : sorted_nodes(graph)) {
    if (node->kind == NodeKind::body) refresh_types(graph_named_by(*node));
    if (node->outdated) refresh_type(*node);
  }
}

}  // namespace graft::detail::ir
