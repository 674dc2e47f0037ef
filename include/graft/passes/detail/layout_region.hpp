#pragma once

#include <graft/ir/detail/uses.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/passes/detail/transposing.hpp>
#include <graft/rewrite/rewriter.hpp>
#include <unordered_map>
#include <vector>

namespace graft::passes::detail {

/// The calls connected to a Transpose's operand that could all run in the order that it asks for.
class LayoutRegion {
 public:
  explicit LayoutRegion(Call<op::Transpose> exit)
      : exit_(exit), order_(axis_order(exit)), graph_(exit.graph()) {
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
    std::unordered_map<Node, std::size_t> entries;  // with their uses in the region
    for (const Node call : calls_) {
      for (const Node input : call.inputs()) {
        if (needs_turning(input)) ++entries[input];
      }
      for (const Use& use : call.users()) {
        if (is_exit(use.user) && axis_order(use.user.as<op::Transpose>()) == order_) --total;
      }
      total += is_needed_as_it_is(call) ? 1 : 0;
    }
    for (const auto& [entry, uses] : entries) {
      // One that both leaves the region and feeds it cannot go.
      if (entry.is<op::Transpose>() && holds(entry.input(0))) return 0;
      total += entry_cost(entry, uses);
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

  bool holds(Node node) const { return std::find(calls_.begin(), calls_.end(), node) != calls_.end(); }

  void admit(Node node) {
    if (!node || calls_.size() == most_calls || node.graph() != graph_ || holds(node)) return;
    const bool is_wide = node.use_count() > most_calls || node.inputs().size() > most_calls;
    if (is_wide && !leads_to_exit(node)) return;
    if (is_one_element(node) || node.use_count() == 0) return;
    if (const auto moved = MovedCall::of(node, order_); moved && moved->is_plain()) calls_.push_back(node);
  }

  /// By way of oldest users. That holds for one Transpose at most, which alone pays for weighing a wide call.
  bool leads_to_exit(Node call) const {
    Node user = oldest_user(call);
    while (holds(user)) user = oldest_user(user);
    return user == exit_;
  }

  bool is_exit(Node user) const { return user.is<op::Transpose>() && user.graph() == graph_; }

  bool needs_turning(Node input) const {
    return !is_one_element(input) && !input.is<Constant>() && !holds(input);
  }

  bool is_needed_as_it_is(Node call) const {
    return any_user(call, [&](Node user) { return !is_exit(user) && !holds(user); });
  }

  int entry_cost(Node entry, std::size_t uses_in_region) const {
    const auto transpose = entry.as<op::Transpose>();
    if (!transpose) return 1;
    const bool goes = entry.use_count() == uses_in_region;
    return (axis_order(transpose) == undoing(order_) ? 0 : 1) - (goes ? 1 : 0);
  }

  Node turned(Node value, Builder& builder) {
    if (is_one_element(value)) return value;
    if (const auto known = turned_.find(value); known != turned_.end()) return known->second;
    Node made;
    if (holds(value)) {
      made = MovedCall::of(value, order_)->build(builder, [&](Node operand) {
        return turned(operand, builder);
      });
    } else {
      made = value.is<Constant>() ? constant_in_order(builder, *value.as<Constant>(), order_)
                                  : in_order(builder, value, order_);
    }
    return turned_[value] = made;
  }

  Node exit_;
  Extents order_;
  FuncGraph graph_;
  std::vector<Node> calls_;
  std::unordered_map<Node, Node> turned_;
};

}  // namespace graft::passes::detail
