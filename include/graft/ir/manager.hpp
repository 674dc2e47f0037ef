#pragma once

#include <graft/ir/transaction.hpp>
#include <vector>

namespace graft {

/// The one place where a model's edges change. An edit costs time in proportion to the edges it changes, plus
/// any types downstream that change with them. A node that loses its last use is dropped, and handles to it
/// go stale. A stale handle, a cycle, a bad index, an edge into the wrong graph, or operands that no longer
/// fit throw an Error and change nothing.
///
/// Inferring a call's type again reads all of its operands, so append many operands to one call in a single
/// transaction. Inside a body, operands that no longer fit give an unknown type instead of an Error, because
/// a branch need fit only when it is taken. Nothing recurses over a graph's depth, and the search for a cycle
/// visits only those ancestors of the new operand that lie deeper in the graph than its user.
class FuncGraphManager {
 public:
  /// The manager of the model that `graph` belongs to. Uses are always kept up to date, so this is free.
  static FuncGraphManager manage(FuncGraph graph) {
    return FuncGraphManager(*detail::ir::Access::live(graph).store);
  }

  /// Starts a group of edits that take effect together, for changes whose types fit only once all are made.
  [[nodiscard]] Transaction transact() const { return Transaction(*store_); }

  /// Points every use of `old`, in any graph, at `replacement`. If nothing uses `replacement` yet, the uses
  /// that it depends on stay: `replace(x, f(x))` puts f after x. Unlike a Rewriter, this copies no names.
  void replace(Node old, Node replacement) const { edit(&Transaction::replace, old, replacement); }

  /// Changes one operand, counted from 0. An empty `value` omits it.
  void set_edge(Node user, std::size_t index, Node value) const {
    edit(&Transaction::set_edge, user, index, value);
  }

  /// Appends an operand. On a graph's Return, that adds an output.
  void add_edge(Node user, Node value) const { edit(&Transaction::add_edge, user, value); }

  /// Changes an input's type, and with it the types downstream.
  void set_type(Parameter parameter, const Type& type) const {
    edit(&Transaction::set_type, parameter, type);
  }

  /// The node's uses, as a copy, so it is safe to edit while going through them.
  std::vector<Use> users(Node node) const { return node.users(); }

  /// Drops the nodes that no output depends on, such as those built and never used. Parameters stay.
  /// Returns how many nodes went.
  std::size_t drop_dead_nodes() const {
    detail::ir::check_editable(*store_);
    const std::size_t before = node_count();
    for (const auto& graph : store_->graphs) {
      if (graph->return_node == nullptr) continue;
      for (detail::ir::NodeData* node : detail::ir::without_nulls(graph->nodes))
        detail::ir::drop_if_dead(*node);
    }
    return before - node_count();
  }

  /// The number of nodes in all the model's graphs.
  std::size_t node_count() const {
    std::size_t count = 0;
    for (const auto& graph : store_->graphs) count += graph->nodes.size() - graph->dropped_count;
    return count;
  }

 private:
  explicit FuncGraphManager(detail::ir::Store& store) : store_(&store) {}

  template <class Edit, class... Arguments>
  void edit(Edit kind, const Arguments&... arguments) const {
    Transaction transaction = transact();
    (transaction.*kind)(arguments...);
    transaction.commit();
  }

  detail::ir::Store* store_;
};

}  // namespace graft
