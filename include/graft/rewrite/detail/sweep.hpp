#pragma once

#include <graft/ir/detail/refresh.hpp>
#include <graft/rewrite/detail/active_rule.hpp>
#include <graft/rewrite/detail/dispatch.hpp>
#include <graft/rewrite/report.hpp>
#include <vector>

namespace graft::detail::rewrites {

enum class Direction : std::uint8_t { forward, backward };

inline bool has_static_shapes(const GraphData& graph) {
  return std::all_of(graph.nodes.begin(), graph.nodes.end(), [](const NodeData* node) {
    return node == nullptr || node->type.is_tuple() || node->type.shape().is_static();
  });
}

/// One visit to each node of a model. The rules' types are erased, so this is compiled once.
class Sweep {
 public:
  [[gnu::noinline]] Sweep(const Dispatch& dispatch, Direction direction, const PassConfig& config)
      : dispatch_(dispatch), direction_(direction), config_(config), attempt_(config.observer()) {
    rules_.reserve(dispatch.rule_count);
  }

  /// In the order of the dispatch table's list.
  [[gnu::noinline]] void add(const ActiveRule& rule) {
    ActiveRule& added = rules_.emplace_back(rule);
    added.runs = added.enabled = config_.is_enabled(rule.info);
    added.veto = config_.veto_for(rule.info);
    any_enabled_ = any_enabled_ || added.enabled;
    any_needs_static_ = any_needs_static_ || (added.enabled && rule.info.properties.requires_static_shapes);
  }

  [[gnu::noinline]] Report run(Model& model) {
    GraphData& graph = Access::live(model.graph());
    revisits_left_ = 1000 + std::size_t{100} * graph.store->next_id;
    if (any_enabled_) visit_graph(graph);
    Report report;
    for (const ActiveRule& rule : rules_) {
      if (rule.count != 0 || rule.needs_version != 0)
        report.add({std::string(rule.info.name), rule.count, rule.needs_version, rule.still_firing});
    }
    if (direction_ == Direction::backward && report.changed()) refresh_types(graph);
    return report;
  }

 private:
  /// Keeps the positions in a graph's list as they are, while it lives.
  class Hold {
   public:
    explicit Hold(GraphData& graph) : graph_(graph) {
      if (std::exchange(graph.in_sweep, true))
        fail("a rule cannot run passes on the graph that it is rewriting");
    }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { graph_.in_sweep = false; }

   private:
    GraphData& graph_;
  };

  [[gnu::noinline]] void visit_graph(GraphData& graph) {
    sort_nodes(graph);
    const Hold hold(graph);
    const bool was_static = is_static_;
    if (any_needs_static_) set_static(has_static_shapes(graph));
    const Dispatch dispatch = dispatch_;
    // Nodes made meanwhile lie past these, or take a place that has been visited. Going back ends by
    // wrapping.
    const std::size_t count = graph.nodes.size();
    const std::size_t step = direction_ == Direction::forward ? 1 : SIZE_MAX;
    for (std::size_t i = step == 1 ? 0 : count - 1; i < count; i += step) {
      NodeData* node = graph.nodes[i];
      if (node == nullptr) continue;
      prefetch_after(node);
      ActiveRule* fired = visit(*node, dispatch);
      if (fired != nullptr && !attempt_.registered().empty()) visit_registered(*fired);
    }
    if (any_needs_static_) set_static(was_static);
  }

  /// Nodes mostly lie in the arena in the order that they are visited.
  static void prefetch_after(const void* node) {
    constexpr std::size_t distance = 3072;
    __builtin_prefetch(static_cast<const char*>(node) + distance);
    __builtin_prefetch(static_cast<const char*>(node) + distance + 64);
  }

  /// The rule that fired, or null.
  [[gnu::always_inline]] ActiveRule* visit(NodeData& node, const Dispatch& dispatch) {
    if ((node.outdated || node.use_count == 0 || node.kind == NodeKind::body) && !prepare(node))
      return nullptr;
    if (node.kind == NodeKind::constant && !takes_constants_) return nullptr;
    const Bucket& bucket = dispatch.bucket_for(node.op_id);
    const TypeBits operands = operand_types(node);
    if ((operands & bucket.wanted) == 0) return nullptr;
    for (const auto& [filter, index] : std::span(dispatch.candidates + bucket.first, bucket.size)) {
      if (!filter.admits(operands)) continue;
      ActiveRule& rule = rules_[index];
      if (rule.runs && attempt_.run(rule, node)) return &rule;
    }
    return nullptr;
  }

  /// False if the rules must leave the node alone.
  [[gnu::noinline]] bool prepare(NodeData& node) {
    if (node.kind == NodeKind::body && !node.dropped) visit_graph(graph_named_by(node));
    if (node.dropped) return false;
    if (node.outdated) refresh_type(node);
    return is_in_use(node);
  }

  void set_static(bool is_static) {
    is_static_ = is_static;
    for (ActiveRule& rule : rules_)
      rule.runs = rule.enabled && (is_static || !rule.info.properties.requires_static_shapes);
  }

  [[gnu::noinline]] void visit_registered(ActiveRule& registrar) {
    std::vector<NodeData*> pending;
    queue_registered(registrar, pending);
    while (!pending.empty()) {
      NodeData& node = *pending.back();
      pending.pop_back();
      ActiveRule* fired = node.dropped ? nullptr : visit(node, dispatch_);
      if (fired != nullptr && !attempt_.registered().empty()) queue_registered(*fired, pending);
    }
  }

  // Rules that keep registering each other's input would never end, hence the limit.
  [[gnu::noinline]] void queue_registered(ActiveRule& rule, std::vector<NodeData*>& pending) {
    const std::vector<Node>& nodes = attempt_.registered();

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
  /// Constants are nearly half of a model's nodes, and few rules are rooted at one.
  bool takes_constants_ = dispatch_.bucket_for(type_id<Constant>).size != 0;
  bool any_enabled_ = false;
  bool any_needs_static_ = false;
  bool is_static_ = true;
};

/// Runs a rule, or a step that holds only rules, over a model.
template <class Step>
Report sweep(Step& step, Direction direction, Model& model, const PassConfig& config) {
  Sweep walk(Apply<DispatchTable, PassesOf<Step>>::dispatch, direction, config);
  graft::for_each_pass(step, [&](auto& rule, const PassInfo& info) { walk.add(activate(rule, info)); });
  return walk.run(model);
}

}  // namespace graft::detail::rewrites
