#pragma once

// One decision tree, and how it answers a query.

#include <algorithm>
#include <cstdint>
#include <graft/mlgo/vocabulary.hpp>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

namespace graft::mlgo {

/// A query: A is m by k, B is k by n, and there are `batch` such products.
struct Sizes {
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t k = 0;
  std::uint32_t batch = 1;
};

/// The value of a leaf. A `gemm_type` leaf sets only the family; the others also set the parameters that
/// their family has. `gemm::opencl::Config` describes those.
struct Answer {
  TreeType type = TreeType::gemm_type;
  Family family = Family::native;
  /// The rows and columns of a tile of C, and the depth of one step.
  std::uint32_t m0 = 0, n0 = 0, k0 = 0;
  /// How many blocks of A, and of B, share a packed row. Or the tiles down and across a work-group.
  std::uint32_t v0 = 0, h0 = 0;
  bool interleave_lhs = false;
  bool interleave_rhs = false;
  bool transpose_rhs = false;
  bool export_cl_image = false;

  constexpr bool operator==(const Answer&) const = default;
};

/// A branch's test: `feature comparison threshold`.
struct Condition {
  Feature feature = Feature::m;
  Comparison comparison = Comparison::less;
  float threshold = 0;

  /// Every step rounds to binary32, as in Arm Compute Library. A feature of 0/0 fails every comparison.
  constexpr bool holds(const Sizes& sizes) const;
  constexpr bool operator==(const Condition&) const = default;
};

/// A leaf, with an answer, or a branch, with a condition and two children.
struct Node {
  /// The node's number in the file.
  std::uint32_t id = 0;
  bool is_leaf = true;
  Answer answer{};
  Condition condition{};
  /// Indices into the tree's nodes.
  std::uint32_t if_true = 0, if_false = 0;

  constexpr bool operator==(const Node&) const = default;
};

/// A query that would pass through more branches than this has no answer, as in Arm Compute Library.
inline constexpr int max_query_depth = 1001;

/// A row of the table, with its nodes. It is a view, valid while its table lives.
struct Tree {
  std::uint32_t id = 0;
  std::string_view device{};
  /// As the file gives it. Queries ignore it.
  std::uint32_t cores = 0;
  DataType data_type = DataType::f32;
  Priority priority = Priority::best_performance;
  Behavior behavior = Behavior::static_shapes;
  TreeType type = TreeType::gemm_type;
  /// In breadth-first order, so the root is first.
  std::span<const Node> nodes{};

  /// The leaf that `sizes` lead to, unless it lies too deep.
  constexpr std::optional<Answer> query(const Sizes& sizes) const {
    std::uint32_t index = 0;
    for (int depth = 0; depth <= max_query_depth && index < nodes.size(); ++depth) {
      const Node& node = nodes[index];
      if (node.is_leaf) return node.answer;
      index = node.condition.holds(sizes) ? node.if_true : node.if_false;
    }
    return std::nullopt;
  }

  constexpr bool operator==(const Tree& other) const {
    return id == other.id && device == other.device && cores == other.cores && data_type == other.data_type &&
           priority == other.priority && behavior == other.behavior && type == other.type &&
           std::equal(nodes.begin(), nodes.end(), other.nodes.begin(), other.nodes.end());
  }
};

namespace detail {

inline constexpr float infinity = std::numeric_limits<float>::infinity();

// A constant expression may neither divide by zero nor make a NaN, so an empty optional stands for NaN.
constexpr std::optional<float> ratio(float dividend, std::optional<float> divisor) {
  if (!divisor || (dividend == 0 && *divisor == 0)) return std::nullopt;
  if (*divisor == 0) return infinity;
  return *divisor == infinity ? 0 : dividend / *divisor;
}

constexpr std::optional<float> value_of(Feature feature, const Sizes& sizes) {
  const auto m = static_cast<float>(sizes.m);
  const auto n = static_cast<float>(sizes.n);
  const auto k = static_cast<float>(sizes.k);
  const auto b = static_cast<float>(sizes.batch);
  switch (feature) {
    case Feature::m: return m;
    case Feature::n: return n;
    case Feature::k: return k;
    case Feature::b: return b;
    case Feature::r_mn: return ratio(m, n);
    case Feature::r_mk: return ratio(m, k);
    case Feature::r_nk: return ratio(n, k);
    case Feature::r_mnk: return ratio(m, ratio(n, k));
    case Feature::workload: return m * n * b / 20;
  }
  return std::nullopt;
}

constexpr bool is_close(float value, float threshold) {
  constexpr float tolerance = 0.0001F;
  return value != infinity && value - threshold < tolerance && threshold - value < tolerance;
}

}  // namespace detail

constexpr bool Condition::holds(const Sizes& sizes) const {
  const std::optional<float> value = detail::value_of(feature, sizes);
  if (!value) return false;
  switch (comparison) {
    case Comparison::less: return *value < threshold;
    case Comparison::less_equal: return *value <= threshold;
    case Comparison::equal: return detail::is_close(*value, threshold);
    case Comparison::greater_equal: return *value >= threshold;
    case Comparison::greater: return *value > threshold;
  }
  return false;
}

}  // namespace graft::mlgo
