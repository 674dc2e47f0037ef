#pragma once

// The primitive changes to a graph. Each checks before it changes anything.

#include <graft/ir/detail/dropping.hpp>
#include <graft/ir/detail/levels.hpp>
#include <graft/ir/func_graph.hpp>
#include <optional>
#include <vector>

namespace graft::detail::ir {

inline constexpr OpInfo constant_info = storage_info<Tensor>(type_id<Constant>, "Constant");
inline constexpr OpInfo parameter_info = storage_info<Tensor>(type_id<Parameter>, "Parameter");
inline constexpr OpInfo body_info = storage_info<std::monostate>(type_id<Body>, "Body");

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_at(NodeData& node,
                                                           std::initializer_list<Piece> cause) {
  throw Error(to_string(Access::handle(&node)), concatenate(cause));
}

[[gnu::noinline]] inline void check_unusual_operand(NodeData& value, const GraphData& graph) {
  if (is_return(value)) fail_at(value, {"a Return cannot be an operand"});
  if (value.graph->store != graph.store) fail_at(value, {"it belongs to another model"});
  if (!graph.sees(value.graph)) {
    fail_at(value, {"it belongs to graph ", quote(value.graph->name), ", which graph ", quote(graph.name),
                    " is not nested in"});
  }
  if (value.kind == NodeKind::body && value.graph != &graph)
    fail_at(value, {"a body can be used only in the graph that it is nested in"});
}

/// Throws unless nodes of `graph` may use `value`.
inline void check_operand(NodeData& value, const GraphData& graph) {
  if (value.graph != &graph || is_return(value)) check_unusual_operand(value, graph);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_arity(const OpInfo& op, std::size_t count) {
  const auto [min, max] = op.arity;
  const std::string wanted = max == min                ? cat(min)
                             : max == Arity::unlimited ? cat("at least ", min)
                                                       : cat(min, " to ", max);
  fail(op.name, " takes ", wanted, max == 1 ? " operand" : " operands", ", but has ", count);
}

inline Edge* allocate_edges(Store& store, std::size_t count) {
  return static_cast<Edge*>(store.arena.allocate(count * sizeof(Edge)));
}

/// A node whose slots hold their operands but are not yet uses, so that inference can still refuse it.
inline NodeData& draft_node(GraphData& graph, NodeKind kind, const OpInfo& op,
                            std::span<const Node> operands) {
  NodeData& node = *new (graph.store->arena.allocate(sizeof(NodeData))) NodeData;
  node.op_id = op.id;
  node.op = &op;
  node.kind = kind;
  node.graph = &graph;
  node.edges = allocate_edges(*graph.store, operands.size());
  node.edge_count = static_cast<std::uint32_t>(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i)
    new (node.edges + i) Edge{Access::raw(operands[i]), &node};
  return node;
}

/// Prepares for a draft in a nested graph to use an outer value.
[[gnu::noinline]] inline void check_capture(NodeData& value, NodeData& draft) {
  NodeData& holder = holder_in(*value.graph, draft);
  if (&holder != &draft && !lower_below(value, holder))
    fail_at(value, {"using it in a body that it depends on would make a cycle"});
}

/// Ties a nested graph to the new node that names it.
inline void attach_body(NodeData& body) {
  GraphData& nested = graph_named_by(body);
  nested.body = &body;
  std::vector<NodeData*> captures;
  append_captures(nested, nested, captures);
  for (const NodeData* value : captures) body.level = std::max(body.level, value->level + level_step);
}

/// Puts a draft into its graph, with a copy of `payload`.
inline NodeData& insert_node(NodeData& node, const void* payload, Type type) {
  GraphData& graph = *node.graph;
  if (node.op->size != 0) {
    void* place = graph.store->arena.allocate(node.op->size);
    node.op->copy(place, payload);
    node.payload = place;
  }
  const NodeData* first = node.input_or_null(0);
  const bool is_shared = first != nullptr && &first->type.shape() == &type.shape();
  node.type = is_shared ? std::move(type) : graph.store->recent_types.share(std::move(type));
  node.id = graph.store->next_id++;
  node.origin = node.id + graph.store->first_origin;
  node.position = static_cast<std::uint32_t>(graph.nodes.size());
  graph.nodes.push_back(&node);
  for (Edge& edge : node.inputs()) {
    if (edge.value != nullptr) node.level = std::max(node.level, edge.value->level + level_step);
    link(edge, edge.value);
  }
  return node;
}

/// The type that a node's operands give it now.
inline Type infer_again(const NodeData& node) {
  if (node.kind == NodeKind::call) return node.op->infer(node.payload, Operands(node.inputs()));
  return node.kind == NodeKind::body ? node.edges[0].value->type : node.type;
}

/// An edge by position, which survives its user's edges being moved, and the value that it held.
struct EdgeChange {
  NodeData* user;
  std::size_t index;
  NodeData* old_value;
};

/// Whether an Overhang of `replacement` has reached a use, so that the replacement depends on it.
inline bool leads_to(const Edge& use, const NodeData& replacement) {
  return use.user->marked || holder_in(*replacement.graph, *use.user).marked;
}

[[gnu::noinline]] inline void check_redirect(NodeData& old, NodeData& replacement) {
  if (is_return(old)) fail_at(old, {"a Return cannot be replaced: set its operands instead"});
  for_each_use(old, [&](const Edge& use) {
    if (!leads_to(use, replacement)) return check_operand(replacement, *use.user->graph);
    if (replacement.use_count != 0)
      fail_at(old, {"replacing it with ", Access::handle(&replacement),
                    ", which depends on it, would make a cycle"});
  });
}

/// The level that `replacement` must be below to take all of `old`'s uses.
inline std::int64_t ceiling_for(const NodeData& old, const NodeData& replacement) {
  std::int64_t lowest = INT64_MAX;
  for_each_use(old, [&](const Edge& use) {
    lowest = std::min({lowest, use.user->level, holder_in(*replacement.graph, *use.user).level});
  });
  return lowest;
}

/// `redirect` where the replacement is not known to come before every user.
template <class Moved>
[[gnu::noinline]] void redirect_with_search(NodeData& old, NodeData& replacement, Moved& moved) {
  const std::int64_t ceiling = ceiling_for(old, replacement);
  if (replacement.level < ceiling) {
    check_redirect(old, replacement);
    return move_all_uses(old, replacement, moved);
  }
  const Overhang overhang(replacement, ceiling);
  check_redirect(old, replacement);
  overhang.lower();
  for_each_use(old, [&](Edge& use) {
    if (leads_to(use, replacement)) return;
    unlink(use);
    link(use, &replacement);
    moved(use);
  });
}

/// Points the uses of `old` at `replacement`, and tells `moved(Edge&)` of each. If nothing uses `replacement`
/// yet, the uses that it depends on stay, so that `old` can give way to `f(old)`.
template <class Moved>
void redirect(NodeData& old, NodeData& replacement, Moved&& moved) {
  if (&old == &replacement) return;
  const bool is_plain = replacement.graph == old.graph && !is_return(old) && !is_return(replacement);
  if (!is_plain || replacement.level >= old.level) return redirect_with_search(old, replacement, moved);
  move_all_uses(old, replacement, moved);
}

}  // namespace graft::detail::ir
