#pragma once

// Rules that merge, move and cancel Transposes.

#include <graft/ops/matrix.hpp>
#include <graft/passes/detail/compressed_weights.hpp>
#include <graft/passes/detail/layout_region.hpp>
#include <graft/passes/detail/reshaping.hpp>
#include <graft/rewrite.hpp>

namespace graft {
namespace detail {

inline bool sink_transpose(Rewriter& rewriter) {
  const Node call = rewriter.root();
  std::vector<Node> operands = call.inputs().to_vector();
  const auto first =
      std::find_if(operands.begin(), operands.end(), [](Node x) { return x.is<op::Transpose>(); });
  if (first == operands.end()) return false;
  const Extents order = axis_order(first->as<op::Transpose>());
  if (order.empty() || !ignores_order(call, order.size()))
    return rewriter.decline("the order of its axes matters");
  const Extents back = undoing(order);
  for (Node& operand : operands) {
    const auto transpose = operand.as<op::Transpose>();
    if (transpose && axis_order(transpose) == order) {
      operand = transpose.input(0);
    } else if (!is_one_element(operand)) {
      if (!operand.is<Constant>()) return rewriter.decline(operand, " is not transposed alike");
      operand = constant_in_order(rewriter, *operand.as<Constant>(), back);
    }
  }
  return rewriter.replace(rewriter.call(op::Transpose{order}, call_in_order(rewriter, call, back, operands)));
}

inline bool fold_transposes_into_gemm(Rewriter& rewriter) {
  const Node product = rewriter.root();
  op::Gemm gemm = product.is<op::Gemm>() ? *product.as<op::Gemm>() : op::Gemm{};
  const auto untransposed = [](Node matrix, bool& is_transposed) {
    const auto transpose = matrix.as<op::Transpose>();
    if (!transpose || axis_order(transpose) != Extents{1, 0}) return matrix;
    is_transposed = !is_transposed;
    return transpose.input(0);
  };
  std::vector<Node> operands = product.inputs().to_vector();
  operands[0] = untransposed(operands[0], gemm.trans_a);
  operands[1] = untransposed(operands[1], gemm.trans_b);
  return operands != product.inputs().to_vector() && rewriter.replace(rewriter.call(gemm, operands));
}

}  // namespace detail

namespace passes {

using namespace pattern;

struct MergeTransposes {
  static constexpr std::string_view description = "Two Transposes become one, or none";
  static constexpr auto pattern =
      call<op::Transpose>(bind<"inner">(call<op::Transpose>(any<>).where(has_static_rank)));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return rewriter.replace(
        detail::in_order(rewriter, get<"inner">(match), detail::axis_order(match.root())));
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
  static constexpr auto pattern = any<>(
      predicate("an elementwise call", [](Node call) { return has(call.op().traits, Traits::elementwise); }));

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) { return detail::sink_transpose(rewriter); }
};

struct FoldTransposeIntoGemm {
  static constexpr std::string_view description =
      "A product with a transposed matrix becomes Gemm with that flag";
  static constexpr auto pattern = call<op::Gemm, op::MatMul>(any<>(has_rank(2)), any<>(has_rank(2)), rest<>)
                                      .where(is_float && detail::not_quantized);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    return detail::fold_transposes_into_gemm(rewriter);
  }
};

}  // namespace passes
}  // namespace graft
