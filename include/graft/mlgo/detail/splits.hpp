#pragma once

// The search for the condition that best divides a node's examples.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <graft/mlgo/tree.hpp>
#include <optional>
#include <vector>

namespace graft::mlgo::detail {

/// What a leaf loses on one shape by each choice that it could make. The best choice loses nothing.
struct Example {
  Sizes sizes;
  std::vector<double> losses;
};

using Examples = std::vector<const Example*>;

/// The summed losses of some examples, by choice.
class Totals {
 public:
  explicit Totals(std::size_t choices) : losses_(choices) {}
  explicit Totals(const Examples& examples) : Totals(examples.front()->losses.size()) {
    for (const Example* example : examples) add(*example, 1);
  }

  void add(const Example& example, double times) {
    for (std::size_t i = 0; i < losses_.size(); ++i) losses_[i] += times * example.losses[i];
    count_ += times;
  }

  std::size_t best_choice() const {
    return static_cast<std::size_t>(std::min_element(losses_.begin(), losses_.end()) - losses_.begin());
  }

  /// Of one leaf for them all.
  double loss() const { return losses_[best_choice()]; }

  /// A smooth minimum in place of `loss`. It also falls when a cut parts unlike examples but changes neither
  /// side's choice yet, as the first cut round an island does.
  double soft_loss(double softness) const {
    const double least = loss(), scale = softness * count_;
    double sum = 0;
    for (const double one : losses_) sum += std::exp((least - one) / scale);
    return least - scale * std::log(sum);
  }

 private:
  std::vector<double> losses_;
  double count_ = 0;
};

/// A round number from `low` up to but short of `high`, near their geometric mean.
inline float threshold_between(float low, float high) {
  if (low == 0 || high == infinity) return low;
  const double middle = std::sqrt(static_cast<double>(low) * high);
  constexpr int most_digits = 8;
  for (int digits = 2; digits <= most_digits; ++digits) {
    const double scale = std::pow(10, digits - 1 - std::floor(std::log10(middle)));
    const auto rounded = static_cast<float>(std::round(middle * scale) / scale);
    if (low <= rounded && rounded < high) return rounded;
  }
  return low;
}

/// The `feature <= threshold` whose two sides have the least soft loss. None if no feature varies.
inline std::optional<Condition> best_split(Examples examples) {
  // Rounding must not decide between equal splits: the plainer feature, which is tried first, wins.
  constexpr double tie = 1e-9;
  const Totals all(examples);
  // Wide enough to see past the losses at stake here, and never narrower than timing noise.
  const double softness = 0.04 + 2 * all.loss() / static_cast<double>(examples.size());
  std::optional<Condition> best;
  double best_total = 0;
  for (std::size_t index = 0; index < spellings<Feature>.size(); ++index) {
    const auto feature = static_cast<Feature>(index);
    // Like infinity, 0/0 is at or under no threshold.
    const auto value = [&](const Example* one) { return value_of(feature, one->sizes).value_or(infinity); };
    std::sort(examples.begin(), examples.end(),
              [&](auto a, auto b) { return value(a) != value(b) ? value(a) < value(b) : a < b; });
    Totals under(examples.front()->losses.size());
    Totals over = all;
    for (std::size_t i = 1; i < examples.size(); ++i) {
      under.add(*examples[i - 1], 1);
      over.add(*examples[i - 1], -1);
      const float low = value(examples[i - 1]), high = value(examples[i]);
      if (low == high) continue;
      if (const double total = under.soft_loss(softness) + over.soft_loss(softness);
          !best || total < best_total - tie) {
        best = {feature, Comparison::less_equal, threshold_between(low, high)};
        best_total = total;
      }
    }
  }
  return best;
}

}  // namespace graft::mlgo::detail
