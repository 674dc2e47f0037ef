#pragma once

#include <graft/ir/basic_ops.hpp>
#include <graft/ir/detail/order.hpp>
#include <graft/ir/node.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graft {

/// A handle to a function: parameters, and nodes that lead to one Return. A body nested in another graph may
/// use that graph's values as free variables. Add to it with a Builder, and edit it with a FuncGraphManager.
class FuncGraph {
 public:
  friend bool operator==(const FuncGraph&, const FuncGraph&) = default;

  const std::string& name() const { return live().name; }
  void set_name(std::string name) const { live().name = std::move(name); }

  /// The graph that this one is nested in.
  std::optional<FuncGraph> parent() const {
    return live().parent != nullptr ? std::optional(FuncGraph(*data_->parent)) : std::nullopt;
  }

  /// The graph's inputs, in order.
  std::vector<Parameter> parameters() const { return handles<Parameter>(live().parameters); }

  /// The `op::Return`, whose operands are the outputs. Empty until the outputs have been set.
  Node return_node() const { return detail::ir::Access::handle(live().return_node); }
  /// The nodes that compute the graph's outputs, in order.
  Operands outputs() const { return return_node() ? return_node().inputs() : Operands(); }
  /// A name for each output. The names belong to the graph, so they stay when an output's node is replaced.
  const std::vector<std::string>& output_names() const { return live().output_names; }

  /// Every node of this graph, used or not, with operands before their users. Bodies' nodes are not included.
  std::vector<Node> nodes() const { return handles<Node>(detail::ir::sorted_nodes(live())); }
  /// The size of `nodes()`, without making the list.
  std::size_t node_count() const { return live().nodes.size() - data_->dropped_count; }

  /// The values of enclosing graphs that are used here or in a body within, each once.
  std::vector<Node> free_variables() const {
    std::vector<detail::ir::NodeData*> uses;
    detail::ir::append_captures(live(), live(), uses);
    std::sort(uses.begin(), uses.end(), [](const auto* a, const auto* b) { return a->id < b->id; });
    uses.erase(std::unique(uses.begin(), uses.end()), uses.end());
    return handles<Node>(uses);
  }

  /// Values attached to the graph, such as what a reader needs to write it again. They follow it through
  /// `clone`.
  UserData& user_data() const { return live().user_data; }

 private:
  friend detail::ir::Access;

  explicit FuncGraph(detail::ir::GraphData& data) : data_(&data) {}

  detail::ir::GraphData& live() const {
    if (data_->dropped) fail_stale();
    return *data_;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void fail_stale() const {
    detail::fail("stale handle: graph ", detail::quote(data_->name), " has been dropped");
  }

  template <class Handle>
  static std::vector<Handle> handles(const std::vector<detail::ir::NodeData*>& nodes) {
    std::vector<Handle> result(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) result[i] = detail::ir::Access::handle<Handle>(nodes[i]);
    return result;
  }

  detail::ir::GraphData* data_;
};

inline FuncGraph detail::ir::Access::handle(GraphData& data) { return FuncGraph(data); }
inline detail::ir::GraphData& detail::ir::Access::live(FuncGraph graph) { return graph.live(); }
inline FuncGraph Node::graph() const { return detail::ir::Access::handle(*live().graph); }
inline FuncGraph Body::operator*() const {
  return detail::ir::Access::handle(detail::ir::graph_named_by(live()));
}

/// Calls `visit(Node)` for each node of a graph and of the bodies within it, a body's nodes before its user.
/// `visit` may edit: nodes dropped meanwhile are skipped, and new ones are not visited.
template <class Visit>
void for_each_node(FuncGraph graph, Visit&& visit) {
  for (const Node node : graph.nodes()) {
    if (node.is_alive() && node.is<Body>()) for_each_node(*node.as<Body>(), visit);
    if (node.is_alive()) visit(node);
  }
}

}  // namespace graft
