#pragma once

// Two steps from a convolution of two-level values to one on single bits.

#include <graft/eval/ov/quantization.hpp>
#include <graft/passes/detail/grouped_weights.hpp>
#include <graft/passes/detail/quantizer.hpp>

namespace graft::passes {
namespace detail {

inline constexpr auto is_ungrouped =
    predicate("no groups", [](Node conv) { return !is_grouped_convolution(conv); });

inline constexpr auto is_sole_binarizer = predicate("two levels and one use", [](Node node) {
  return node.as<op::ov::FakeQuantize>()->levels == 2 && node.use_count() == 1;
});

inline constexpr auto binarized_input = fake_quantize_of(any<>).where(is_sole_binarizer);

/// Values for each filter, or one for all, laid out for the result of a convolution of that rank.
inline Tensor for_each_filter(const Tensor& values, std::size_t rank) {
  Extents extents(rank - 1, 1);
  extents[0] = std::ssize(values);
  return values.reshaped(std::move(extents));
}

inline bool varies_by_filter_at_most(Node limit, Node weights) {
  const Dim count = limit.shape().element_count();
  return count.is(1) || (limit.shape().has_rank(weights.shape().rank()) && limit.shape()[0] == count);
}

/// Whether the weights become w or -w, with one w for each filter that is not 0.
inline bool gives_symmetric_filters(Quantizer weights) {
  for (const Node* limit : weights.limits()) {
    if (!has_stored_value(*limit) || !varies_by_filter_at_most(*limit, weights.x)) return false;
  }
  return holds_only(real_quotient(stored_value(weights.output_low), stored_value(weights.output_high)), -1);
}

/// The one number that the activations' high output is, if their low output is 0 or its negative.
inline std::optional<double> activation_magnitude(const Quantizer& activations) {
  if (!activations.has_stored_inputs() || !activations.has_stored_outputs()) return std::nullopt;
  const Tensor highs = stored_value(activations.output_high);
  const double high = highs.size() > 0 ? highs.at(0) : 0;
  const bool fits = activations.has_outputs(0, high) || activations.has_outputs(-high, high);
  return fits && high != 0 && std::isfinite(high) ? std::optional(high) : std::nullopt;
}

/// A set bit for each positive element.
inline Tensor bits_of_signs(const Tensor& signs) {
  return Tensor::generate_bytes(ElementType::u1, signs.extents(), [&](std::span<std::byte> out) {
    std::fill(out.begin(), out.end(), std::byte{0});
    for (std::size_t i = 0; i < signs.size(); ++i) {
      if (signs.at(i) > 0) out[i / 8] |= std::byte{1} << (i % 8);
    }
  });
}

}  // namespace detail

struct BinarizeWeights {
  static constexpr Synopsis synopsis{"Conv(FakeQuantize(x), FakeQuantize(W)), both of two levels",
                                     "A Conv with weights and activations of magnitude 1, then scaled",
                                     Exactness::rounding, "OpenVINO"};
  static constexpr auto weights =
      detail::fake_quantize_of(any<>(detail::is_stored)).where(detail::is_sole_binarizer);
  static constexpr auto pattern =
      call<op::Conv>(detail::binarized_input, weights).where(detail::is_ungrouped);

  static bool rewrite(Call<op::Conv> conv, Rewriter& rewriter) {
    detail::Quantizer activations = detail::Quantizer::of(conv.input(0));
    const detail::Quantizer weights = detail::Quantizer::of(conv.input(1));
    const auto magnitude = detail::activation_magnitude(activations);
    if (!magnitude) return rewriter.decline("the activations are not 0 or a, nor -a or a, for one number a");
    if (!detail::gives_symmetric_filters(weights))
      return rewriter.decline("the weights are not -w or w, for one number w in each filter");

    const ElementType type = conv.element_type();
    activations.output_low = rewriter.scalar(type, activations.has_outputs(0, *magnitude) ? 0 : -1);
    activations.output_high = rewriter.scalar(type, 1);
    const std::array operands{detail::stored_value(weights.x), detail::stored_value(weights.input_low),
                              detail::stored_value(weights.input_high), Tensor::scalar(-1.0),
                              Tensor::scalar(1.0)};
    const Node signs = rewriter.constant(detail::fake_quantized(Inputs(operands), 2));
    const Node counts = rewriter.register_new_node(rewriter.call(*conv, activations.build(rewriter), signs));
    const Node scaled = rewriter.call<op::Mul>(counts, *magnitude);
    const Tensor scales = detail::cast(detail::stored_value(weights.output_high), type);
    return rewriter.replace(
        rewriter.call<op::Mul>(scaled, detail::for_each_filter(scales, signs.shape().rank())));
  }
};

struct ConvToBinaryConv {
  static constexpr Synopsis synopsis{"Conv(FakeQuantize(x), W), of two levels and with weights of -1 or 1",
                                     "BinaryConvolution", Exactness::exact, "OpenVINO"};
  static constexpr auto pattern =
      call<op::Conv>(detail::binarized_input, any<>(detail::is_stored&& has_rank(4)))
          .where(detail::is_ungrouped);

  static bool rewrite(Call<op::Conv> conv, Rewriter& rewriter) {
    detail::Quantizer activations = detail::Quantizer::of(conv.input(0));
    const bool is_signed = activations.has_outputs(-1, 1);
    if (!is_signed && !activations.has_outputs(0, 1))
      return rewriter.decline("the activations are not 0 or 1, nor -1 or 1");
    const Tensor signs = detail::stored_value(conv.input(1));
    if (!detail::every_element(signs, [](double value) { return value == 1 || value == -1; }))
      return rewriter.decline("a weight is not -1 or 1");

    const ElementType type = conv.element_type();
    // 0 and -1 are the same to a BinaryConvolution, but OpenVINO's CPU plugin reads only 0 and 1 rightly.
    if (is_signed) activations.output_low = rewriter.scalar(type, 0);
    const Node bits = is_signed ? activations.build(rewriter) : conv.input(0);
    const op::ov::BinaryConvolution binary{conv->auto_pad,           conv->dilations, conv->kernel_shape,
                                           is_signed ? 0.0F : -1.0F, conv->pads,      conv->strides};
    const Node counts = rewriter.call(binary, bits, detail::bits_of_signs(signs));
    if (is_signed) return rewriter.replace(counts);
    // An activation a was read as 2a - 1.
    const Tensor sums =
        detail::for_each_filter(detail::cast(detail::filter_sums(signs, 1), type), signs.rank());
    return rewriter.replace(rewriter.call<op::Mul>(rewriter.call<op::Add>(counts, sums), 0.5));
  }
};

}  // namespace graft::passes
