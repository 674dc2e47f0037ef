#pragma once

// Products of matrices in terms of each other.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/catalogue/einsum_decomposition.hpp>
#include <graft/passes/detail/recurrent_building.hpp>

namespace graft::legal {

/// Every other product is a MatMul, with Transposes before it and a scale and a sum after it.
struct ProductAsMatMul {
  static constexpr auto pattern = call<op::Gemm, op::BatchedGemm, op::TransposedMatMul, op::FullyConnected>(
                                      any<"a">, any<"b">, rest<"more">)
                                      .where(detail::on_known_ranks);

  static bool rewrite(Node root, Node a, Node b, Operands more, Rewriter& rewriter) {
    Node addend = more[0];
    op::Gemm form{.trans_b = true};
    if (const auto gemm = root.as<op::Gemm>()) form = *gemm;
    if (const auto batched = root.as<op::BatchedGemm>()) form = batched->gemm;
    if (const auto product = root.as<op::TransposedMatMul>())
      form = {1, 1, product->transpose_a, product->transpose_b};
    if (const auto dense = root.as<op::FullyConnected>()) {
      const std::int64_t depth = b.shape()[1].constant().value_or(0);
      if (depth == 0) return rewriter.decline("the depth is not known");
      if (!dense->keep_num_dims) a = detail::reshaped(rewriter, a, {-1, depth});
      if (addend) addend = detail::reshaped(rewriter, addend, {-1});
    }
    if (!is_floating(root.element_type()) && (form.alpha != 1 || form.beta != 1))
      return rewriter.decline("it scales integers");
    a = detail::with_last_axes_swapped(rewriter, a, form.trans_a);
    Node result = detail::labeled(
        rewriter.call<op::MatMul>(a, detail::with_last_axes_swapped(rewriter, b, form.trans_b)), root);
    if (form.alpha != 1) result = rewriter.call<op::Mul>(result, form.alpha);
    if (!addend || form.beta == 0) return rewriter.replace(result);
    return rewriter.replace(rewriter.call<op::Add>(
        result, form.beta == 1 ? addend : Node(rewriter.call<op::Mul>(addend, form.beta))));
  }
};

/// For two matrices.
struct MatMulAsGemm : detail::OnReals {
  static constexpr auto pattern = call<op::MatMul>(x.where(has_rank(2)), y(has_rank(2)));
  static constexpr auto replacement = call<op::Gemm>(x, y);
};

/// For a matrix on the right.
struct MatMulAsDense : detail::OnReals {
  static constexpr auto pattern = call<op::MatMul>(x.where(has_static_rank), y(has_rank(2)));
  static constexpr auto replacement =
      call<op::FullyConnected>(x, call<op::Transpose>(y)).with([](Node /*product*/) {
        return op::FullyConnected{.keep_num_dims = true};
      });
};

/// Each row is an image of one pixel.
struct MatMulAsConv : detail::OnReals {
  static constexpr auto pixels =
      computed<"y">([](Constant weights) { return Extents{-1, weights->extents()[0], 1, 1}; });
  static constexpr auto pattern = call<op::MatMul>(x, constant<"y">(has_rank(2))).where(detail::has_elements);
  static constexpr auto replacement =
      call<op::Reshape>(call<op::Conv>(call<op::Reshape>(x, pixels),
                                       call<op::Unsqueeze>(call<op::Transpose>(y), integers(2, 3))),
                        computed([](Node product) { return product.shape().extents(); }));
};

/// EinsumDecomposition, for equations with an ellipsis too.
struct EinsumAsProducts {
  static constexpr auto pattern = call<op::Einsum>(rest<>);
  static constexpr auto rewrite = passes::EinsumDecomposition::spell_out;
};

/// A list becomes a row on the left, and a column on the right.
struct MatMulOfMatrices {
  static constexpr auto pattern = call<op::MatMul>(any<"a">(has_static_rank), any<"b">(has_static_rank));

  static bool rewrite(Node a, Node b, Rewriter& rewriter) {
    Extents added;
    for (const auto& [operand, axis] : {std::pair{&a, -2}, {&b, -1}}) {
      if (operand->shape().rank() != 1) continue;
      *operand = detail::with_unit_axis(rewriter, *operand, axis);
      added.push_back(axis);
    }
    return !added.empty() &&
           rewriter.replace(rewriter.call<op::Squeeze>(rewriter.call<op::MatMul>(a, b), detail::ints(added)));
  }
};

/// The rules that replace dense layers and other matrix products by each other. The list may grow.
using ProductRules = GraphRewrite<ProductAsMatMul, MatMulAsGemm, MatMulAsDense, MatMulAsConv,
                                  EinsumAsProducts, MatMulOfMatrices>;

}  // namespace graft::legal
