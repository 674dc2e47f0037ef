#pragma once

#include <graft/ir/clone.hpp>
#include <graft/ops/control.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {

/// Besides saving nodes, this removes a branch that folding has shown not to fit its shapes, which runtimes
/// refuse.
struct InlineKnownIf {
  static constexpr std::string_view description = "An If on a constant becomes the branch that it takes";
  static constexpr auto pattern = call<op::If>(constant<"condition">, any<"then">, any<"else">);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Constant condition = get<"condition">(match);
    if (condition->size() != 1) return rewriter.decline("the condition is not one value");
    const Node taken = condition->at<bool>(0) ? get<"then">(match) : get<"else">(match);
    return rewriter.replace(rewriter.call(op::MakeTuple{}, inline_graph(*taken.as<Body>(), {}, rewriter)));
  }
};

}  // namespace graft::passes
