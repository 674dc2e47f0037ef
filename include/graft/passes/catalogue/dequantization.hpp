#pragma once

// Rules that go between a FakeQuantize and the casts and arithmetic that spell the same thing.

#include <graft/ops/math.hpp>
#include <graft/passes/detail/compressed_weights.hpp>
#include <graft/passes/detail/quantizer.hpp>
#include <graft/passes/detail/spelling.hpp>

namespace graft::passes {
namespace detail {

/// The widest type among x and the limits.
inline ElementType widest_type(Node quantizer) {
  ElementType widest = quantizer.element_type();
  for (const Node operand : quantizer.inputs()) {
    const ElementType type = operand.element_type();
    if (is_floating(type) && bit_width(type) > bit_width(widest)) widest = type;
  }
  return widest;
}

}  // namespace detail

struct ConvertQuantizeDequantize {
  static constexpr Synopsis synopsis{"(Cast(Cast to 8 bits(FakeQuantize(x))) - z) * s",
                                     "FakeQuantize(x), with z and s in the output limits",
                                     Exactness::rounding, "OpenVINO"};
  static constexpr auto bytes =
      bind<"bytes">(call<op::Cast>(detail::fake_quantize_of(any<>(has_static_rank))).where(used_once));
  static constexpr auto pattern =
      (call<op::Cast>(bytes).where(used_once) - any<"z">).where(used_once) * any<"s">;

  static bool rewrite(Node bytes, Node zero_point, Node scale, Rewriter& rewriter) {
    detail::Quantizer quantizer = detail::Quantizer::of(bytes.input(0));
    const ElementType type = bytes.element_type();
    if (type != ElementType::i8 && type != ElementType::u8) return rewriter.decline(type, " is not i8 or u8");
    if (quantizer.x.element_type() != ElementType::f32 || rewriter.root().element_type() != ElementType::f32)
      return rewriter.decline("the values are not f32");
    const double lowest = type == ElementType::i8 ? -128 : 0;
    if (quantizer.levels != 256 || !quantizer.has_outputs(lowest, lowest + 255))
      return rewriter.decline("the levels are not the values of ", type);
    quantizer.output_low = rewriter.scalar(ElementType::f32, lowest);
    quantizer.output_high = rewriter.scalar(ElementType::f32, lowest + 255);
    return detail::dequantize_outputs(quantizer, zero_point, scale, rewriter);
  }
};

struct WeightsDequantizeToFakeQuantize {
  static constexpr Synopsis synopsis{"(Cast(W) - z) * s for i8 weights, with or without z",
                                     "FakeQuantize(Cast(W))", Exactness::rounding, "OpenVINO"};
  static constexpr auto reals = call<op::Cast>(constant<"w">(has_type(ElementType::i8))).where(is_float);
  static constexpr auto pattern =
      optional<op::Sub>(reals, any<"z">(detail::is_stored)) * any<"s">(detail::is_stored);

  static bool rewrite(Constant weights, Node zero_point, Node scale, Rewriter& rewriter) {
    if (weights->size() == 0) return rewriter.decline("there are no weights");
    const ElementType type = rewriter.root().element_type();
    const bool is_symmetric = detail::every_element(*weights, [](double value) { return value != -128; });
    const Node low = rewriter.scalar(type, is_symmetric ? -127 : -128);
    const Node high = rewriter.scalar(type, 127);
    // A new Cast, since the old one may be marked as not to be folded.
    const Node reals = rewriter.call(op::Cast{type}, weights);
    return detail::dequantize_outputs({is_symmetric ? 255 : 256, reals, low, high, low, high}, zero_point,
                                      scale, rewriter);
  }
};

struct DisableConvertConstantFoldingOnConstPath {
  static constexpr Synopsis synopsis{"A Cast of a constant that feeds Sub or Mul",
                                     "The same, marked for ConstantFolding to leave alone", Exactness::marker,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = call<op::Cast>(constant<>).where(used_once);

  /// The constant must have one of these types. Empty means any.
  std::vector<ElementType> source_types = {};

  bool rewrite(Node old, Rewriter& rewriter) const {
    if (detail::has_mark(old, detail::no_folding_mark)) return rewriter.decline("it is marked already");
    if (!detail::is_shifted_or_scaled(old)) return rewriter.decline("its user is no Sub or Mul");
    const std::array source{old.input(0)};
    const ElementType type = source[0].element_type();
    if (!source_types.empty() &&
        std::find(source_types.begin(), source_types.end(), type) == source_types.end())
      return rewriter.decline(type, " is not among the source types");
    // The mark goes on a copy, so that nothing changes unless the rewrite is committed.
    const Node marked = detail::spelled_like(rewriter.call_like(old, source), old);
    marked.set_metadata({{}, {{std::string(detail::no_folding_mark), {}}}});
    return rewriter.replace(marked);
  }
};

struct FakeQuantizeDecomposition {
  static constexpr Synopsis synopsis{"FakeQuantize(x) with constant limits",
                                     "Round((min(max(x, low), high) - low) * a) * b + output low",
                                     Exactness::rounding, "OpenVINO"};
  static constexpr auto pattern = detail::fake_quantize_of(any<>);

  /// The low limit is taken off before scaling, which keeps the digits of a narrow range far from zero.
  static bool rewrite(Rewriter& rewriter) {
    const detail::Quantizer quantizer = detail::Quantizer::of(rewriter.root());
    if (!quantizer.has_stored_inputs() || !quantizer.has_stored_outputs())
      return rewriter.decline("the limits are not constant");
    const Tensor width = detail::real_difference(detail::stored_value(quantizer.input_high),
                                                 detail::stored_value(quantizer.input_low));
    if (!detail::every_element(width, [](double value) { return value > 0; }))
      return rewriter.decline("an input range is empty or inverted");
    const ElementType type = detail::widest_type(rewriter.root());
    const Tensor steps = Tensor::scalar(static_cast<double>(quantizer.levels - 1));
    if (detail::cast(steps, type).at(0) != steps.at(0))
      return rewriter.decline(type, " cannot count ", quantizer.levels, " levels");
    const Tensor span = detail::real_difference(detail::stored_value(quantizer.output_high),
                                                detail::stored_value(quantizer.output_low));
    const Node to_steps = detail::finite_constant(rewriter, detail::real_quotient(steps, width), type);
    const Node from_steps = detail::finite_constant(rewriter, detail::real_quotient(span, steps), type);
    if (!to_steps || !from_steps || !detail::is_all_finite(detail::cast(width, type)) ||
        !detail::is_all_finite(detail::cast(span, type)))
      return rewriter.decline("a range or a scale would not be finite");

    const auto in_type = [&](Node limit) {
      return rewriter.constant(detail::cast(detail::stored_value(limit), type));
    };
    const Node low = in_type(quantizer.input_low);
    Node value = rewriter.call<op::Max>(detail::cast_if_needed(rewriter, quantizer.x, type), low);
    value = rewriter.call<op::Min>(value, in_type(quantizer.input_high));
    value = rewriter.call<op::Round>(rewriter.call<op::Mul>(rewriter.call<op::Sub>(value, low), to_steps));
    value = rewriter.call<op::Mul>(value, from_steps);
    value = rewriter.call<op::Add>(value, in_type(quantizer.output_low));
    return rewriter.replace(detail::cast_if_needed(rewriter, value, quantizer.x.element_type()));
  }
};

}  // namespace graft::passes
