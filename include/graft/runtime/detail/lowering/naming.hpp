#pragma once

// Two unknown sizes are never known to be equal, so a sum of a value and a layer on it could not be fused.

#include <graft/runtime/detail/lowering/expansions.hpp>

namespace graft::detail::fast {

/// Only a value with several users can meet itself again. In a body a name would stand for several sizes.
struct NameUnknownSizes {
  static constexpr auto pattern = pattern::any<"x">(
      pattern::has_type(ElementType::f32) && pattern::predicate("a shared value of unknown size", [](Node x) {
        const std::vector<Dim>& dims = x.shape().dims();
        return x.kind() == NodeKind::call && x.use_count() > 1 && !x.is<NamedSizes>() &&
               !x.graph().parent() &&
               std::any_of(dims.begin(), dims.end(), [](const Dim& dim) { return dim.is_unknown(); });
      }));

  static bool rewrite(Node x, Rewriter& rewriter) {
    if (x.type().is_tuple() || x.is<op::TupleGetItem>()) return false;
    const Node copy = labeled(rewriter.call_like(x, x.inputs().to_vector()), x);
    return rewriter.replace(rewriter.call(NamedSizes{{"Identity"}, x.id()}, copy));
  }
};

}  // namespace graft::detail::fast
