#pragma once

// The search for rules that take one call to a target. A rule's replacement stays pending while its own
// illegal calls are searched in turn, so a call either becomes wholly legal or is left as it was. Routes of
// one step are tried before routes of two, and so on up to a limit, which is why rules may undo each other.

#include <graft/ir/print.hpp>
#include <graft/legalize/detail/lifted_target.hpp>
#include <graft/legalize/device_target.hpp>
#include <graft/passes/constant_folding.hpp>
#include <graft/rewrite/explain.hpp>
#include <string>
#include <unordered_map>

namespace graft::legal::detail {

class RouteFinder {
 public:
  RouteFinder(const DeviceTarget& device, const Dispatch& dispatch, std::vector<ActiveRule> rules,
              const Evaluators& evaluators)
      : device_(device), dispatch_(dispatch), rules_(std::move(rules)), evaluators_(evaluators) {}

  /// Computes a call on constants. Compressed weights are expanded only if the device cannot do that.
  bool fold(Node call, Report& report) const {
    if (!call.is_alive() || !is_in_use(Access::live(call)) || !is_foldable(call)) return false;
    using Folding = passes::BasicConstantFolding<TypeList<>>;
    Folding folding{std::size_t{1} << 30, device_.has(call), &evaluators_};
    ActiveRule rule = activate(folding, pass_info<Folding>);
    if (!Attempt().run(rule, Access::live(call))) return false;
    report.add({std::string(rule.info.name), 1});
    return true;
  }

  /// New calls must also be ones that `format` has.
  bool legalize(Node call, const Target& format, Report& report) {
    format_ = &format;
    failed_within_.clear();
    attempts_left_ = most_attempts;
    return search(call, most_steps, report);
  }

  /// Why the rules for a call that `legalize` has just left were no help.
  std::vector<std::string> excuses(Node call) {
    std::vector<std::string> found;
    for (ActiveRule* rule : rules_for(call)) {
      Report unused;
      std::string excuse;
      if (attempt(*rule, call, most_steps, unused, &excuse) || !excuse.empty())
        found.push_back(cat(rule->info.name, excuse));
    }
    return found;
  }

 private:
  static constexpr int most_steps = 12;
  /// For each call of the model. Only rules that keep making calls of new kinds get near it.
  static constexpr int most_attempts = 20'000;

  bool is_legal(Node node) const { return !is_operation(node) || (device_.has(node) && format_->has(node)); }

  std::vector<ActiveRule*> rules_for(Node call) {
    std::vector<ActiveRule*> found;
    const Bucket& bucket = dispatch_.bucket_for(call.op().id);
    for (const Candidate& candidate : std::span(dispatch_.candidates + bucket.first, bucket.size)) {
      if (rules_[candidate.rule].enabled) found.push_back(&rules_[candidate.rule]);
    }
    return found;
  }

  /// Calls that agree in this are taken to have the same routes.
  static std::string likeness(Node call) {
    std::string text = cat(static_cast<std::uint64_t>(call.op().id), attribute_text(call));
    for (const Node x : call.inputs()) {
      text += x ? cat(" ", x.op().name, x.type()) : " -";
      if (const auto constant = x.as<Constant>(); constant && constant->size() <= Type::max_values)
        text.append(reinterpret_cast<const char*>(constant->bytes().data()), constant->bytes().size());
    }
    return text;
  }

  bool search(Node call, int steps, Report& report) {
    if (fold(call, report)) return true;
    int& failed_within = failed_within_[likeness(call)];
    while (failed_within < steps) {
      const int allowed = failed_within + 1;
      for (ActiveRule* rule : rules_for(call)) {
        if (--attempts_left_ < 0) return false;
        if (attempt(*rule, call, allowed, report)) return true;
      }
      failed_within = std::max(failed_within, allowed);
    }
    return false;
  }

  /// With an `excuse` to fill in, nothing changes.
  bool attempt(ActiveRule& rule, Node call, int steps, Report& report, std::string* excuse = nullptr) {
    Report further;
    std::string dead_end, declined;
    const Attempt::Review review = [&](Node replacements, std::uint32_t first_new_id) {
      further = {};
      const Node obstacle = legalize_new(call, replacements, first_new_id, steps - 1, further);
      if (obstacle && excuse != nullptr)
        dead_end = cat(" leads to ", operator_name(obstacle), ", but ", device_.objection(obstacle));
      return !obstacle;
    };
    Attempt attempt;
    attempt.submit_to(review);
    if (excuse != nullptr) attempt.rehearse(declined);
    const bool fired = attempt.run(rule, Access::live(call));
    if (excuse != nullptr)
      *excuse = !dead_end.empty() ? dead_end : declined.empty() ? "" : " declines, since " + declined;
    if (!fired) return false;
    report.add({std::string(rule.info.name), 1});
    report += further;
    return true;
  }

  /// The call that stands in the way, if there is one.
  Node legalize_new(Node old, Node replacements, std::uint32_t first_new_id, int steps, Report& report) {
    std::vector<Node> nodes;
    for (const Node node : new_nodes_under({&replacements, 1}, first_new_id)) {
      if (node.is<Body>()) for_each_node(*node.as<Body>(), [&](Node inner) { nodes.push_back(inner); });
      nodes.push_back(node);
    }
    for (const Node node : nodes) {
      if (!node.is_alive()) continue;
      if (std::count(node.inputs().begin(), node.inputs().end(), old) != 0) return old;
      if (node.kind() == NodeKind::call) refresh_type(Access::live(node));
      fold(node, report);
    }
    for (; !nodes.empty(); nodes.pop_back()) {
      const Node node = nodes.back();
      if (node.is_alive() && !is_legal(node) && (!search(node, steps, report) || node.is_alive()))
        return node;
    }
    return {};
  }

  const DeviceTarget& device_;
  Dispatch dispatch_;
  std::vector<ActiveRule> rules_;
  const Evaluators& evaluators_;
  const Target* format_ = nullptr;
  /// The most steps within which each kind of call is known to have no route.
  std::unordered_map<std::string, int> failed_within_;
  int attempts_left_ = 0;
};

}  // namespace graft::legal::detail
