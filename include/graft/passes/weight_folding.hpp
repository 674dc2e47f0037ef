#pragma once

// Rules that move constant arithmetic into the weights and bias of the layer beside it.

#include <graft/passes/detail/affine.hpp>
#include <graft/passes/detail/compressed_weights.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// Adding a large number and taking it away again is a way to round, which works only as a step of its own.
inline bool rounds_off_digits(Node addend) {
  const Tensor& values = *addend.as<Constant>();
  if (!is_computable(values.element_type())) return false;
  const int bits = bit_width(values.element_type());
  const double large = bits == 16 ? 0x1p7 : bits == 32 ? 0x1p12 : 0x1p26;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values.at(i)) >= large) return true;
  }
  return false;
}

inline constexpr auto is_modest =
    predicate("an addend too small to round the sum", [](Node addend) { return !rounds_off_digits(addend); });

/// Turns the constant of a Div into a factor, and that of a Sub into an addend.
inline void undo_inverse(Node arithmetic, Channels& values) {
  for (double& value : values)
    value = arithmetic.is<op::Div>() ? 1 / value : arithmetic.is<op::Sub>() ? -value : value;
}

/// For a root that is `call` plus, minus, times or divided by `operand`.
template <LayerOperands Taken = LayerOperands::constant>
bool fold_arithmetic(Node call, Node operand, Rewriter& rewriter) {
  const Node root = rewriter.root();
  const LinearLayer layer(call, Taken);
  auto values = layer.channels_of(operand);
  if (!values || values->empty())
    return rewriter.decline("a constant of shape ", operand.shape(),
                            " is not one number for each channel of ", call.shape());
  undo_inverse(root, *values);
  const bool scales = root.is<op::Mul>() || root.is<op::Div>();
  return layer.absorb(scales ? Affine{std::move(*values), {}} : Affine{{}, std::move(*values)}, rewriter);
}

/// For a FullyConnected of arithmetic on `x` and `operand`: the factor or addend of each column of its
/// weights.
inline std::optional<Channels> per_column(Node layer, Node x, Constant operand) {
  const Shape& shape = x.shape();
  const auto weights = layer.input(1).as<Constant>();
  if (!shape.has_rank() || shape.rank() == 0 || weights->size() == 0) return std::nullopt;
  const auto depth = static_cast<std::size_t>(weights->extents()[1]);
  auto values = per_channel(operand, shape, shape.rank() - 1, shape.rank());
  if (!values || (values->size() != depth && operand->size() != 1)) return std::nullopt;
  values = listed_channels(operand, depth);
  undo_inverse(layer.input(0), *values);
  return values;
}

}  // namespace detail

/// It leaves alone a layer that has another user, even one in a body, and weights that would overflow, or in
/// f16 underflow.
struct FoldBatchNorm {
  static constexpr std::string_view description =
      "Moves BatchNormalization into the Conv, ConvTranspose or Gemm before it";
  static constexpr auto pattern =
      call<op::BatchNormalization>(detail::sole_layer<op::Conv, op::ConvTranspose, op::Gemm>, constant<>,
                                   constant<>, constant<>, constant<>);
  static constexpr auto takes = names<>;

  static bool rewrite(Call<op::BatchNormalization> norm, Rewriter& rewriter) {
    const Shape channels{norm.input(0).shape()[1]};
    std::array<detail::Channels, 4> lists;
    for (std::size_t i = 0; i < lists.size(); ++i) {
      auto values = detail::per_channel(norm.input(i + 1), channels, 0, 1);
      if (!values || values->empty())
        return rewriter.decline("operand ", i + 1, " is not one constant for each channel");
      lists[i] = std::move(*values);
    }
    auto& [scale, shift, mean, variance] = lists;
    for (std::size_t i = 0; i < scale.size(); ++i) {
      scale[i] /= std::sqrt(variance[i] + norm->epsilon);
      shift[i] -= mean[i] * scale[i];
    }
    return detail::LinearLayer(norm.input(0)).absorb({scale, shift}, rewriter);
  }
};

/// The factor must be one number for each channel. Like FoldBatchNorm, it leaves alone a layer that has
/// another user, and weights that would overflow, or in f16 underflow.
struct FoldScale {
  static constexpr std::string_view description =
      "Moves a constant factor into the convolution, dense layer or normalisation before it";
  static constexpr auto pattern =
      call<op::Mul, op::Div>(detail::linear_layer<op::RMSNormalization>, constant<"factor">);
  static constexpr auto rewrite = detail::fold_arithmetic<>;
};

/// The addend must be one number for each channel, and the layer must have no other user. An addend of 4096
/// or more stays (128 in 16 bits, and 2^26 in f64), since adding a large number and taking it away again is a
/// way to round.
struct FoldBias {
  static constexpr std::string_view description =
      "Moves a constant addend into the convolution, dense layer or normalisation before it";
  static constexpr auto pattern =
      call<op::Add, op::Sub>(detail::linear_layer<>, constant<"addend">(detail::is_modest));
  static constexpr auto rewrite = detail::fold_arithmetic<>;
};

/// Shared weights are left alone, since the model would hold them twice.
struct FoldInputScale {
  static constexpr std::string_view description = "Moves a constant factor into the FullyConnected after it";
  static constexpr auto scaled =
      call<op::Mul, op::Div>(any<"x">(is_float), constant<"factor">).where(used_once);
  static constexpr auto pattern = call<op::FullyConnected>(scaled, constant<>(used_once), rest<>);

  static bool rewrite(Node layer, Node x, Constant factor, Rewriter& rewriter) {
    const auto scale = detail::per_column(layer, x, factor);
    if (!scale) return rewriter.decline("the factor is not one number for each column of the weights");
    const Tensor& old = *layer.input(1).as<Constant>();
    const Tensor weights = detail::scaled_weights(old, old.size() / scale->size(), *scale);
    if (!weights) return rewriter.decline("the weights would leave the range of ", layer.element_type());
    std::vector<Node> operands = layer.inputs().to_vector();
    operands[0] = x;
    operands[1] = rewriter.constant(weights);
    operands[1].set_name(layer.input(1).name());
    return rewriter.replace(rewriter.call_like(layer, operands));
  }
};

/// The new bias is the layer applied to the addend, which ConstantFolding then computes. A large addend
/// stays, as in FoldBias.
struct FoldInputBias {
  static constexpr std::string_view description = "Moves a constant addend into the FullyConnected after it";
  static constexpr auto shifted =
      call<op::Add, op::Sub>(any<"x">(has_type(ElementType::f32)), constant<"addend">(detail::is_modest))
          .where(used_once);
  static constexpr auto pattern = call<op::FullyConnected>(shifted, constant<>, or_absent(constant<>));

  static bool rewrite(Node layer, Node x, Constant addend, Rewriter& rewriter) {
    const auto shift = detail::per_column(layer, x, addend);
    const Tensor row =
        shift ? detail::channel_tensor(x.element_type(), {std::ssize(*shift)}, *shift) : Tensor();
    if (!row) return rewriter.decline("the addend is not one finite number for each column of the weights");
    std::vector<Node> operands = layer.inputs().to_vector();
    operands[0] = rewriter.constant(row);
    const Node bias = rewriter.call(op::FullyConnected{.keep_num_dims = true}, operands);
    return rewriter.replace(rewriter.call_like(layer, std::array{x, layer.input(1), bias}));
  }
};

/// A large addend stays, as in FoldBias. So does a MatMul of a DequantizeLinear, since runtimes fuse those
/// two.
struct FuseMatMulAdd {
  static constexpr std::string_view description = "A MatMul of two matrices plus a constant becomes Gemm";
  static constexpr auto a = any<"a">(has_rank(2));
  static constexpr auto b = any<"b">(has_rank(2));
  static constexpr auto addend_fits =
      predicate("an addend that does not widen the product", [](Node, const auto& match) {
        return broadcasts_into(get<"c">(match).shape(), get<"product">(match).shape());
      });
  static constexpr auto pattern = (bind<"product">(call<op::MatMul>(a, b).where(
                                       detail::used_once_beside_it && is_float && detail::not_quantized)) +
                                   constant<"c">(detail::is_modest))
                                      .where(addend_fits);
  static constexpr auto replacement = call<op::Gemm>(a, b, constant<"c">);
};

/// The rules that move constants into a layer's weights and bias.
using WeightFolding =
    GraphRewrite<FoldBatchNorm, FoldScale, FoldBias, FoldInputScale, FoldInputBias, FuseMatMulAdd>;

}  // namespace graft::passes
