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

  /// Computes a call on constants. Compressed weights are expanded only if they may not stay.
  bool fold(Node call, Report& report) const {
    if (!call.is_alive() || !is_in_use(Access::live(call)) || !is_foldable(call)) return false;
    using Folding = passes::BasicConstantFolding<TypeList<>>;
    Folding folding{std::size_t{1} << 30, is_legal(call), &evaluators_};
    ActiveRule rule = activate(folding, pass_info<Folding>);
    if (!Attempt().run(rule, Access::live(call))) return false;
    report.add({std::string(rule.info.name), 1});
    return true;
  }

  /// New calls must also be ones that `format` has.
  bool legalize(Node call, const Target& format, Report& report) {
    format_ = format;
    failed_within_.clear();
    attempts_left_ = most_attempts;
    return search(call, most_steps, report);
  }

  /// Why the rules for a call that `legalize` has just left were no help.
  std::vector<std::string> excuses(Node call) {
    std::vector<std::string> found;
    objections_ = {device_.objection(call)};
    for (ActiveRule* rule : rules_for(call)) {
      Report unused;
      std::string excuse;
      if (attempt(*rule, call, most_steps, unused, &excuse) || !excuse.empty())
        found.push_back(cat(rule->info.name, excuse));
    }
    const Operands x = call.inputs();
    const auto open = std::find_if(x.begin(), x.end(), [](Node operand) {
      return operand && !operand.is<Body>() && !operand.shape().is_static();
    });
    if (open != x.end() && !rules_for(call).empty())
      found.push_back(cat("some rules need static sizes, and an operand has ", (*open).shape()));
    return found;
  }

 private:
  static constexpr std::string_view leading = " leads to ";
  static constexpr int most_steps = 12;
  /// For each call of the model. Only rules that keep making calls of new kinds get near it.
  static constexpr int most_attempts = 20'000;

  bool is_legal(Node node) const { return !is_operation(node) || (device_.has(node) && format_.has(node)); }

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

  /// Follows the rules for an obstacle to what is lacking in the end. Empty for a way back to an earlier
  /// objection.
  std::string dead_end_at(Node obstacle, int steps) {
    const std::string objection = device_.objection(obstacle);
    if (std::count(objections_.begin(), objections_.end(), objection) != 0) return {};
    objections_.push_back(objection);
    std::string further;
    for (ActiveRule* rule : rules_for(obstacle)) {
      Report unused;
      if (objections_.size() < 5 && !further.starts_with(leading))
        attempt(*rule, obstacle, steps, unused, &further);
    }
    objections_.pop_back();
    return cat(leading, operator_name(obstacle),
               further.starts_with(leading) ? ", which" + further : ", but " + objection);
  }

  /// With an `excuse` to fill in, nothing changes.
  bool attempt(ActiveRule& rule, Node call, int steps, Report& report, std::string* excuse = nullptr) {
    Report further;
    std::optional<std::string> dead_end;
    std::string declined;
    const Attempt::Review review = [&](Node replacements, std::uint32_t first_new_id) {
      further = {};
      const Node obstacle = legalize_new(call, replacements, first_new_id, steps - 1, further);
      if (obstacle && excuse != nullptr) dead_end = dead_end_at(obstacle, steps - 1);
      return !obstacle;
    };
    Attempt attempt;
    attempt.submit_to(review);
    if (excuse != nullptr) attempt.rehearse(declined);
    const bool fired = attempt.run(rule, Access::live(call));
    if (excuse != nullptr)
      *excuse = dead_end.value_or(declined.empty() ? "" : " declines, since " + declined);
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
  Target format_;
  /// While excuses are sought, the objections to the calls on the way.
  std::vector<std::string> objections_;
  /// The most steps within which each kind of call is known to have no route.
  std::unordered_map<std::string, int> failed_within_;
  int attempts_left_ = 0;
};

}  // namespace graft::legal::detail
