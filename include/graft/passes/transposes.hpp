#pragma once

// Rules that merge, move and cancel Transposes.

#include <graft/ops/matrix.hpp>
#include <graft/passes/detail/compressed_weights.hpp>
#include <graft/passes/detail/layout_region.hpp>
#include <graft/passes/detail/reshaping.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {

struct MergeTransposes {
  static constexpr std::string_view description = "Two Transposes become one, or none";
  static constexpr auto is_open =
      predicate("a call that need not stay", [](Node call) { return !call.is_interpreted(); });
  static constexpr auto inner = call<op::Transpose>(any<>).where(has_static_rank && is_open);
  static constexpr auto pattern = call<op::Transpose>(inner);

  static bool rewrite(Call<op::Transpose> outer, Rewriter& rewriter) {
    return rewriter.replace(detail::in_order(rewriter, outer.input(0), detail::axis_order(outer), outer));
  }
};

struct TransposeAsReshape {
  static constexpr std::string_view description =
      "A Transpose that moves only axes of size 1 becomes Reshape";
  static constexpr auto pattern = call<op::Transpose>(any<"x">).where(detail::keeps_element_order);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node reshaped = detail::reshaped_by_constant(rewriter, get<"x">(match), match.root().shape());
    return reshaped ? rewriter.replace(reshaped) : rewriter.decline("it moves several dynamic sizes");
  }
};

/// To bound the work, a call with more than 128 operands or users is considered only from the Transpose that
/// its oldest users lead to.
struct CancelTransposes {
  static constexpr std::string_view description =
      "Runs elementwise calls in another layout where that leaves fewer Transposes";
  static constexpr auto pattern = call<op::Transpose>(any<>(has_static_rank));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    detail::LayoutRegion region(match.root());
    return region.cost() < 0 ? region.turn(rewriter) : rewriter.decline("as many Transposes would be left");
  }
};

struct SinkTranspose {
  static constexpr std::string_view description = "Moves a Transpose past the elementwise call that uses it";
  static constexpr auto has_transposed_operand =
      predicate("an elementwise call on a Transpose", [](Node call) {
        const Operands x = call.inputs();
        return has(call.op().traits, Traits::elementwise) &&
               std::any_of(x.begin(), x.end(), [](Node operand) { return operand.is<op::Transpose>(); });
      });
  static constexpr auto pattern = any<"call">(has_transposed_operand);

  static bool rewrite(Node call, Rewriter& rewriter) {
    Extents order;
    for (const Node operand : call.inputs()) {
      if (order.empty()) order = detail::order_of(operand);
    }
    for (const Node operand : call.inputs()) {
      if (!detail::is_one_element(operand) && !operand.is<Constant>() && detail::order_of(operand) != order)
        return rewriter.decline(operand, " is not transposed alike");
    }
    return !order.empty() &&
           detail::run_in_order(rewriter, detail::undoing(order), [](Node /*transpose*/) {});
  }
};

/// A MatMul of a DequantizeLinear stays, since runtimes fuse those two.
struct FoldTransposeIntoGemm {
  static constexpr std::string_view description =
      "A product with a transposed matrix becomes Gemm with that flag";
  static constexpr auto pattern = call<op::Gemm, op::MatMul>(any<>(has_rank(2)), any<>(has_rank(2)), rest<>)
                                      .where(is_float && detail::not_quantized);

  static bool rewrite(Node product, Rewriter& rewriter) {
    op::Gemm gemm = product.is<op::Gemm>() ? *product.as<op::Gemm>() : op::Gemm{};
    const auto untransposed = [](Node matrix, bool& is_transposed) {
      const auto transpose = matrix.as<op::Transpose>();
      if (!transpose || detail::axis_order(transpose) != Extents{1, 0}) return matrix;
      is_transposed = !is_transposed;
      return transpose.input(0);
    };
    std::vector<Node> operands = product.inputs().to_vector();
    operands[0] = untransposed(operands[0], gemm.trans_a);
    operands[1] = untransposed(operands[1], gemm.trans_b);
    return operands != product.inputs().to_vector() && rewriter.replace(rewriter.call(gemm, operands));
  }
};

}  // namespace graft::passes
