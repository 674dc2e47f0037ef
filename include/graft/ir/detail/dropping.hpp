#pragma once

#include <graft/ir/basic_ops.hpp>
#include <graft/ir/detail/order.hpp>

namespace graft::detail::ir {

inline bool is_return(const NodeData& node) { return node.op_id == type_id<op::Return>; }

inline bool is_dead(const NodeData& node) {
  return node.use_count == 0 && !node.dropped && node.kind != NodeKind::parameter && !is_return(node);
}

/// Nodes that have lost their last use. The list runs through the nodes, so it never allocates.
class DeadList {
 public:
  void add(NodeData& node) { node.next_dead = std::exchange(first_, &node); }
  NodeData* take() { return first_ != nullptr ? std::exchange(first_, first_->next_dead) : nullptr; }

 private:
  NodeData* first_ = nullptr;
};

/// Takes a node out of its graph, and tells `unused(NodeData&)` of each operand that it was the last to use.
template <class Unused>
[[gnu::always_inline]] inline void detach(NodeData& node, Unused&& unused) {
  node.dropped = true;
  node.graph->nodes[node.position] = nullptr;
  ++node.graph->dropped_count;
  for (Edge& edge : node.inputs()) {
    NodeData* input = unlink(edge);
    if (input != nullptr && input->use_count == 0 && input->kind != NodeKind::parameter) unused(*input);
  }
  node.release();
}

/// Drops a nested graph whole. Gives `dead` back with the outer values that only it used.
[[gnu::noinline]] inline DeadList drop_graph(GraphData& graph, DeadList dead) {
  graph.dropped = true;
  for (NodeData* node : without_nulls(graph.nodes)) {
    if (node->kind == NodeKind::body) dead = drop_graph(graph_named_by(*node), dead);
    detach(*node, [&](NodeData& input) {
      if (!input.graph->dropped) dead.add(input);
    });
  }
  return dead;
}

[[gnu::noinline]] inline void forget_dropped_nodes(GraphData& graph) {
  store_order(graph, without_nulls(std::move(graph.nodes)));
}

/// Drops a dead node, and then whatever only it used. `farewell(NodeData&)` sees each annotated one first.
template <class Farewell>
void drop(NodeData& first, Farewell&& farewell) {
  DeadList dead;
  for (NodeData* node = &first; node != nullptr; node = dead.take()) {
    if (node->is_annotated()) [[unlikely]]
      farewell(*node);
    if (node->kind == NodeKind::body) [[unlikely]] {
      dead = drop_graph(graph_named_by(*node), dead);
      detach(*node, [](const NodeData&) {});
    } else {
      detach(*node, [&](NodeData& input) { dead.add(input); });
    }
  }
  GraphData& graph = *first.graph;
  if (!graph.in_sweep && graph.dropped_count > graph.nodes.size() / 2 + 64) forget_dropped_nodes(graph);
}

[[gnu::noinline]] inline void drop_unobserved(NodeData& node) {
  drop(node, [](const NodeData&) {});
}

inline void drop_if_dead(NodeData& node) {
  if (is_dead(node)) drop_unobserved(node);
}

/// Takes back a node that was just made, leaving its operands even if they are unused.
[[gnu::noinline]] inline void unmake(NodeData& node) {
  if (node.kind == NodeKind::body) drop_graph(graph_named_by(node), {});
  detach(node, [](const NodeData&) {});
}

}  // namespace graft::detail::ir
