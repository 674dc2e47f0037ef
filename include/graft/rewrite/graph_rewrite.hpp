#pragma once

#include <graft/rewrite/detail/group.hpp>
#include <graft/rewrite/detail/sweep.hpp>

namespace graft {
namespace detail::rewrites {

template <class... Passes>
struct AllRules {
  static constexpr bool value = std::min({true, Rule<Passes>...});
};

template <Direction Order, class... Members>
class DirectedRewrite : public Group<Members...> {
  static_assert(
      Apply<AllRules, PassesOf<Members...>>::value,
      "graft: a GraphRewrite holds only rules, which have a `pattern`; other passes go in a Pipeline");

 public:
  using Group<Members...>::Group;

  Report run(Model& model, const PassConfig& config = {}) { return sweep(*this, Order, model, config); }
};

}  // namespace detail::rewrites

/// One sweep of some rules over a model: `GraphRewrite<A, B>{}.run(model)`. `run` also takes a PassConfig,
/// and returns a Report. It visits operands before their users, and a body before the call that has it. At
/// each node the rules rooted at its type are tried in the order listed, until one fires. New nodes are
/// visited only if the callback registers them; to go on until nothing changes, put the rewrite in a
/// Fixpoint.
///
/// A member is a rule, a MatcherPass, or another GraphRewrite, whose rules join this one's. The table from
/// node types to rules is a perfect hash that the compiler builds. Matching makes no virtual call and
/// compares no string, and allocates only for several roots or a quantised call.
template <class... Members>
struct GraphRewrite : detail::rewrites::DirectedRewrite<detail::rewrites::Direction::forward, Members...> {
  using detail::rewrites::DirectedRewrite<detail::rewrites::Direction::forward, Members...>::DirectedRewrite;
};

/// A GraphRewrite that visits users before their operands, so that the largest match wins.
template <class... Members>
struct BackwardGraphRewrite
    : detail::rewrites::DirectedRewrite<detail::rewrites::Direction::backward, Members...> {
  using detail::rewrites::DirectedRewrite<detail::rewrites::Direction::backward, Members...>::DirectedRewrite;
};

template <class... Members>
GraphRewrite(Members...) -> GraphRewrite<Members...>;
template <class... Members>
BackwardGraphRewrite(Members...) -> BackwardGraphRewrite<Members...>;

}  // namespace graft
