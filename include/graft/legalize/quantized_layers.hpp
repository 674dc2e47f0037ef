#pragma once

// Calls between Dequantize and Quantize become TFLite's quantised ones, wherever the model's target has
// those. Rounding may put a result on the next level. The rules are for sweeps, and none is among
// `legal::Rules`.

#include <graft/legalize/detail/levels.hpp>
#include <graft/ops/fused.hpp>

namespace graft::legal {
namespace detail {

inline Node quantized_call(Builder& builder, Node like, std::span<const Node> operands,
                           const LinearLevels& levels) {
  return labeled(builder.call(op::Quantized{AnyOp::of(like), levels.type, levels.quantization}, operands),
                 like);
}

/// The same reals in signed integers of that width.
inline LinearLevels as_signed(LinearLevels levels) {
  if (levels.type != ElementType::u8 && levels.type != ElementType::u4) return levels;
  levels.type = levels.type == ElementType::u8 ? ElementType::i8 : ElementType::i4;
  for (std::int64_t& zero_point : levels.quantization.zero_points)
    zero_point += static_cast<std::int64_t>(levels.lowest());
  return levels;
}

}  // namespace detail

/// A DequantizeLinear of weights, or of a QuantizeLinear alike, gets an operand of a quantised type.
struct LevelsInTypes {
  static constexpr auto pattern = call<op::DequantizeLinear>(any<"x">, rest<>);

  /// Kernels take unsigned bytes only if the weights are unsigned too, with one scale.
  bool makes_signed = true;

  bool rewrite(Node root, Node x, Rewriter& rewriter) const {
    const auto given = detail::LinearLevels::of(root);
    if (!given) return rewriter.decline("the scales are in blocks, or not constant");
    const detail::LinearLevels levels =
        makes_signed || given->type == ElementType::u4 ? detail::as_signed(*given) : *given;
    if (const auto weights = x.as<Constant>()) {
      const Tensor stored =
          levels.type == given->type
              ? *weights
              : Tensor::generate_bytes(levels.type, weights->extents(), [&](std::span<std::byte> out) {
                  std::ranges::transform(weights->bytes(), out.begin(), [&](std::byte level) {
                    return level ^ (levels.is_byte() ? std::byte{0x80} : std::byte{0x88});
                  });
                });
      return rewriter.replace(rewriter.call<op::Dequantize>(rewriter.constant(stored, levels.quantization)));
    }
    if (!x.is<op::QuantizeLinear>() || detail::LinearLevels::of(x) != given || !levels.is_byte())
      return rewriter.decline("it undoes no QuantizeLinear to bytes");
    const Node stored = rewriter.call(op::Quantize{levels.type, levels.quantization}, x.input(0));
    stored.set_name(x.name());
    return rewriter.replace(rewriter.call<op::Dequantize>(stored));
  }
};

/// Moves a call that only rearranges elements before a Dequantize, so that it works on the integers.
struct MoveQuantized {
  static constexpr auto pattern =
      any<>(predicate("a call that keeps the levels of a Dequantize", [](Node call) {
        return detail::keeps_levels(call) && call.input(0).is<op::Dequantize>() &&
               call.input(0).input(0).type().is_quantized();
      }));

  static bool rewrite(Node root, Rewriter& rewriter) {
    const Node stored = root.input(0).input(0);
    if (stored.type().quantization().is_per_axis()) return rewriter.decline("it has several scales");
    std::vector<Node> operands = detail::operands_with(root, 0, stored);
    if (root.is<op::Pad>() && root.input(2)) operands[2] = {};
    const Node moved =
        detail::quantized_call(rewriter, root, operands, detail::LinearLevels::of(stored.type()));
    if (!root.type().is_tuple()) return rewriter.replace(rewriter.call<op::Dequantize>(moved));
    return detail::replace_members(rewriter, [&](Call<op::TupleGetItem> item) {
      return rewriter.call<op::Dequantize>(rewriter.call(*item, moved));
    });
  }
};

/// A Quantize takes in the call before it, if all of that call's reals are dequantised.
struct FormQuantizedCall {
  static constexpr auto pattern = call<op::Quantize>(any<"x">(has_type(ElementType::f32)));

  static bool rewrite(Node root, Node x, Rewriter& rewriter) {
    const Node result = quantized(rewriter, x, detail::LinearLevels::of(root.type()), 8);
    return result ? rewriter.replace(result) : rewriter.decline("some reals were never quantised");
  }

 private:
  static bool is_dequantized(Node x) { return x.is<op::Dequantize>() && x.input(0).type().is_quantized(); }
  static bool is_layer(Node x) {
    return detail::is_call_of<op::ChannelsLastConv, op::ChannelsLastDepthwiseConv,
                              op::ChannelsLastConvTranspose, op::FullyConnected>(x);
  }

  static Node quantized(Builder& builder, Node x, const detail::LinearLevels& levels, int depth) {
    if (is_dequantized(x)) {
      return detail::LinearLevels::of(x.input(0).type()) == levels
                 ? x.input(0)
                 : Node(builder.call(op::Quantize{levels.type, levels.quantization}, x.input(0)));
    }
    if (x.kind() != NodeKind::call || x.use_count() != 1 || x.is<op::TupleGetItem>() ||
        levels.quantization.is_per_axis() || depth == 0)
      return {};
    std::vector<Node> operands = x.inputs().to_vector();
    // Rounding commutes with these.
    if (detail::keeps_levels(x) || detail::is_call_of<op::Relu, op::Clip, op::Concat>(x)) {
      for (Node& operand : std::span(operands).first(x.is<op::Concat>() ? operands.size() : 1)) {
        if (operand = quantized(builder, operand, levels, depth - 1); !operand) return {};
      }
      const Node result = detail::quantized_call(builder, x, operands, levels);
      if (detail::is_call_of<op::Relu, op::Clip>(x)) mark_fused(result);
      return result;
    }
    if (x.is<op::Add>()) {
      for (const std::size_t side : {0U, 1U}) {
        const Node layer = x.input(side);
        if (is_layer(layer) && !layer.input(2) && layer.use_count() == 1 &&
            is_bias_of(layer, x.input(1 - side)))
          return quantized_layer(builder, layer, x.input(1 - side), levels);
      }
    }
    if (is_layer(x)) return quantized_layer(builder, x, x.input(2), levels);
    if (!suits_fixed_levels(x, levels)) return {};
    for (Node& operand : operands) {
      if (!operand || operand.element_type() != ElementType::f32) continue;
      if (is_dequantized(operand) && operand.input(0).type().quantization().is_per_axis()) return {};
      if (!is_dequantized(operand) || operand.input(0).element_type() != levels.type) return {};
      operand = operand.input(0);
    }
    return detail::quantized_call(builder, x, operands, levels);
  }

  /// These kernels refuse a scale that is not a power of two, however near.
  static bool suits_fixed_levels(Node x, const detail::LinearLevels& levels) {
    int exponent = 0;
    return !detail::is_call_of<op::Softmax, op::LogSoftmax, op::Sigmoid, op::Tanh, op::LpNormalization,
                               op::ov::NormalizeL2>(x) ||
           std::frexp(levels.quantization.scales[0], &exponent) == 0.5;
  }

  static bool is_bias_of(Node layer, Node addend) {
    const Shape& shape = addend.shape();
    return (is_dequantized(addend) ? addend.input(0) : addend).is<Constant>() && shape.rank() > 0 &&
           shape.element_count() == layer.shape()[-1] && shape[-1] == layer.shape()[-1] &&
           broadcasts_into(shape, layer.shape());
  }

  static Node quantized_layer(Builder& builder, Node layer, Node bias, const detail::LinearLevels& levels) {
    if (!is_dequantized(layer.input(0)) || !is_dequantized(layer.input(1))) return {};
    const Node x = layer.input(0).input(0), weights = layer.input(1).input(0);
    if (x.element_type() != levels.type || !weights.is<Constant>()) return {};
    std::vector operands{x, weights};
    if (bias && !operands.emplace_back(in_steps(builder, bias, x.type().quantization().scales[0],
                                                weights.type().quantization())))
      return {};
    return detail::quantized_call(builder, layer, operands, levels);
  }

  /// A kernel adds its bias to the sums, so it must count their steps.
  static Node in_steps(Builder& builder, Node bias, float input_scale, const Quantization& weights) {
    const auto stored = (is_dequantized(bias) ? bias.input(0) : bias).as<Constant>();
    if (!stored || (weights.is_per_axis() && weights.scales.size() != stored->size())) return {};
    const Quantization& own = stored.type().quantization();
    if (own.is_per_axis() && own.scales.size() != stored->size()) return {};
    Quantization steps{weights.scales, std::vector<std::int64_t>(weights.scales.size())};
    for (float& scale : steps.scales) scale *= input_scale;
    std::vector<std::int32_t> counts(stored->size());
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const double step = steps.scales[i % steps.scales.size()];
      const double real =
          own ? detail::LinearLevels::of(stored.type()).real_at(stored->at(i), i % own.scales.size())
              : stored->at(i);
      const double count = std::round(real / step);
      if (!(std::abs(count) <= INT32_MAX)) return {};
      counts[i] = static_cast<std::int32_t>(count);
    }
    return builder.constant(Tensor::list(counts), steps);
  }
};

}  // namespace graft::legal
