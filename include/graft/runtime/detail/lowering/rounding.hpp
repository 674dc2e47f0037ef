#pragma once

#include <graft/runtime/detail/lowering/expansions.hpp>

namespace graft::detail::fast {

inline bool is_rounded_product(Node node) {
  const auto linear = node.as<Linear>();
  return linear && linear->filters && linear->filters->method == Method::rounded;
}

/// Whether each pixel of the result reads just the same pixel of the input, at any size.
inline bool is_pointwise(const Sliding& window) {
  const auto are_all = [](const Extents& list, Index value) {
    return std::count(list.begin(), list.end(), value) == std::ssize(list);
  };
  return are_all(window.kernel_shape, 1) && are_all(window.strides, 1) && are_all(window.pads, 0);
}

/// A product in bf16 gives bf16 if only another uses it. Any other input is rounded before its patches are
/// read.
struct RoundOperands {
  static constexpr auto pattern = call<Linear>(pattern::any<"x">(pattern::has_type(ElementType::f32)), rest<>)
                                      .where(pattern::predicate("a product in bf16", is_rounded_product));

  static bool rewrite(Node x, Rewriter& rewriter) {
    const Node root = rewriter.root();
    if (!can_give_bf16(x, root) && is_pointwise(root.as<Linear>()->window)) return false;
    std::vector<Node> operands = root.inputs().to_vector();
    operands[0] = rounded(x, rewriter);
    return rewriter.replace(labeled(rewriter.call_like(root, operands), root));
  }

 private:
  static bool can_give_bf16(Node x, Node user) {
    return is_rounded_product(x) && x.use_count() == 1 && x.graph() == user.graph();
  }

  static Node rounded(Node x, Rewriter& rewriter) {
    for (const Use& use : x.users()) {
      if (use.user.is<op::Cast>() && use.user.element_type() == ElementType::bf16 &&
          use.user.graph() == rewriter.root().graph())
        return use.user;
    }
    if (!can_give_bf16(x, rewriter.root())) return rewriter.call(op::Cast{ElementType::bf16}, x);
    Linear narrow = *x.as<Linear>();
    narrow.to = ElementType::bf16;
    return labeled(rewriter.call(narrow, x.inputs().to_vector()), x);
  }
};

}  // namespace graft::detail::fast
