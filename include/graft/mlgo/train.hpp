#pragma once

#include <cmath>
#include <graft/mlgo/detail/trainer.hpp>
#include <graft/mlgo/measurements.hpp>
#include <graft/mlgo/read.hpp>
#include <graft/mlgo/write.hpp>
#include <span>
#include <string>
#include <vector>

namespace graft::mlgo {

/// How trees are trained. It gains only trailing fields with defaults.
struct TrainOptions {
  /// For each tree. With the default, each takes at most 2.3 KB of text.
  std::size_t max_leaves = 16;
  /// The share by which a cost may be off by chance. A branch must save more than that explains.
  double noise = 0.01;
};

/// A table with a family tree and config trees for each of `all`. The trees minimise the mean `regret`, so a
/// near tie counts for little. The same costs always give the same table, and its text passes strict mode
/// if its data types and families do.
inline Table train(IpType ip_type, std::span<const Measurements> all, const TrainOptions& options = {}) {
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
    const detail::Trainer& trainer = trainers.emplace_back(measurements, options.max_leaves, options.noise);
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
  return parse(to_string(TableView({.ip_type = ip_type}, trees)));
}

/// The same, for one device and data type.
inline Table train(IpType ip_type, const Measurements& measurements, const TrainOptions& options = {}) {
  return train(ip_type, std::span(&measurements, 1), options);
}

}  // namespace graft::mlgo
