#pragma once

// From a rule's type to one function that matches and rewrites.

#include <graft/pattern/build.hpp>
#include <graft/pattern/detail/search.hpp>
#include <graft/rewrite/detail/attempt.hpp>

namespace graft::detail::rewrites {

template <class R, class P>
bool build_replacement(const R& rule, const pattern::Match<P>& match, Attempt& attempt,
                       Rewriter& rewriter) try {
  static_assert(
      P::other_roots == 0 || decltype(R::replacement)::other_roots == P::other_roots,
      "graft: a pattern of several roots needs a replacement that is together(...) of as many values");
  const Node built = pattern::build(rule.replacement, match, rewriter);
  if constexpr (P::other_roots == 0) return rewriter.replace(built);
  for (std::size_t i = 0; i <= P::other_roots; ++i) rewriter.replace(match.root(i), built.input(i));
  return true;
} catch (const Error&) {
  return attempt.cannot_build();
}

/// Cannot be called if the rule has no `rewrite` that takes these captures.
template <class R>
struct Callback {
  R& rule;
  Rewriter& rewriter;

  template <class Own = R>
  auto operator()(const auto&... captures) const
      -> decltype(std::declval<Own&>().rewrite(captures..., rewriter)) {
    return rule.rewrite(captures..., rewriter);
  }
};

/// The callback takes the match, nothing, or captures.
template <class R, class P>
auto run_callback(R& rule, const pattern::Match<P>& match, Rewriter& rewriter) {
  const Callback<R> callback{rule, rewriter};
  if constexpr (requires { R::takes; }) {
    return with_captures(R::takes, match, callback);
  } else if constexpr (requires { rule.rewrite(match, rewriter); }) {
    return rule.rewrite(match, rewriter);
  } else if constexpr (requires { rule.rewrite(rewriter); }) {
    return rule.rewrite(rewriter);
  } else {
    return with_captures(DistinctCaptures<P>{}, match, callback);
  }
}

template <class R, class Match>
bool call_rule(R& rule, const Match& match, [[maybe_unused]] Attempt& attempt, Rewriter& rewriter) {
  if constexpr (requires { R::replacement; }) {
    static_assert(
        !requires { &R::rewrite; } && !requires { rule.rewrite(match, rewriter); },
        "graft: a rule has a `replacement` or a `rewrite`, not both");
    return build_replacement(rule, match, attempt, rewriter);
  } else {
    using Result = decltype(run_callback(rule, match, rewriter));
    static_assert(!std::is_same_v<Result, Uncallable>,
                  "graft: a rule needs a `replacement`, or a `bool rewrite` that takes the match or each "
                  "capture in order, as the type that the manual gives for it, and then a Rewriter&");
    constexpr bool says_whether = std::is_convertible_v<Result, bool>;
    static_assert(says_whether || std::is_same_v<Result, Uncallable>,
                  "graft: a callback returns bool, so end it with `return rewriter.replace(node);`");
    if constexpr (says_whether) return run_callback(rule, match, rewriter);
    return false;
  }
}

/// A callback that declines sends the search on to the next way of matching.
/// P is a parameter since g++ 12 gives a pattern with a lambda no linkage, and warns unless this has none
/// too.
template <Rule R, class P = std::remove_cvref_t<decltype(R::pattern)>>
bool match_and_rewrite(void* erased, NodeData& root, Attempt& attempt) {
  R& rule = *static_cast<R*>(erased);
  Search<P> search;
  return search.run(rule.pattern, root, [&] {
    Rewriter* rewriter = attempt.begin();
    return rewriter != nullptr && attempt.finish(call_rule(rule, search.match, attempt, *rewriter));
  });
}

template <Rule R>
ActiveRule activate(R& rule, const PassInfo& info) {
  return {info, &rule, &match_and_rewrite<R>};
}

}  // namespace graft::detail::rewrites
