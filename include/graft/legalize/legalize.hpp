#pragma once

#include <graft/eval.hpp>
#include <graft/ir/manager.hpp>
#include <graft/legalize/detail/route_finder.hpp>
#include <graft/legalize/rules.hpp>
#include <graft/ops.hpp>
#include <string>
#include <vector>

namespace graft {

/// A call that `legalize` left, and that the target lacks.
struct IllegalCall {
  Node call;
  /// The target's objection, and then what stopped each rule for it.
  std::string reason;
};

/// What `legalize` did. It converts to true if the target has every call of the model.
struct Legalization {
  /// The rules that fired, at any step.
  Report report;
  /// The calls that the target still lacks, in the order of the graph.
  std::vector<IllegalCall> left;

  explicit operator bool() const { return left.empty(); }
};

/// A line for each call that is left: "Erf 'gelu/erf': acme has no Erf".
inline std::string to_string(const Legalization& result) {
  std::string text;
  for (const auto& [call, reason] : result.left) text += detail::cat(call, ": ", reason, "\n");
  return text;
}

namespace legal::detail {

inline std::vector<Node> illegal_calls(const Model& model, const DeviceTarget& device) {
  std::vector<Node> calls;
  for_each_node(model.graph(), [&](Node node) {
    if (!device.has(node)) calls.push_back(node);
  });
  return calls;
}

inline Legalization legalize_with(RouteFinder& finder, Model& model, const DeviceTarget& device) {
  const Target format = model.format(), any;
  const LiftedTarget lifted(model);
  FuncGraphManager::manage(model.graph()).drop_dead_nodes();
  Legalization result;
  // A rule may take in illegal operands along with its root, so users come first.
  for (std::size_t before = SIZE_MAX;;) {
    for (const Node call : illegal_calls(model, device)) finder.fold(call, result.report);
    refresh_types(Access::live(model.graph()));
    std::vector<Node> calls = illegal_calls(model, device);
    if (calls.size() >= std::exchange(before, calls.size())) break;
    for (result.left.clear(); !calls.empty(); calls.pop_back()) {
      const Node call = calls.back();
      if (!call.is_alive()) continue;
      const bool is_routed = (!format.format().empty() && finder.legalize(call, format, result.report)) ||
                             finder.legalize(call, any, result.report);
      if (!call.is_alive()) continue;
      std::vector<std::string> reasons = is_routed ? std::vector<std::string>() : finder.excuses(call);
      reasons.insert(reasons.begin(), device.objection(call));
      result.left.push_back({call, join(reasons, "; ")});
    }
  }
  std::erase_if(result.left,
                [&](const IllegalCall& each) { return !each.call.is_alive() || device.has(each.call); });
  std::reverse(result.left.begin(), result.left.end());
  return result;
}

}  // namespace legal::detail

/// Replaces each call that the target lacks by calls that it has. It takes the shortest chain of the Rules
/// that gets there, which may pass through other calls that the target lacks, and has at most twelve steps.
/// Of equally short chains, the one whose rule is listed first wins. A call without such a chain stays as it
/// was. `config` disables or vetoes single rules.
///
/// New calls on constants are computed with the evaluators of Ops, so pass your op set if your rules make
/// node types of your own. Chains whose result the model's format can write are preferred. The model's format
/// and target do not change.
template <class Rules = legal::Rules, class Ops = op::All>
[[nodiscard]] Legalization legalize(Model& model, const DeviceTarget& target, const PassConfig& config = {},
                                    Rules rules = {}) {
  std::vector<detail::rewrites::ActiveRule> active;
  graft::for_each_pass(rules, [&]<class Pass>(Pass& rule, const PassInfo& info) {
    static_assert(Rule<Pass>,
                  "graft: legalize takes rules, or a GraphRewrite of them; run other passes before it");
    active.push_back(detail::rewrites::activate(rule, info));
    active.back().enabled = config.is_enabled(info);
    active.back().veto = config.veto_for(info);
  });
  legal::detail::RouteFinder finder(target, Apply<detail::rewrites::DispatchTable, PassesOf<Rules>>::dispatch,
                                    std::move(active), Evaluators::of<Ops>());
  return legal::detail::legalize_with(finder, model, target);
}

}  // namespace graft
