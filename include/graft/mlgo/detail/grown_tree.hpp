#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/mlgo/detail/splits.hpp>
#include <graft/mlgo/tree.hpp>
#include <vector>

namespace graft::mlgo::detail {

/// A tree grown until nothing worth a leaf is left to gain, from which smaller ones are cut.
class GrownTree {
 public:
  /// A leaf must save a loss of `leaf_price` to be kept. There must be an example.
  GrownTree(const std::vector<Example>& examples, double leaf_price) : leaf_price_(leaf_price) {
    Examples all;
    all.reserve(examples.size());
    for (const Example& example : examples) all.push_back(&example);
    grow(all, 0);
  }

  /// The best subtree of at most `max_leaves`, with `choices` in its leaves.
  std::vector<Node> cut(std::size_t max_leaves, const std::vector<Answer>& choices) {
    constexpr double price_step = 1.1;
    double price = leaf_price_;
    while (prune(0, price).leaves > max_leaves) price *= price_step;
    return breadth_first(choices);
  }

 private:
  static constexpr int max_depth = 24;

  struct Draft {
    std::size_t choice = 0;
    /// If it were a leaf.
    double loss = 0;
    Condition condition{};
    /// Zero if it has no children.
    std::size_t if_true = 0, if_false = 0;
    bool is_leaf = true;
  };

  struct Subtree {
    double loss = 0;
    std::size_t leaves = 1;
  };

  std::size_t grow(const Examples& examples, int depth) {
    const Totals totals(examples);
    const std::size_t index = drafts_.size();
    drafts_.push_back({totals.best_choice(), totals.loss()});
    if (totals.loss() <= leaf_price_ || depth == max_depth) return index;
    const std::optional<Condition> split = best_split(examples);
    if (!split) return index;

    Examples holding, failing;
    for (const Example* example : examples)
      (split->holds(example->sizes) ? holding : failing).push_back(example);
    const std::size_t if_true = grow(holding, depth + 1);
    const std::size_t if_false = grow(failing, depth + 1);
    drafts_[index] = {totals.best_choice(), totals.loss(), *split, if_true, if_false};
    return index;
  }

  Subtree prune(std::size_t index, double price) {
    Draft& draft = drafts_[index];
    if (draft.if_true == 0) return {draft.loss};
    const Subtree holding = prune(draft.if_true, price), failing = prune(draft.if_false, price);
    const Subtree both{holding.loss + failing.loss, holding.leaves + failing.leaves};
    draft.is_leaf = draft.loss - both.loss <= price * static_cast<double>(both.leaves - 1);
    return draft.is_leaf ? Subtree{draft.loss} : both;
  }

  std::vector<Node> breadth_first(const std::vector<Answer>& choices) const {
    std::vector<Node> nodes;
    std::vector<std::size_t> order{0};
    for (std::uint32_t id = 0; id < order.size(); ++id) {
      const Draft& draft = drafts_[order[id]];
      if (draft.is_leaf) {
        nodes.push_back({.id = id, .answer = choices[draft.choice]});
        continue;
      }
      const auto next = static_cast<std::uint32_t>(order.size());
      nodes.push_back({id, false, {}, draft.condition, next, next + 1});
      order.push_back(draft.if_true);
      order.push_back(draft.if_false);
    }
    return nodes;
  }

  double leaf_price_;
  std::vector<Draft> drafts_;
};

}  // namespace graft::mlgo::detail
