#pragma once

#include <array>
#include <graft/ir/input_names.hpp>
#include <graft/ir/model.hpp>
#include <graft/testing/comparison.hpp>
#include <graft/toolkit/extension.hpp>

namespace graft {

/// How `compare` makes inputs and judges outputs. It gains only trailing fields with defaults.
struct ComparisonOptions {
  /// In the order of the first model's inputs. One that is empty or left off gets seeded data.
  std::vector<Tensor> inputs = {};
  /// For such inputs.
  std::vector<InputShape> input_shapes = {};
  /// As in `testing::CompareOptions`.
  std::optional<double> tolerance = {};
  std::function<void(std::size_t run, double share)> progress = {};
};

/// What comparing two models found. It gains only trailing fields with defaults.
struct ModelComparison {
  testing::Verdict verdict = testing::Verdict::same;
  /// The largest difference over the values that were compared, as a share of each one's largest element.
  double largest_difference = 0;
  /// One line, which names the outputs that differ or went unchecked.
  std::string message = {};
  /// False if no output at all could be compared.
  bool compared_any = false;
  /// The first model's inputs at each size that was compared. A difference showed at the last.
  std::vector<std::vector<InputShape>> sizes = {};
  /// The node of each model at which they first part. Empty if no run told.
  std::array<std::string, 2> parting = {};

  /// Whether something was compared and nothing differed, which is when `graft compare` succeeds.
  bool agree() const { return compared_any && verdict != testing::Verdict::different; }
};

/// Whether two models of any formats give the same results, with no pass applied, for each signature in turn.
template <class = void>
[[nodiscard]] ModelComparison compare(const Model& first, const Model& second,
                                      const ComparisonOptions& options = {}, Extension extension = {});

/// "x=1,3,8,8 mask=1,8"
inline std::string to_string(const std::vector<InputShape>& shapes) {
  std::vector<std::string> parts;
  parts.reserve(shapes.size());
  for (const auto& [name, shape] : shapes)
    parts.push_back(detail::cat(name, "=", detail::join(shape.dims(), ",")));
  return detail::join(parts, " ");
}

}  // namespace graft
