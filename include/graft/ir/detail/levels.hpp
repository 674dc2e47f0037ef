#pragma once

// Finding cycles without searching the graph. No node's level is below an operand's, so an edge from a lower
// level to a higher one cannot close a cycle. Levels start far apart, and a replacement seldom needs more.
// When it does, only those of its ancestors that are in the way are visited, and moved into the gap below.

#include <algorithm>
#include <graft/ir/detail/storage.hpp>
#include <vector>

namespace graft::detail {

inline constexpr std::int64_t level_step = std::int64_t{1} << 28;

/// A node and those of its ancestors at or above a level. They are marked while this object lives.
class Overhang {
 public:
  Overhang(NodeData& top, std::int64_t ceiling) : ceiling_(ceiling), floor_(ceiling - level_step) {
    struct Frame {
      NodeData* node;
      std::uint32_t next_edge;
    };
    std::vector<Frame> stack{{&top, 0}};
    top.marked = true;
    while (!stack.empty()) {
      Frame& frame = stack.back();
      if (frame.next_edge == frame.node->edge_count) {
        nodes_.push_back(frame.node);
        stack.pop_back();
        continue;
      }
      NodeData* input = frame.node->edges[frame.next_edge++].value;
      if (input == nullptr || input->marked) continue;
      if (input->level < ceiling) {
        floor_ = std::max(floor_, input->level);
      } else {
        input->marked = true;
        stack.push_back({input, 0});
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

/// Prepares for `user` to use `value`. False if that would close a cycle.
inline bool order_before(NodeData& value, NodeData& user) {
  if (value.level < user.level) return true;
  if (user.use_count == 0 && &user != &value) {
    user.level = value.level + level_step;
    return true;
  }
  const Overhang overhang(value, user.level);
  if (!user.marked) overhang.lower();
  return !user.marked;
}

}  // namespace graft::detail
