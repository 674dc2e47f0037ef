#pragma once

// A decoder joins its new keys and values to those of earlier runs, and gives the whole back for the next.

#include <algorithm>
#include <graft/ops/arithmetic.hpp>
#include <graft/passes/detail/attention_operands.hpp>
#include <graft/rewrite/rewriter.hpp>

namespace graft::passes::detail {

inline bool is_output(Node value) {
  return any_user(value, [](Node user) { return user.is<op::Return>(); });
}

inline bool is_view_of_cache(Node keys) {
  const Node source = view_of(keys, layout_chain(keys)).source;
  return source.is<op::Concat>() && is_output(source);
}

/// Whether a Concat lengthens keys or values by head, for `attention` and for the graph's outputs. Only its
/// sizes may be needed besides, since any other user might lead to an operand of the Attention.
inline bool is_cache(Call<op::Concat> joined, Node attention) {
  const auto is_by_head = [](Node part) { return part.shape().has_rank(4); };
  if (!is_by_head(joined.input(0)) || !is_by_head(joined.input(1)) || normalize_axis(joined->axis, 4) != 2 ||
      joined.graph() != attention.graph())
    return false;
  const std::vector<Use> uses = joined.users();
  const auto is_other = [&](const Use& use) {
    return use.user.graph() != joined.graph() || !is_call_of<op::Return, op::Shape>(use.user);
  };
  return is_output(joined) && std::count_if(uses.begin(), uses.end(), is_other) == 1;
}

/// Has the sizes of a cache worked out from its parts, since a mask needs them before the cache is joined.
inline void measure_by_parts(Rewriter& rewriter, Node joined) {
  for (const Use& use : joined.users()) {
    const auto shape = use.user.as<op::Shape>();
    if (!shape) continue;
    const Node growth =
        rewriter.call<op::Mul>(listed_size(rewriter, joined.input(1), 2), Tensor::list(Extents{0, 0, 1, 0}));
    Node sizes = rewriter.call<op::Add>(rewriter.call<op::Shape>(joined.input(0)), growth);
    if (shape->start != 0 || shape->end)
      sizes = rewriter.call<op::Slice>(sizes, Tensor::list(Extents{shape->start}),
                                       Tensor::list(Extents{shape->end.value_or(4)}));
    rewriter.replace(shape, sizes);
  }
}

}  // namespace graft::passes::detail
