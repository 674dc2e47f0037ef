#pragma once

// A product with a constant matrix acts on the last axis alone, so the others need no reshaping.

#include <graft/ops/matrix.hpp>
#include <graft/passes/detail/transposing.hpp>
#include <graft/passes/reshape_chains.hpp>

namespace graft::passes {
namespace detail {

inline constexpr auto keeps_last_axis = predicate("the last axis left as it is", [](Node reshape) {
  return reshape.use_count() == 1 && equal(reshape.shape()[-1], reshape.input(0).shape()[-1]) == Truth::yes;
});

}  // namespace detail

struct UnflattenGemm {
  static constexpr std::string_view description =
      "A Gemm between reshapes that undo each other becomes MatMul and Add";
  static constexpr auto flattened = detail::reshaping(any<"x">).where(detail::keeps_last_axis);
  static constexpr auto pattern =
      detail::reshaping(bind<"gemm">(call<op::Gemm>(flattened, constant<>, rest<>).where(used_once)));

  static bool rewrite(Call<op::Gemm> gemm, Node x, Rewriter& rewriter) {
    const Node bias = gemm.input(2);
    if (gemm->trans_a || gemm->alpha != 1 ||
        (bias && (gemm->beta != 1 || !broadcasts_into(bias.shape(), {gemm.shape()[1]}))))
      return rewriter.decline("the Gemm is more than a product and a bias");
    std::vector<Dim> dims = x.shape().dims();
    dims.back() = gemm.shape()[1];
    if (equal(dims, rewriter.root().shape()) != Truth::yes)
      return rewriter.decline("the second reshape does not undo the first");
    const Constant weights = gemm.input(1).as<Constant>();
    if (gemm->trans_b && weights.use_count() > 1)
      return rewriter.decline("the shared weights would be stored twice");
    const Node product = rewriter.call<op::MatMul>(
        x, gemm->trans_b ? detail::constant_in_order(rewriter, *weights, {1, 0}) : Node(weights));
    return rewriter.replace(bias ? rewriter.call<op::Add>(product, bias) : product);
  }
};

/// After the MatMul, the reshape may merge with another. A reshape to a matrix stays, since it lets the
/// product and its bias become one Gemm.
struct SinkReshape {
  static constexpr std::string_view description =
      "Moves a reshape of the leading axes past a MatMul and its bias";
  static constexpr auto x = any<"x">;
  static constexpr auto is_product = predicate("a MatMul", [](Node node) { return node.is<op::MatMul>(); });
  static constexpr auto pattern = either(
      call<op::MatMul>(detail::reshaping(x).where(detail::keeps_last_axis), constant<"c">.where(has_rank(2)))
          .where(!has_rank(2)),
      detail::reshaping(any<"x">(is_product&& used_once)).where(detail::keeps_last_axis) +
          constant<"c">.where(has_rank(1)));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node call = match.root();
    const Node moved = rewriter.call_like(call, std::array<Node, 2>{get<"x">(match), get<"c">(match)});
    const Node reshaped = detail::reshaped_by_constant(rewriter, moved, call.shape());
    return reshaped ? rewriter.replace(reshaped) : rewriter.decline("no constant gives ", call.shape());
  }
};

}  // namespace graft::passes
