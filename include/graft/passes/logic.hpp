#pragma once

// Rules for the masks that exporters build.

#include <graft/ops/logic.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// What every element of a boolean constant is, if they agree.
inline std::optional<bool> uniform_truth(Node node) {
  const auto constant = node.as<Constant>();
  if (!constant || constant->size() == 0) return std::nullopt;
  const ElementView<bool> elements = constant->view<bool>();
  for (std::size_t i = 1; i < elements.size(); ++i) {
    if (elements[i] != elements[0]) return std::nullopt;
  }
  return elements[0];
}

/// Replaces the root by one of its operands, unless the others made it larger.
inline bool replace_by_operand(Node operand, Rewriter& rewriter) {
  const Operands inputs = rewriter.root().inputs();
  const bool keeps_shape = std::all_of(inputs.begin(), inputs.end(), [&](Node other) {
    return other == operand || broadcasts_into(other.shape(), operand.shape());
  });
  return keeps_shape ? rewriter.replace(operand) : rewriter.decline("another operand may widen the result");
}

}  // namespace detail

struct EliminateNeutralLogic {
  static constexpr std::string_view description =
      "Removes x and true, x or false, and a Where that always picks one side";
  static constexpr auto pattern = either(call<op::And, op::Or>(constant<"condition">, any<"then">),
                                         call<op::And, op::Or>(any<"then">, constant<"condition">),
                                         call<op::Where>(constant<"condition">, any<"then">, any<"else">));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node root = match.root();
    const auto truth = detail::uniform_truth(get<"condition">(match));
    if (!truth || (!root.is<op::Where>() && *truth != root.is<op::And>())) return false;
    return detail::replace_by_operand(
        root.is<op::Where>() && !*truth ? get<"else">(match) : get<"then">(match), rewriter);
  }
};

struct EliminateNegation {
  static constexpr std::string_view description = "Removes a double Not, and a Not on a Where's condition";
  static constexpr auto negated = call<op::Not>(any<"x">);
  static constexpr auto pattern =
      either(call<op::Not>(negated), call<op::Where>(negated, any<"then">, any<"else">));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node x = get<"x">(match);
    return rewriter.replace(
        get<"then">(match) ? rewriter.call<op::Where>(x, get<"else">(match), get<"then">(match)) : x);
  }
};

}  // namespace graft::passes
