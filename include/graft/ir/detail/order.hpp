#pragma once

#include <graft/ir/detail/storage.hpp>
#include <vector>

namespace graft::detail::ir {

/// Appends each value that `graph`, or a graph within it, takes from outside `boundary`, once for each use.
inline void append_captures(const GraphData& graph, const GraphData& boundary, std::vector<NodeData*>& out) {
  for (const NodeData* node : graph.nodes) {
    if (node == nullptr) continue;
    if (node->kind == NodeKind::body) append_captures(graph_named_by(*node), boundary, out);
    for (const Edge& edge : node->inputs()) {
      if (edge.value != nullptr && !edge.value->graph->sees(&boundary)) out.push_back(edge.value);
    }
  }
}

inline std::vector<NodeData*> without_nulls(std::vector<NodeData*> nodes) {
  std::erase(nodes, nullptr);
  return nodes;
}

/// The live nodes, each after those it depends on, and otherwise in the order they were made. So a file keeps
/// its order, and a replacement comes just before its first user.
[[gnu::noinline]] inline std::vector<NodeData*> sorted_nodes(const GraphData& graph) {
  if (graph.sorted) return without_nulls(graph.nodes);
  enum class State : std::uint8_t { unseen, waiting, placed };
  std::vector<State> states(graph.nodes.size());
  std::vector<NodeData*> order;
  order.reserve(graph.nodes.size() - graph.dropped_count);
  std::vector<NodeData*> stack;
  std::vector<NodeData*> captures;
  const auto require = [&](NodeData* value) {
    if (value != nullptr && value->graph == &graph && states[value->position] == State::unseen)
      stack.push_back(value);
  };
  for (NodeData* start : graph.nodes) {
    require(start);
    while (!stack.empty()) {
      NodeData* node = stack.back();
      State& state = states[node->position];
      if (state != State::unseen) {
        if (state == State::waiting) order.push_back(node);
        state = State::placed;
        stack.pop_back();
        continue;
      }
      state = State::waiting;
      for (std::size_t i = node->edge_count; i-- > 0;) require(node->edges[i].value);
      if (node->kind == NodeKind::body)
        append_captures(graph_named_by(*node), graph_named_by(*node), captures);
      for (; !captures.empty(); captures.pop_back()) require(captures.back());
    }
  }
  return order;
}

inline void store_order(GraphData& graph, std::vector<NodeData*> order) {
  graph.nodes = std::move(order);
  graph.dropped_count = 0;
  std::uint32_t position = 0;
  for (NodeData* node : graph.nodes) node->position = position++;
}

/// Sorts the graph's own list, so that asking for the order is cheap until an edit disturbs it.
inline void sort_nodes(GraphData& graph) {
  if (graph.sorted || graph.in_sweep) return;
  store_order(graph, sorted_nodes(graph));
  graph.sorted = true;
}

/// Lets the newest node and an older one change places in the list. When a replacement takes the place of the
/// node it replaces, the list mostly stays sorted.
inline void take_place_of(NodeData& newest, NodeData& older) {
  GraphData& graph = *older.graph;
  for (const Edge& edge : newest.inputs()) {
    if (edge.value != nullptr && (edge.value->graph != &graph || edge.value->position >= older.position))
      return;
  }
  if (newest.graph != &graph || newest.position <= older.position) return;
  std::swap(graph.nodes[newest.position], graph.nodes[older.position]);
  std::swap(newest.position, older.position);
}

}  // namespace graft::detail::ir
