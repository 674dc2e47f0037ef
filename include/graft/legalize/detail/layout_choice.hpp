#pragma once

// Which calls of a graph should run with their axes in another order. Each stays or turns, and a value costs
// one Transpose for each order that is wanted of it and that its call does not give. That is a minimum cut,
// with the calls that turn on the source's side.

#include <graft/legalize/detail/lifted_target.hpp>
#include <graft/legalize/detail/min_cut.hpp>
#include <graft/ops/detail/cost.hpp>
#include <graft/passes/detail/transposing.hpp>
#include <map>
#include <unordered_map>

namespace graft::legal::detail {

class LayoutChoice {
 public:
  /// Only calls for which `may_turn(Node)` holds are considered.
  LayoutChoice(FuncGraph graph, Extents order, const auto& may_turn)
      : nodes_(graph.nodes()), order_(std::move(order)) {
    for (const Node node : nodes_) {
      auto moved =
          node.use_count() != 0 && !node.is_interpreted() ? MovedCall::of(node, order_) : std::nullopt;
      if (moved && may_turn(node)) choices_.emplace(node, Choice{*std::move(moved), cut_.add_vertex()});
    }
    for (const Node node : nodes_) {
      if (!node.is<Constant>() && !node.type().is_tuple() && !is_one_element(node) && !only_reorders(node))
        charge_for(node);
    }
  }

  /// In the order of the graph. With `breaks_even`, calls also turn where that neither gains nor loses.
  std::vector<Node> calls_to_turn(bool breaks_even) {
    const std::vector<bool> turns = cut_.solve(breaks_even);
    std::vector<Node> calls = nodes_;
    std::erase_if(calls, [&](Node node) { return !turns[vertex_of(node)]; });
    return calls;
  }

 private:
  struct Choice {
    MovedCall moved;
    std::size_t vertex;
  };

  /// The users that want a value in one order: if they stay, and if they turn.
  struct Demand {
    std::vector<std::size_t> staying, turning;
  };

  /// A call without a choice stays.
  std::size_t vertex_of(Node call) const {
    const auto found = choices_.find(call);
    return found != choices_.end() ? found->second.vertex : MinCut::sink;
  }

  bool only_reorders(Node node) const {
    return order_of(node).size() == order_.size() && node.graph() == nodes_[0].graph() &&
           node.input(0).graph() == node.graph();
  }

  void add_demands(Node value, const Extents& order, std::map<Extents, Demand>& demands) const {
    for (const auto& [user, operand] : value.users()) {
      if (only_reorders(user)) {
        add_demands(user, one_order(order, order_of(user)), demands);
        continue;
      }
      const auto choice = choices_.find(user);
      const bool can_turn = choice != choices_.end() && choice->second.moved.turns(operand);
      demands[order].staying.push_back(can_turn ? choice->second.vertex : MinCut::sink);
      if (can_turn) demands[one_order(order, order_)].turning.push_back(choice->second.vertex);
    }
  }

  /// A Transpose that moves no element is next to free. Of the others, a smaller one is a little cheaper.
  std::int64_t price(const Shape& shape, const Extents& order) const {
    if (shape.has_rank(order.size()) && is_reshape(shape, order)) return 1;
    return (std::int64_t{1} << 40) + static_cast<std::int64_t>(std::min(bulk_of(shape), 0x1p28));
  }

  static bool is_reshape(const Shape& shape, Extents order) {
    std::erase_if(order, [&](std::int64_t axis) { return shape[axis].is(1); });
    return std::is_sorted(order.begin(), order.end());
  }

  void charge_if_one_stays(std::size_t turning, const std::vector<std::size_t>& users, std::int64_t cost) {
    const std::size_t all_turn = cut_.add_vertex();
    cut_.charge(turning, all_turn, cost);
    for (const std::size_t user : users) cut_.charge(all_turn, user, MinCut::never);
  }

  void charge_if_one_turns(const std::vector<std::size_t>& users, std::size_t staying, std::int64_t cost) {
    const std::size_t one_turns = cut_.add_vertex();
    for (const std::size_t user : users) cut_.charge(user, one_turns, MinCut::never);
    cut_.charge(one_turns, staying, cost);
  }

  /// Where a cost needs two calls to make the same choice, which no cut can say, it is charged for the one.
  void charge_for(Node value) {
    const Extents plain = first_axes(order_.size());
    std::map<Extents, Demand> demands;
    add_demands(value, plain, demands);
    const Node call = value.is<op::TupleGetItem>() ? value.input(0) : value;
    const std::size_t giver = value.shape().has_rank(order_.size()) ? vertex_of(call) : MinCut::sink;
    for (const auto& [order, users] : demands) {
      const std::int64_t cost = price(value.shape(), order == plain ? order_ : order);
      if (order == plain) {
        charge_if_one_stays(giver, users.turning.empty() ? users.staying : std::vector{MinCut::sink}, cost);
      } else if (order == order_) {
        charge_if_one_turns(users.staying.empty() ? users.turning : std::vector{MinCut::source}, giver, cost);
      } else {
        charge_if_one_stays(MinCut::source, users.staying, cost);
        charge_if_one_turns(users.turning, MinCut::sink, cost);
      }
    }
  }

  std::vector<Node> nodes_;
  Extents order_;
  MinCut cut_;
  std::unordered_map<Node, Choice> choices_;
};

}  // namespace graft::legal::detail
