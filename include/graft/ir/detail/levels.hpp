#pragma once

// Finding cycles without searching the graph. No node's level is below an operand's, so an edge from a lower
// level to a higher one cannot close a cycle. Levels start far apart, and a replacement seldom needs more.
// When it does, only those of its ancestors that are in the way are visited, and moved into the gap below.
//
// A body is never below a value that it captures, even if only an unused node does, since the value must
// still be computed first.

#include <algorithm>
#include <graft/ir/detail/order.hpp>
#include <vector>

namespace graft::detail::ir {

inline constexpr std::int64_t level_step = std::int64_t{1} << 28;

/// A node and those of its ancestors at or above a level. They are marked while this object lives.
class Overhang {
 public:
  Overhang(NodeData& top, std::int64_t ceiling) : ceiling_(ceiling), floor_(ceiling - level_step) {
    struct Frame {
      NodeData* node;
      bool is_open;
    };
    std::vector<Frame> stack{{&top, false}};
    std::vector<NodeData*> inputs;
    while (!stack.empty()) {
      const auto [node, is_open] = stack.back();
      if (is_open) nodes_.push_back(node);
      if (node->marked) {
        stack.pop_back();
        continue;
      }
      node->marked = stack.back().is_open = true;
      inputs.clear();
      for (const Edge& edge : node->inputs()) inputs.push_back(edge.value);
      if (node->kind == NodeKind::body) append_captures(graph_named_by(*node), graph_named_by(*node), inputs);
      for (NodeData* input : inputs) {
        if (input != nullptr && input->level >= ceiling) stack.push_back({input, false});
        if (input != nullptr && input->level < ceiling) floor_ = std::max(floor_, input->level);
      }
    }
  }

  Overhang(const Overhang&) = delete;
  Overhang& operator=(const Overhang&) = delete;

  ~Overhang() {
    for (NodeData* node : nodes_) node->marked = false;
  }

  /// Spreads the nodes between their other operands and the ceiling.
  void lower() const {
    const std::int64_t step = (ceiling_ - floor_) / (std::ssize(nodes_) + 1);
    std::int64_t level = floor_;
    for (NodeData* node : nodes_) node->level = level += step;
  }

 private:
  std::vector<NodeData*> nodes_;
  std::int64_t ceiling_;
  std::int64_t floor_;
};

/// The body in `graph` that holds `user` at some depth; or `user` itself if there is none, or none yet.
inline NodeData& holder_in(const GraphData& graph, NodeData& user) {
  const GraphData* nested = user.graph;
  while (nested != nullptr && nested->parent != &graph) nested = nested->parent;
  return nested != nullptr && nested->body != nullptr ? *nested->body : user;
}

inline bool lower_below(NodeData& value, NodeData& user) {
  if (value.level < user.level) return true;
  if (user.use_count == 0 && &user != &value) {
    user.level = value.level + level_step;
    return true;
  }
  const Overhang overhang(value, user.level);
  if (!user.marked) overhang.lower();
  return !user.marked;
}

/// Prepares for `user` to use `value`. False if that would close a cycle.
[[gnu::noinline]] inline bool order_before(NodeData& value, NodeData& user) {
  return lower_below(value, holder_in(*value.graph, user)) && lower_below(value, user);
}

}  // namespace graft::detail::ir
