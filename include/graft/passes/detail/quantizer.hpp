#pragma once

// What the rules about FakeQuantize share.

#include <array>
#include <graft/ops/ov/quantization.hpp>
#include <graft/passes/detail/stored_values.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes::detail {

/// A FakeQuantize taken apart, to be built again with some parts changed.
struct Quantizer {
  std::int64_t levels;
  Node x;
  Node input_low;
  Node input_high;
  Node output_low;
  Node output_high;

  static Quantizer of(Node call) {
    return {call.as<op::ov::FakeQuantize>()->levels,
            call.input(0),
            call.input(1),
            call.input(2),
            call.input(3),
            call.input(4)};
  }

  std::array<Node*, 4> limits() { return {&input_low, &input_high, &output_low, &output_high}; }

  bool has_stored_inputs() const { return has_stored_value(input_low) && has_stored_value(input_high); }
  bool has_stored_outputs() const { return has_stored_value(output_low) && has_stored_value(output_high); }

  bool has_outputs(double low, double high) const {
    return has_stored_outputs() && holds_only(stored_value(output_low), low) &&
           holds_only(stored_value(output_high), high);
  }

  [[gnu::noinline]] Node build(Builder& builder) const {
    return builder.call(op::ov::FakeQuantize{levels}, x, input_low, input_high, output_low, output_high);
  }

  /// Declines if `finite_constant` has left a limit empty.
  bool replace_root(Rewriter& rewriter) const {
    if (!input_low || !input_high || !output_low || !output_high)
      return rewriter.decline("a new limit would not be finite");
    return rewriter.replace(build(rewriter));
  }
};

/// A floating-point FakeQuantize of `x`.
constexpr auto fake_quantize_of(const auto& x) {
  return call<op::ov::FakeQuantize>(x, rest<>).where(is_float);
}

inline constexpr auto sole_quantizer = bind<"quantizer">(fake_quantize_of(any<>).where(used_once));

inline bool decline_widening(Rewriter& rewriter, Node operand, Node data) {
  return rewriter.decline("an operand of shape ", operand.shape(), " may widen ", data.shape());
}

/// Puts the output limits through `(limit - zero_point) * scale`, and replaces the root with the result.
/// The zero point may be omitted.
inline bool dequantize_outputs(Quantizer quantizer, Node zero_point, Node scale, Rewriter& rewriter) {
  for (const Node operand : {zero_point, scale}) {
    if (operand && !broadcasts_into(operand.shape(), quantizer.x.shape()))
      return decline_widening(rewriter, operand, quantizer.x);
  }
  const ElementType type = quantizer.x.element_type();
  for (Node* limit : {&quantizer.output_low, &quantizer.output_high}) {
    if (has_stored_value(*limit) && has_stored_value(scale) &&
        (!zero_point || has_stored_value(zero_point))) {
      const Tensor old = stored_value(*limit);
      const Tensor shifted = zero_point ? real_difference(old, stored_value(zero_point)) : old;
      *limit = finite_constant(rewriter, real_product(shifted, stored_value(scale)), type);
    } else {
      const Node old = cast_if_needed(rewriter, *limit, type);
      *limit = rewriter.call<op::Mul>(zero_point ? rewriter.call<op::Sub>(old, zero_point) : old, scale);
    }
  }
  return quantizer.replace_root(rewriter);
}

}  // namespace graft::passes::detail
