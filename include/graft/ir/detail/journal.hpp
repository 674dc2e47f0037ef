#pragma once

#include <bit>
#include <graft/ir/detail/edits.hpp>
#include <queue>
#include <utility>
#include <vector>

namespace graft::detail::ir {

inline void check_editable(const Store& store) {
  if (store.in_callback)
    fail("a rule's callback must edit through its Rewriter, so that it can be taken back");
}

/// Applies edits one at a time, remembering enough to take them all back.
class Journal {
 public:
  void replace(NodeData& old, NodeData& replacement) {
    redirect(old, replacement, [&](const Edge& use) {
      edges_.push_back({use.user, static_cast<std::size_t>(&use - use.user->edges), &old});
    });
    displaced_.push_back(&old);
  }

  void set_edge(NodeData& user, std::size_t index, NodeData* value) {
    if (user.kind != NodeKind::call) fail_at(user, {"only a call has operands"});
    if (index >= user.edge_count) fail_at(user, {"it has no operand ", index, ", only ", user.edge_count});
    if (value == nullptr && (index < user.op->arity.min || is_return(user)))
      fail_at(user, {"operand ", index, " cannot be omitted"});
    if (value != nullptr) check_operand(*value, *user.graph);
    if (value != nullptr && !order_before(*value, user))
      fail_at(user, {"using ", Access::handle(value), " would make a cycle"});
    NodeData* old = unlink(user.edges[index]);
    link(user.edges[index], value);
    edges_.push_back({&user, index, old});
    if (old != nullptr) displaced_.push_back(old);
  }

  void add_edge(NodeData& user, NodeData* value) {
    if (user.kind != NodeKind::call) fail_at(user, {"only a call has operands"});
    if (user.edge_count == user.op->arity.max)
      fail_at(user, {"it takes no more than ", user.edge_count, " operands"});
    if (!user.grown || std::has_single_bit(user.edge_count)) grow(user);
    new (user.edges + user.edge_count++) Edge{nullptr, &user};
    lengthened_.push_back(&user);
    if (is_return(user)) user.graph->output_names.emplace_back(value != nullptr ? value->name.view() : "");
    set_edge(user, user.edge_count - 1, value);
  }

  void set_type(NodeData& node, Type type) {
    types_.emplace_back(&node, std::exchange(node.type, std::move(type)));
  }

  /// Infers the edited calls again, and their users for as long as types change. A call with more than
  /// `widest` operands is only marked as outdated.
  void infer_types(std::size_t widest) {
    const auto later = [](const NodeData* a, const NodeData* b) {
      return std::pair(a->level, a->id) > std::pair(b->level, b->id);
    };
    std::priority_queue<NodeData*, std::vector<NodeData*>, decltype(later)> queue;
    const auto queue_users = [&](const NodeData& node) {
      for_each_use(node, [&](const Edge& use) { queue.push(use.user); });
    };
    for (const EdgeChange& change : edges_) {
      if (!changes_nothing_inferred(change)) queue.push(change.user);
    }
    for (const auto& [node, old_type] : types_) queue_users(*node);
    while (!queue.empty()) {
      NodeData& node = *queue.top();
      while (!queue.empty() && queue.top() == &node) queue.pop();
      if (node.edge_count > widest) {
        node.outdated = true;
        continue;
      }
      Type type;
      try {
        type = infer_again(node);
      } catch (const Error& error) {
        // A branch need fit only the shapes for which it is taken. Its type is then unknown.
        if (node.graph->parent == nullptr) throw error.within(to_string(Access::handle(&node)));
        if (node.type.is_tuple()) type = Type::tuple(std::vector<Type>(node.type.members().size()));
      }
      if (type == node.type) continue;
      set_type(node, std::move(type));
      queue_users(node);
    }
  }

  /// The nodes that lost uses, and may now be dead.
  const std::vector<NodeData*>& displaced() const { return displaced_; }
  const std::vector<EdgeChange>& changed_edges() const { return edges_; }

  void undo() {
    for (; !types_.empty(); types_.pop_back()) types_.back().first->type = types_.back().second;
    for (; !edges_.empty(); edges_.pop_back()) {
      const auto [user, index, old_value] = edges_.back();
      unlink(user->edges[index]);
      if (old_value != nullptr) order_before(*old_value, *user);
      link(user->edges[index], old_value);
    }
    for (NodeData* user : lengthened_) {
      --user->edge_count;
      if (is_return(*user)) user->graph->output_names.pop_back();
    }
  }

 private:
  // Inference sees only types and constants. Skipping it keeps an edit of a very wide call cheap.
  static bool changes_nothing_inferred(const EdgeChange& change) {
    const NodeData* before = change.old_value;
    const NodeData* after = change.user->edges[change.index].value;
    return before != nullptr && after != nullptr && before->kind != NodeKind::constant &&
           after->kind != NodeKind::constant && before->type == after->type;
  }

  static void grow(NodeData& user) {
    Edge* edges = allocate_edges(*user.graph->store, std::bit_ceil(user.edge_count + 1));
    for (std::size_t i = 0; i < user.edge_count; ++i) {
      Edge& old = user.edges[i];
      Edge& moved = *new (edges + i) Edge(old);
      if (moved.value == nullptr) continue;
      if (moved.next == &old) moved.next = moved.previous = &moved;
      moved.next->previous = moved.previous->next = &moved;
      if (moved.value->first_use == &old) moved.value->first_use = &moved;
    }
    user.edges = edges;
    user.grown = true;
  }

  std::vector<EdgeChange> edges_;
  std::vector<std::pair<NodeData*, Type>> types_;
  std::vector<NodeData*> displaced_;
  std::vector<NodeData*> lengthened_;
};

}  // namespace graft::detail::ir
