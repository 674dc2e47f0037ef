#pragma once

#include <graft/ir/detail/edits.hpp>
#include <graft/ir/model.hpp>
#include <unordered_map>

namespace graft {
namespace detail::ir {

class Verifier {
 public:
  void check_model(const Model& model) {
    check_graph(Access::live(model.graph()));
    for_each_node(model.graph(), [&](Node node) { check_uses(Access::live(node)); });
  }

 private:
  void check_graph(const GraphData& graph) {
    if (graph.return_node == nullptr) fail("graph ", quote(graph.name), " has no outputs");
    for (NodeData* node : sorted_nodes(graph)) {
      if (node->kind == NodeKind::body) check_graph(graph_named_by(*node));
      check_operands(*node);
      check_type(*node);
      recount_[node] = 0;
    }
  }

  void check_operands(NodeData& node) {
    if (node.kind == NodeKind::call && !node.op->arity.allows(node.edge_count))
      fail_arity(*node.op, node.edge_count);
    for (const Edge& edge : node.inputs()) {
      if (edge.value == nullptr) continue;
      const auto seen = recount_.find(edge.value);
      if (seen == recount_.end() || edge.value->level > node.level) {
        fail_at(node, {"it uses ", Access::handle(edge.value), ", which is not computed before it"});
      }
      if (node.kind == NodeKind::call) check_operand(*edge.value, *node.graph);
      ++seen->second;
    }
  }

  static void check_type(NodeData& node) {
    Type inferred;
    try {
      inferred = infer_again(node);
    } catch (const Error& error) {
      // Exporters write branches that fit only the shapes for which they are taken.
      if (node.graph->parent == nullptr) throw error.within(to_string(Access::handle(&node)));
    }
    if (!compatible(inferred, node.type))
      fail_at(node, {"its type is ", node.type, ", but its operands give ", inferred});
  }

  void check_uses(NodeData& node) {
    bool sound = recount_[&node] == node.use_count;
    for_each_use(node, [&](const Edge& use) {
      sound = sound && use.value == &node && !use.user->dropped && use.next->previous == &use;
    });
    if (!sound) fail_at(node, {"its list of users does not match the graph"});
  }

  std::unordered_map<const NodeData*, std::size_t> recount_;
};

}  // namespace detail::ir

/// Throws an Error that names the first node at fault, unless every graph has outputs, every operand is
/// visible and computed before its user, types agree with inference, and the lists of users match a recount.
inline void verify(const Model& model) { detail::ir::Verifier().check_model(model); }

/// The first call in a body whose operands provably do not fit, or no node. That is allowed, since a branch
/// may never be taken, but a runtime that can see it will refuse the model.
[[nodiscard]] inline Node find_misfit_in_bodies(const Model& model) {
  for (const auto& graph : detail::ir::Access::live(model.graph()).store->graphs) {
    if (graph->parent == nullptr) continue;
    for (detail::ir::NodeData* node : detail::ir::without_nulls(graph->nodes)) {
      try {
        detail::ir::infer_again(*node);
      } catch (const Error&) {
        return detail::ir::Access::handle(node);
      }
    }
  }
  return {};
}

}  // namespace graft
