#pragma once

// Where two runs first part. Values are matched by what they hold, so the models need share no name.

#include <cmath>
#include <graft/core/detail/seeded_random.hpp>
#include <graft/ir/func_graph.hpp>
#include <graft/ops/shape.hpp>
#include <graft/testing/detail/namespace.hpp>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace graft::testing::detail {

/// A few sums that stand for a tensor, so that a run's values need not be kept.
struct Digest {
  std::size_t size = 0;
  double norm = 0;
  double sum = 0;
  /// Under weights that depend on an element's place.
  double weighted_sum = 0;

  explicit Digest(const Tensor& tensor) : size(tensor.size()) {
    SeededRandom weights(0);
    for (std::size_t i = 0; is_computable(tensor.element_type()) && i < size; ++i) {
      // Any number will do for a NaN or an infinity, as long as the sums stay finite.
      const double element = tensor.at(i);
      const double value = std::isnan(element) ? 1e20 : std::clamp(element, -1e30, 1e30);
      norm += value * value;
      sum += value;
      weighted_sum += value * (static_cast<double>(weights.next(24)) * 0x1p-23 - 1);
    }
    norm = std::sqrt(norm);
  }
};

/// The values of one run's main graph.
class Trace {
 public:
  void add_once(Node node, std::span<const Tensor> tensors) {
    if (!node || node.graph().parent() || by_node_.contains(node)) return;
    for (const Tensor& tensor : tensors) {
      if (!tensor) continue;
      const Digest digest(tensor);
      by_node_[node].push_back(digest);
      by_norm_.emplace(std::pair(digest.size, digest.norm), digest);
    }
  }

  struct Matching {
    double tolerance;
    /// Formats lay images out differently.
    bool ignores_order;
  };

  /// The first call on the way to `end` whose value `other` lacks, and after which nothing agrees again.
  Node parting(Node end, const Trace& other, Matching matching) const {
    std::unordered_set<Node> astray{end};
    std::unordered_set<Node> rejoining;
    const Names shared = names_shared_with(other);
    Node first = end;
    Node first_in_both;
    const std::vector<Node> nodes = end.graph().nodes();
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      // A wrong tensor may well have the right size.
      if (node->is<op::Shape>() || node->is<op::Size>()) continue;
      const bool agrees = *node != end && (rejoining.contains(*node) || is_found(*node, other, matching));
      if (!agrees && !astray.contains(*node)) continue;
      for (const Node operand : sources_of(*node)) (agrees ? rejoining : astray).insert(operand);
      if (agrees || node->kind() != NodeKind::call || node->is<op::TupleGetItem>()) continue;
      first = *node;
      if (shared.contains(node->name())) first_in_both = *node;
    }
    // A call that only one model has may merely be on another way to the same value.
    return first_in_both ? first_in_both : first;
  }

 private:
  using Names = std::unordered_set<std::string_view>;

  Names call_names() const {
    Names names;
    for (const auto& [node, digests] : by_node_) {
      if (node.kind() == NodeKind::call && !node.name().empty()) names.insert(node.name());
    }
    return names;
  }

  /// None unless most are, since unrelated models too may call their outputs alike.
  Names names_shared_with(const Trace& other) const {
    const Names theirs = other.call_names();
    Names shared = call_names();
    const std::size_t fewer = std::min(shared.size(), theirs.size());
    std::erase_if(shared, [&](std::string_view name) { return !theirs.contains(name); });
    return 2 * shared.size() > fewer ? shared : Names();
  }

  static std::vector<Node> sources_of(Node node) {
    const auto body = node.as<Body>();
    std::vector<Node> sources = body ? (*body).free_variables() : node.inputs().to_vector();
    std::erase(sources, Node());
    return sources;
  }

  bool is_found(Node node, const Trace& other, Matching matching) const {
    const auto digests = by_node_.find(node);
    return digests != by_node_.end() &&
           std::all_of(digests->second.begin(), digests->second.end(),
                       [&](const Digest& one) { return other.holds(one, matching); });
  }

  bool holds(const Digest& digest, Matching matching) const {
    const double slack = matching.tolerance * digest.norm;
    const auto last = by_norm_.upper_bound({digest.size, digest.norm + slack});
    return std::any_of(
        by_norm_.lower_bound({digest.size, digest.norm - slack}), last, [&](const auto& entry) {
          return matching.ignores_order ? std::abs(entry.second.sum - digest.sum) <=
                                              slack * std::sqrt(static_cast<double>(digest.size))
                                        : std::abs(entry.second.weighted_sum - digest.weighted_sum) <= slack;
        });
  }

  std::unordered_map<Node, std::vector<Digest>> by_node_;
  std::multimap<std::pair<std::size_t, double>, Digest> by_norm_;
};

}  // namespace graft::testing::detail
