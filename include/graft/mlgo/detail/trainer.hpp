#pragma once

#include <array>
#include <cmath>
#include <graft/mlgo/detail/grown_tree.hpp>
#include <graft/mlgo/measurements.hpp>
#include <graft/mlgo/token_stream.hpp>
#include <string>
#include <vector>

namespace graft::mlgo::detail {

/// The trees of one device and data type. The config trees come first, so that the family tree weighs
/// each family by what its own tree would pick, and not by its best variant.
class Trainer {
 public:
  Trainer(const Measurements& measurements, std::size_t max_leaves, double noise)
      : measurements_(measurements), max_leaves_(max_leaves), noise_(noise) {
    for (const Family family : families) nodes_[index_of(config_tree_type(family))] = config_tree(family);
    nodes_[index_of(TreeType::gemm_type)] = family_tree();
  }

  /// Empty for a family that ran nowhere.
  const std::vector<Node>& nodes(TreeType type) const { return nodes_[index_of(type)]; }

 private:
  static std::size_t index_of(TreeType type) { return static_cast<std::size_t>(type); }

  /// Adds nothing if no choice can run.
  static void add_example(std::vector<Example>& examples, const Sample& sample, std::vector<double> costs) {
    // A pick that cannot run falls back to the built-in one, which is bad but not infinitely so.
    constexpr double largest_loss = 10;
    // The choice within a family matters less where the family is far from the best.
    constexpr double least_weight = 0.25;
    const double best = least(costs);
    if (best == cannot_run) return;
    const double weight = std::max(std::pow(least(sample.costs) / best, 4), least_weight);
    for (double& cost : costs) cost = weight * std::min(cost / best - 1, largest_loss);
    examples.push_back({sample.sizes, std::move(costs)});
  }

  std::vector<Node> fit(const std::vector<Example>& examples, const std::vector<Answer>& choices) const {
    if (examples.empty()) return {};
    constexpr double least_price = 1e-6;
    const double price = noise_ * std::sqrt(static_cast<double>(examples.size()));
    return GrownTree(examples, std::max(price, least_price)).cut(max_leaves_, choices);
  }

  std::vector<Node> config_tree(Family family) const {
    std::vector<Answer> choices;
    for (const Answer& variant : measurements_.variants) {
      if (variant.family == family) choices.push_back(variant);
    }
    std::vector<Example> examples;
    for (const Sample& sample : measurements_.samples) {
      std::vector<double> costs;
      for (std::size_t i = 0; i < sample.costs.size(); ++i) {
        if (measurements_.variants[i].family == family) costs.push_back(sample.costs[i]);
      }
      add_example(examples, sample, std::move(costs));
    }
    return fit(examples, choices);
  }

  std::vector<Node> family_tree() const {
    std::vector<Answer> choices;
    for (const Family family : families) {
      if (!nodes(config_tree_type(family)).empty()) choices.push_back({.family = family});
    }
    std::vector<Example> examples;
    for (const Sample& sample : measurements_.samples) {
      std::vector<double> costs;
      for (const Answer& choice : choices) {
        const Tree configs{.nodes = nodes(config_tree_type(family_as_run(choice.family, sample.packed)))};
        costs.push_back(cost_of(configs.query(sample.sizes), measurements_, sample));
      }
      add_example(examples, sample, std::move(costs));
    }
    return fit(examples, choices);
  }

  const Measurements& measurements_;
  std::size_t max_leaves_;
  double noise_;
  std::array<std::vector<Node>, spellings<TreeType>.size()> nodes_;
};

inline void check_device_name(const std::string& device) {
  const Token token = TokenStream(device).take();
  if (token.kind != TokenKind::word || token.text != device)
    graft::detail::fail("a table cannot spell the device name ", graft::detail::quote(device));
}

}  // namespace graft::mlgo::detail
