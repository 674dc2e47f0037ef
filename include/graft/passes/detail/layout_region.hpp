#pragma once

#include <graft/passes/detail/queries.hpp>
#include <graft/passes/detail/transposing.hpp>
#include <graft/rewrite/rewriter.hpp>

namespace graft::detail {

/// The calls connected to a Transpose's operand that could all run in the order that it asks for.
class LayoutRegion {
 public:
  explicit LayoutRegion(Call<op::Transpose> exit) : order_(axis_order(exit)), graph_(exit.graph()) {
    admit(exit.input(0));
    for (std::size_t next = 0; next < calls_.size();) {
      const Node call = calls_[next++];  // the list grows meanwhile
      for (const Node input : call.inputs()) admit(input);
      if (call.use_count() > most_calls) continue;
      for (const Use& use : call.users()) admit(use.user);
    }
  }

  /// How many more Transposes the graph would have.
  int cost() const {
    int total = 0;
    std::vector<Node> entries;
    for (const Node call : calls_) {
      for (const Node input : call.inputs()) {
        if (needs_turning(input) && !is_among(entries, input)) entries.push_back(input);
      }
      for (const Use& use : call.users()) {
        if (is_exit(use.user) && axis_order(use.user.as<op::Transpose>()) == order_) --total;
      }
      total += is_needed_as_it_is(call) ? 1 : 0;
    }
    for (const Node entry : entries) {
      // One that both leaves the region and feeds it cannot go.
      if (entry.is<op::Transpose>() && is_among(calls_, entry.input(0))) return 0;
      total += entry_cost(entry);
    }
    return total;
  }

  bool turn(Rewriter& rewriter) {
    const Extents back = undoing(order_);
    for (const Node call : calls_) {
      const Node value = turned(call, rewriter);
      for (const Use& use : call.users()) {
        if (!is_exit(use.user)) continue;
        rewriter.replace(
            use.user, in_order(rewriter, value, one_order(back, axis_order(use.user.as<op::Transpose>()))));
      }
      if (is_needed_as_it_is(call)) rewriter.replace(call, in_order(rewriter, value, back));
    }
    return true;
  }

 private:
  /// Keeps the work for each Transpose bounded.
  static constexpr std::size_t most_calls = 128;

  static bool is_among(const std::vector<Node>& nodes, Node node) {
    return std::find(nodes.begin(), nodes.end(), node) != nodes.end();
  }

  void admit(Node node) {
    if (!node || calls_.size() == most_calls || node.graph() != graph_ || is_among(calls_, node)) return;
    if (!is_one_element(node) && node.use_count() != 0 && ignores_order(node, order_.size()))
      calls_.push_back(node);
  }

  bool is_exit(Node user) const { return user.is<op::Transpose>() && user.graph() == graph_; }

  bool needs_turning(Node input) const {
    return !is_one_element(input) && !input.is<Constant>() && !is_among(calls_, input);
  }

  bool is_needed_as_it_is(Node call) const {
    return any_user(call, [&](Node user) { return !is_exit(user) && !is_among(calls_, user); });
  }

  int entry_cost(Node entry) const {
    const auto transpose = entry.as<op::Transpose>();
    if (!transpose) return 1;
    const bool goes = !any_user(entry, [&](Node user) { return !is_among(calls_, user); });
    return (axis_order(transpose) == undoing(order_) ? 0 : 1) - (goes ? 1 : 0);
  }

  Node turned(Node value, Builder& builder) {
    if (is_one_element(value)) return value;
    for (const auto& [old, made] : turned_) {
      if (old == value) return made;
    }
    Node made;
    if (is_among(calls_, value)) {
      std::vector<Node> operands = value.inputs().to_vector();
      for (Node& operand : operands) operand = turned(operand, builder);
      made = call_in_order(builder, value, order_, operands);
    } else {
      made = value.is<Constant>() ? constant_in_order(builder, *value.as<Constant>(), order_)
                                  : in_order(builder, value, order_);
    }
    return turned_.emplace_back(value, made).second;
  }

  Extents order_;
  FuncGraph graph_;
  std::vector<Node> calls_;
  std::vector<std::pair<Node, Node>> turned_;
};

}  // namespace graft::detail
