#pragma once

// Rules that bring a call to the form that the later ones know.

#include <graft/ops/activation.hpp>
#include <graft/ops/further_results.hpp>
#include <graft/runtime/detail/lowering/expansions.hpp>

namespace graft::detail::fast {

/// An omitted bound is the last finite number of the call's own type, which stages and f32 would lose.
struct SpellOutBounds {
  static constexpr auto pattern = call<op::Clip>(rest<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    const ElementType type = root.element_type();
    if (!is_floating(type) || (root.input(1) && root.input(2))) return rewriter.decline("no bound is needed");
    const auto bound = [&](std::size_t index, double sign) {
      return root.input(index) ? root.input(index) : Node(rewriter.scalar(type, sign * largest_finite(type)));
    };
    return rewriter.replace(labeled(rewriter.call<op::Clip>(root.input(0), bound(1, -1), bound(2, 1)), root));
  }
};

/// Only the usual form has a kernel.
template <class Further, class Usual>
struct DropUnusedResults {
  static constexpr auto pattern = call<op::TupleGetItem>(call<Further>(rest<>).where(pattern::used_once));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node tuple = match.root().input(0);
    if (match.root()->index != 0 || tuple.is_interpreted() || tuple.graph() != match.root().graph())
      return rewriter.decline("the call must stay");
    const Usual& usual = *tuple.as<Further>();
    return rewriter.replace(labeled(rewriter.call(usual, tuple.inputs().to_vector()), tuple));
  }
};

using UsualForms =
    GraphRewrite<SpellOutBounds, DropUnusedResults<op::MaxPoolWithIndices, op::MaxPool>,
                 DropUnusedResults<op::LayerNormalizationWithStatistics, op::LayerNormalization>>;

}  // namespace graft::detail::fast
