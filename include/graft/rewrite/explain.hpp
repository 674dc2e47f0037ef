#pragma once

#include <graft/pattern/near_miss.hpp>
#include <graft/rewrite/detail/active_rule.hpp>
#include <graft/rewrite/detail/dispatch.hpp>
#include <string>
#include <vector>

namespace graft {

/// A node at which a rule nearly fires. Either the pattern matched and the rewrite was refused, or the graph
/// differs from the pattern in one or two places and agrees with more than half of it.
struct NearMiss {
  std::string pass;
  /// The node that would have been the root.
  Node root;
  /// Where the graph differs from the pattern. Empty if the pattern matched.
  std::vector<pattern::Mismatch> mismatches;
  /// If the pattern matched: why the callback, a veto or the rewriter refused.
  std::string refusal;
};

/// "FuseHardSwish at Mul 'y': `1/6` fails at Constant 'c': constant is 0.17, wanted 1/6"
inline std::string to_string(const NearMiss& miss) {
  std::vector<std::string> causes;
  causes.reserve(miss.mismatches.size());
  for (const auto& [node, part, reason] : miss.mismatches)
    causes.push_back(detail::cat("`", part, "` fails at ", node, ": ", reason));
  return detail::cat(miss.pass, " at ", miss.root, ": ",
                     causes.empty() ? miss.refusal : detail::join(causes, "; "));
}

namespace detail::rewrites {

/// Why a rule whose pattern matches at `root` does not fire; empty if it would.
inline std::string refusal_at(ActiveRule rule, NodeData& root) {
  std::string reason = "the callback declined";
  Attempt attempt;
  attempt.rehearse(reason);
  return attempt.run(rule, root) ? "" : reason;
}

template <Rule R>
void explain_rule(R& rule, const PassInfo& info, Model& model, const PassConfig& config,
                  std::vector<NearMiss>& misses) {
  ActiveRule active = activate(rule, info);
  active.veto = config.veto_for(info);
  for_each_node(model.graph(), [&](Node node) {
    NodeData& root = Access::live(node);
    if (!is_in_use(root) || !(has_root(roots_of<R>, root.op_id) || has_root(roots_of<R>, type_id<AnyRoot>)))
      return;
    auto mismatches = pattern::near_miss(rule.pattern, node);
    if (!mismatches) return;
    const std::string refusal = mismatches->empty() ? refusal_at(active, root) : "";
    if (!mismatches->empty() || !refusal.empty())
      misses.push_back({std::string(info.name), node, std::move(*mismatches), refusal});
  });
}

}  // namespace detail::rewrites

/// Where the enabled rules of a step nearly fire, and why they do not. The model is left as it is, though
/// callbacks do run. This is a search of its own, so a program that never calls it pays nothing.
template <class Step>
[[nodiscard]] std::vector<NearMiss> explain(Step step, Model& model, const PassConfig& config = {}) {
  std::vector<NearMiss> misses;
  for_each_pass(step, [&]<class Pass>(Pass& pass, const PassInfo& info) {
    if constexpr (Rule<Pass>) {
      if (config.is_enabled(info)) detail::rewrites::explain_rule(pass, info, model, config, misses);
    }
  });
  return misses;
}

}  // namespace graft
