#pragma once

// Rules that move constant arithmetic into the weights and bias of the layer before it.

#include <graft/passes/detail/affine.hpp>
#include <graft/rewrite.hpp>

namespace graft {
namespace detail {

/// With another user the layer would have to be computed twice.
template <class... Ops>
inline constexpr auto sole_layer = pattern::bind<"layer">(
    pattern::call<Ops...>(pattern::rest<>).where(pattern::used_once && pattern::is_float));

inline constexpr auto linear_layer =
    sole_layer<op::Conv, op::ConvTranspose, op::Gemm, op::LayerNormalization>;

inline bool fold_batch_norm(Call<op::BatchNormalization> norm, Rewriter& rewriter) {
  const Shape channels{norm.input(0).shape()[1]};
  std::array<Channels, 4> lists;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    auto values = per_channel(norm.input(i + 1), channels, 0, 1);
    if (!values || values->empty())
      return rewriter.decline("operand ", i + 1, " is not one constant for each channel");
    lists[i] = std::move(*values);
  }
  auto& [scale, shift, mean, variance] = lists;
  for (std::size_t i = 0; i < scale.size(); ++i) {
    scale[i] /= std::sqrt(variance[i] + norm->epsilon);
    shift[i] -= mean[i] * scale[i];
  }
  return LinearLayer(norm.input(0)).absorb({scale, shift}, rewriter);
}

/// For a root that is `call` plus, minus, times or divided by `operand`.
inline bool fold_arithmetic(Node call, Node operand, Rewriter& rewriter) {
  const Node root = rewriter.root();
  const LinearLayer layer(call);
  auto values = layer.channels_of(operand);
  if (!values || values->empty())
    return rewriter.decline("a constant of shape ", operand.shape(),
                            " is not one number for each channel of ", call.shape());
  for (double& value : *values) value = root.is<op::Div>() ? 1 / value : root.is<op::Sub>() ? -value : value;
  const bool scales = root.is<op::Mul>() || root.is<op::Div>();
  return layer.absorb(scales ? Affine{std::move(*values), {}} : Affine{{}, std::move(*values)}, rewriter);
}

}  // namespace detail

namespace passes {

using namespace pattern;

struct FoldBatchNorm {
  static constexpr std::string_view description =
      "Moves BatchNormalization into the Conv, ConvTranspose or Gemm before it";
  static constexpr auto pattern =
      call<op::BatchNormalization>(detail::sole_layer<op::Conv, op::ConvTranspose, op::Gemm>, constant<>,
                                   constant<>, constant<>, constant<>);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return detail::fold_batch_norm(match.root(), rewriter);
  }
};

struct FoldScale {
  static constexpr std::string_view description =
      "Moves a constant factor into the convolution, Gemm or LayerNormalization before it";
  static constexpr auto pattern = call<op::Mul, op::Div>(detail::linear_layer, constant<"factor">);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return detail::fold_arithmetic(get<"layer">(match), get<"factor">(match), rewriter);
  }
};

struct FoldBias {
  static constexpr std::string_view description =
      "Moves a constant addend into the convolution, Gemm or LayerNormalization before it";
  static constexpr auto pattern = call<op::Add, op::Sub>(detail::linear_layer, constant<"addend">);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return detail::fold_arithmetic(get<"layer">(match), get<"addend">(match), rewriter);
  }
};

struct FuseMatMulAdd {
  static constexpr std::string_view description = "A MatMul of two matrices plus a constant becomes Gemm";
  static constexpr auto a = any<"a">(has_rank(2));
  static constexpr auto b = any<"b">(has_rank(2));
  static constexpr auto addend_fits =
      predicate("an addend that does not widen the product", [](Node, const auto& match) {
        return broadcasts_into(get<"c">(match).shape(), get<"product">(match).shape());
      });
  static constexpr auto pattern =
      (bind<"product">(call<op::MatMul>(a, b).where(used_once && is_float)) + constant<"c">)
          .where(addend_fits);
  static constexpr auto replacement = call<op::Gemm>(a, b, constant<"c">);
};

using WeightFolding = GraphRewrite<FoldBatchNorm, FoldScale, FoldBias, FuseMatMulAdd>;

}  // namespace passes
}  // namespace graft
