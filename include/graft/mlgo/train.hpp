#pragma once

#include <array>
#include <cmath>
#include <graft/mlgo/detail/grown_tree.hpp>
#include <graft/mlgo/measurements.hpp>
#include <graft/mlgo/read.hpp>
#include <graft/mlgo/write.hpp>
#include <span>
#include <string>
#include <vector>

namespace graft::mlgo {

/// How trees are trained. It gains only trailing fields with defaults.
struct TrainingOptions {
  /// For each tree. With the default, a data type's four trees take at most 9 KB of text.
  std::size_t max_leaves = 16;
  /// The share by which a cost may be off by chance. A branch must save more than that explains.
  double noise = 0.01;
};

namespace detail {

inline constexpr std::array families{Family::native, Family::reshaped_only_rhs, Family::reshaped};

/// The four trees of one device and data type. The config trees come first, so that the family tree weighs
/// each family by what its own tree would pick, and not by its best variant.
class Trainer {
 public:
  Trainer(const Measurements& measurements, const TrainingOptions& options)
      : measurements_(measurements), options_(options) {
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
    const double price = options_.noise * std::sqrt(static_cast<double>(examples.size()));
    return GrownTree(examples, std::max(price, least_price)).cut(options_.max_leaves, choices);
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
  const TrainingOptions& options_;
  std::array<std::vector<Node>, spellings<TreeType>.size()> nodes_;
};

inline void check_device_name(const std::string& device) {
  const Token token = TokenStream(device).take();
  if (token.kind != TokenKind::word || token.text != device)
    graft::detail::fail("a table cannot spell the device name ", graft::detail::quote(device));
}

}  // namespace detail

/// A table with a family tree and config trees for each of `all`. The trees minimise the mean `regret`, so a
/// near tie counts for little. The same costs always give the same table, and its text passes strict mode.
inline Table train(IpType ip_type, std::span<const Measurements> all, const TrainingOptions& options = {}) {
  using graft::detail::fail;
  if (options.max_leaves == 0) fail("a tree needs at least one leaf");
  if (!std::isfinite(options.noise) || options.noise < 0) fail("the noise cannot be ", options.noise);
  std::vector<detail::Trainer> trainers;
  trainers.reserve(all.size());
  std::vector<Tree> trees;
  for (const Measurements& measurements : all) {
    detail::check_device_name(measurements.device);
    detail::check_measurements(measurements);
    const std::string key = graft::detail::cat(measurements.device, " ", measurements.data_type);
    if (TableView({}, trees).find(TreeType::gemm_type, measurements.device, measurements.data_type))
      fail("there are two sets of measurements for ", key);
    const detail::Trainer& trainer = trainers.emplace_back(measurements, options);
    if (trainer.nodes(TreeType::gemm_type).empty()) fail("no variant ran on any shape for ", key);
    for (std::size_t i = 0; i < detail::spellings<TreeType>.size(); ++i) {
      const auto type = static_cast<TreeType>(i);
      if (trainer.nodes(type).empty()) continue;
      trees.push_back({.id = static_cast<std::uint32_t>(trees.size()),
                       .device = measurements.device,
                       .cores = measurements.cores,
                       .data_type = measurements.data_type,
                       .type = type,
                       .nodes = trainer.nodes(type)});
    }
  }
  return parse(to_string(TableView({.ip_type = ip_type}, trees)), Mode::strict);
}

/// The same, for one device and data type.
inline Table train(IpType ip_type, const Measurements& measurements, const TrainingOptions& options = {}) {
  return train(ip_type, std::span(&measurements, 1), options);
}

}  // namespace graft::mlgo
