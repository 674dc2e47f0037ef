#pragma once

#include <graft/passes/detail/view_calls.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// Whether the last calls of a chain can be said in fewer, and in no more than would go with them.
inline bool shorten_chain(std::span<const Node> chain, Rewriter& rewriter) {
  const View view = view_of(chain.back(), chain);
  if (view.source == chain.back()) return false;
  const Node result = calls_for(view, rewriter, std::any_of(chain.begin(), chain.end(), refuses_empty));
  if (!result) return false;
  std::size_t made = 0;
  for (Node node = result; node != view.source; node = node.input(0)) ++made;
  std::size_t freed = 1;
  while (freed < chain.size() && chain[chain.size() - 1 - freed].use_count() == 1) ++freed;
  return made < chain.size() && made <= freed && rewriter.replace(result);
}

}  // namespace detail

struct MergeLayoutChain {
  static constexpr std::string_view description =
      "Replaces a chain of reshapes, Transposes and slices by a shorter one";
  static constexpr auto pattern =
      call<op::Transpose, op::Reshape, op::Squeeze, op::Unsqueeze, op::Flatten, op::Gather>(
          any<>(predicate("a call that only moves elements", detail::is_layout_call)), rest<>);

  /// Chains of two are left to the rules for pairs, and sizes to ShareSizes.
  static bool rewrite(Rewriter& rewriter) {
    const std::vector<Node> chain = detail::layout_chain(rewriter.root());
    if (!rewriter.root().type().values().empty()) return false;
    for (std::span<const Node> tail = chain; tail.size() >= 3; tail = tail.subspan(1)) {
      if (detail::shorten_chain(tail, rewriter)) return true;
    }
    return rewriter.decline("no shorter chain does the same");
  }
};

}  // namespace graft::passes
