#pragma once

// What trees are trained on, and how a table is scored against it.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <graft/core/error.hpp>
#include <graft/mlgo/table.hpp>
#include <limits>
#include <string>
#include <vector>

namespace graft::mlgo {

/// Which operand is packed ahead of time, as constant weights are. A tree cannot see this.
enum class PackedAhead : std::uint8_t { neither, a, b };

/// The family that runs when a table says `family`: `native` cannot read a packed B, and with a packed A
/// `reshaped-only-rhs` is `reshaped`.
constexpr Family family_as_run(Family family, PackedAhead packed) {
  if (packed == PackedAhead::b && family == Family::native) return Family::reshaped_only_rhs;
  if (packed == PackedAhead::a && family == Family::reshaped_only_rhs) return Family::reshaped;
  return family;
}

/// The cost of a variant that cannot run a shape.
inline constexpr double cannot_run = std::numeric_limits<double>::infinity();

/// What each variant costs on one shape. Costs are above zero, in any unit.
struct Sample {
  Sizes sizes{};
  /// One for each of `Measurements::variants`, in order. `cannot_run` marks a variant that does not apply.
  std::vector<double> costs{};
  PackedAhead packed = PackedAhead::neither;
};

/// The samples of one device and data type.
struct Measurements {
  /// The device's name in the table, such as "avx2" or "g78".
  std::string device{};
  DataType data_type = DataType::f32;
  /// Each is a leaf of its family's config tree.
  std::vector<Answer> variants{};
  std::vector<Sample> samples{};
  /// The number of cores to record in the table.
  std::uint32_t cores = 1;
};

/// How much more a table's picks cost than each shape's best variant: 0.05 is 5%.
struct Regret {
  double mean = 0;
  double worst = 0;
  /// How many shapes those cover.
  std::size_t shapes = 0;
  /// How many they leave out, since the table picks no variant that ran there.
  std::size_t unanswered = 0;
};

namespace detail {

inline constexpr std::array families{Family::native, Family::reshaped_only_rhs, Family::reshaped,
                                     Family::work_group};

inline double least(const std::vector<double>& costs) {
  return costs.empty() ? cannot_run : *std::min_element(costs.begin(), costs.end());
}

inline void check_measurements(const Measurements& measurements) {
  using graft::detail::fail;
  const std::size_t count = measurements.variants.size();
  for (std::size_t i = 0; i < count; ++i) {
    const Answer& variant = measurements.variants[i];
    if (variant.type != config_tree_type(variant.family))
      fail("variant ", i, " is ", variant.family, ", so its type must be ", config_tree_type(variant.family));
  }
  for (std::size_t i = 0; i < measurements.samples.size(); ++i) {
    const std::vector<double>& costs = measurements.samples[i].costs;
    if (costs.size() != count) fail("sample ", i, " has ", costs.size(), " costs for ", count, " variants");
    for (const double cost : costs) {
      if (std::isnan(cost) || cost <= 0)
        fail("sample ", i, " has a cost of ", cost, ", which is not above zero");
    }
  }
}

inline double cost_of(const std::optional<Answer>& pick, const Measurements& measurements,
                      const Sample& sample) {
  for (std::size_t i = 0; i < measurements.variants.size(); ++i) {
    if (measurements.variants[i] == pick) return sample.costs[i];
  }
  return cannot_run;
}

}  // namespace detail

/// Scores a table. To learn how well it generalises, pass shapes that it was not trained on.
inline Regret regret(const TableView& table, const Measurements& measurements) {
  detail::check_measurements(measurements);
  Regret result;
  for (const Sample& sample : measurements.samples) {
    const auto ask = [&](TreeType type) {
      return table.query(type, measurements.device, measurements.data_type, sample.sizes);
    };
    std::optional<Answer> pick = ask(TreeType::gemm_type);
    if (pick) pick = ask(config_tree_type(family_as_run(pick->family, sample.packed)));
    const double cost = detail::cost_of(pick, measurements, sample);
    if (cost == cannot_run) {
      ++result.unanswered;
      continue;
    }
    const double excess = cost / detail::least(sample.costs) - 1;
    result.mean += (excess - result.mean) / static_cast<double>(++result.shapes);
    result.worst = std::max(result.worst, excess);
  }
  return result;
}

}  // namespace graft::mlgo
