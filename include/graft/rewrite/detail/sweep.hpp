#pragma once

#include <graft/rewrite/detail/attempt.hpp>
#include <graft/rewrite/detail/dispatch.hpp>
#include <graft/rewrite/report.hpp>
#include <vector>

namespace graft::detail {

enum class Direction : std::uint8_t { forward, backward };

/// Infers a node again after a rewrite told more about an operand. The old type is still true, since the
/// value is the same, so this can wait until a sweep gets here; doing it at once would make folding
/// quadratic.
[[gnu::noinline]] inline void refresh_type(NodeData& node) {
  node.outdated = false;
  try {
    Type type = infer_again(node);
    if (type == node.type) return;
    node.type = std::move(type);
  } catch (const Error&) {
    return;  // a branch that is never taken need not fit
  }
  for_each_use(node, [](const Edge& use) { use.user->outdated = true; });
}

inline void refresh_types(GraphData& graph) {
  for (NodeData* node : sort_nodes(graph)) {
    if (node->kind == NodeKind::body) refresh_types(graph_named_by(*node));
    if (node->outdated) refresh_type(*node);
  }
}

inline bool has_static_shapes(const GraphData& graph) {
  return std::all_of(graph.nodes.begin(), graph.nodes.end(), [](const NodeData* node) {
    return node == nullptr || node->type.is_tuple() || node->type.shape().is_static();
  });
}

/// One visit to each node of a model. The rules' types are erased, so this is compiled once.
class Sweep {
 public:
  [[gnu::noinline]] Sweep(const Dispatch& dispatch, Direction direction, const PassConfig& config)
      : dispatch_(dispatch), direction_(direction), config_(config), attempt_(config.observer()) {}

  /// In the order of the dispatch table's list.
  [[gnu::noinline]] void add(const ActiveRule& rule) {
    ActiveRule& added = rules_.emplace_back(rule);
    added.enabled = config_.is_enabled(rule.info);
    added.veto = config_.veto_for(rule.info);
    any_enabled_ = any_enabled_ || added.enabled;
    any_needs_static_ = any_needs_static_ || (added.enabled && rule.info.properties.requires_static_shapes);
  }

  [[gnu::noinline]] Report run(Model& model) {
    GraphData& graph = Access::live(model.graph());
    revisits_left_ = 1000 + std::size_t{100} * graph.store->next_id;
    if (any_enabled_) visit_graph(graph);
    Report report;
    for (const ActiveRule& rule : rules_)
      report.add({std::string(rule.info.name), rule.count, rule.needs_version, rule.still_firing});
    if (direction_ == Direction::backward && report.changed()) refresh_types(graph);
    return report;
  }

 private:
  void visit_graph(GraphData& graph) {
    std::vector<NodeData*> pending = sort_nodes(graph);
    if (direction_ == Direction::forward) std::reverse(pending.begin(), pending.end());
    const bool is_static = !any_needs_static_ || has_static_shapes(graph);
    while (!pending.empty()) {
      NodeData& node = *pending.back();
      pending.pop_back();
      if (pending.size() > look_ahead) prefetch(*pending[pending.size() - look_ahead]);
      if (node.kind == NodeKind::body && !node.dropped) visit_graph(graph_named_by(node));
      if (node.dropped) continue;
      if (node.outdated) refresh_type(node);
      if (!is_in_use(node)) continue;
      for (const std::uint16_t index : dispatch_.rules_for(node.op_id)) {
        ActiveRule& rule = rules_[index];
        if (!rule.enabled || (!is_static && rule.info.properties.requires_static_shapes) ||
            !attempt_.run(rule, node))
          continue;
        queue_registered(rule, pending);
        break;
      }
    }
  }

  static constexpr std::size_t look_ahead = 24;

  /// The node, and the edges that follow it in the arena.
  static void prefetch(const NodeData& node) {
    const auto* start = reinterpret_cast<const char*>(&node.extras);
    for (const int line : {0, 64, 128}) __builtin_prefetch(start + line);
  }

  // Rules that keep registering each other's input would never end, hence the limit.
  void queue_registered(ActiveRule& rule, std::vector<NodeData*>& pending) {
    const std::vector<Node>& nodes = attempt_.registered();
    if (nodes.empty()) return;
    if (revisits_left_ < nodes.size() + last_revisits) rule.still_firing = true;
    if (revisits_left_ < nodes.size()) return;
    revisits_left_ -= nodes.size();
    for (std::size_t i = nodes.size(); i-- > 0;) {
      if (nodes[i]) pending.push_back(Access::raw(nodes[i]));
    }
  }

  /// A rule that registers nodes this close to the limit is one of those that reached it.
  static constexpr std::size_t last_revisits = 64;

  Dispatch dispatch_;
  Direction direction_;
  const PassConfig& config_;
  Attempt attempt_;
  std::vector<ActiveRule> rules_;
  std::size_t revisits_left_ = 0;
  bool any_enabled_ = false;
  bool any_needs_static_ = false;
};

/// Runs a rule, or a step that holds only rules, over a model.
template <class Step>
Report sweep(Step& step, Direction direction, Model& model, const PassConfig& config) {
  Sweep walk(Apply<DispatchTable, PassesOf<Step>>::dispatch, direction, config);
  graft::for_each_pass(step, [&](auto& rule, const PassInfo& info) { walk.add(activate(rule, info)); });
  return walk.run(model);
}

}  // namespace graft::detail
