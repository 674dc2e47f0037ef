#pragma once

#include <graft/runtime/detail/lowering/expansions.hpp>

namespace graft::detail::fast {

inline bool is_rounded_product(Node node) {
  const auto linear = node.as<Linear>();
  return linear && linear->filters && linear->filters->method == Method::rounded;
}

/// A product in bf16 takes its input in bf16. If only such products use the one before, that gives bf16.
struct RoundOperands {
  static constexpr auto pattern = call<Linear>(pattern::any<"x">(pattern::has_type(ElementType::f32)), rest<>)
                                      .where(pattern::predicate("a product in bf16", is_rounded_product));

  static bool rewrite(Node x, Rewriter& rewriter) {
    const Node root = rewriter.root();
    std::vector<Node> operands = root.inputs().to_vector();
    operands[0] = rounded(x, rewriter);
    return rewriter.replace(labeled(rewriter.call_like(root, operands), root));
  }

 private:
  static Node rounded(Node x, Rewriter& rewriter) {
    for (const Use& use : x.users()) {
      if (use.user.is<op::Cast>() && use.user.element_type() == ElementType::bf16 &&
          use.user.graph() == rewriter.root().graph())
        return use.user;
    }
    if (!is_rounded_product(x) || x.use_count() != 1 || x.graph() != rewriter.root().graph())
      return rewriter.call(op::Cast{ElementType::bf16}, x);
    Linear narrow = *x.as<Linear>();
    narrow.to = ElementType::bf16;
    return labeled(rewriter.call(narrow, x.inputs().to_vector()), x);
  }
};

}  // namespace graft::detail::fast
