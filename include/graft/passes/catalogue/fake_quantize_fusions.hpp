#pragma once

// Rules that move what comes before or after a FakeQuantize into its limits.

#include <graft/ops/activation.hpp>
#include <graft/passes/detail/quantizer.hpp>

namespace graft::passes {
namespace detail {

/// Runtimes have fast kernels only for limits that vary along the batch or the channels.
inline bool varies_on_a_leading_axis_at_most(const Tensor& values) {
  const std::int64_t count = std::ssize(values);
  const Extents& extents = values.extents();
  return count == 1 || extents[0] == count || (extents.size() > 1 && extents[1] == count);
}

/// Whether rounding has left every input range that had a width with one.
inline bool keeps_input_ranges(const Quantizer& before, const Quantizer& after) {
  const auto widths = [](const Quantizer& quantizer) {
    return real_difference(stored_value(quantizer.input_high), stored_value(quantizer.input_low));
  };
  const auto is_kept = [](double old, double now) { return old == 0 || now != 0 ? 1.0 : 0.0; };
  return holds_only(zip_reals(widths(before), widths(after), is_kept), 1);
}

/// For a root that quantises some function of `x` and `operand`, of which `undo` is the inverse.
inline bool absorb_into_input_limits(Node x, Node operand, Tensor (*undo)(const Tensor&, const Tensor&),
                                     Rewriter& rewriter) {
  const Quantizer before = Quantizer::of(rewriter.root());
  if (!before.has_stored_inputs()) return rewriter.decline("the input limits are not constant");
  if (!broadcasts_into(operand.shape(), x.shape())) return decline_widening(rewriter, operand, x);
  const Tensor values = stored_value(operand);
  if (!varies_on_a_leading_axis_at_most(values))
    return rewriter.decline("a constant of shape ", operand.shape(), " does not vary on axis 0 or 1 alone");
  Quantizer after = before;
  after.x = x;
  for (Node* limit : {&after.input_low, &after.input_high})
    *limit = finite_constant(rewriter, undo(stored_value(*limit), values), x.element_type());
  if (after.input_low && after.input_high && !keeps_input_ranges(before, after))
    return rewriter.decline("the new input limits would round to one number");
  return after.replace_root(rewriter);
}

}  // namespace detail

struct AddFakeQuantizeFusion {
  static constexpr Synopsis synopsis{"FakeQuantize(x + c)",
                                     "FakeQuantize(x), with c taken off the input limits",
                                     Exactness::rounding, "OpenVINO"};
  static constexpr auto pattern =
      detail::fake_quantize_of((any<"x"> + any<"c">(detail::is_stored)).where(used_once));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return detail::absorb_into_input_limits(get<"x">(match), get<"c">(match), detail::real_difference,
                                            rewriter);
  }
};

struct MulFakeQuantizeFusion {
  static constexpr Synopsis synopsis{"FakeQuantize(x * c), c > 0",
                                     "FakeQuantize(x), with the input limits divided by c",
                                     Exactness::rounding, "OpenVINO"};
  static constexpr auto pattern =
      detail::fake_quantize_of((any<"x"> * any<"c">(detail::is_stored)).where(used_once));

  static bool rewrite(Node x, Node factor, Rewriter& rewriter) {
    if (bit_width(x.element_type()) < 32)
      return rewriter.decline("the limits would lose digits in ", x.element_type());
    if (!detail::every_element(detail::stored_value(factor), [](double value) { return value > 0; }))
      return rewriter.decline("the factor is not positive everywhere");
    return detail::absorb_into_input_limits(x, factor, detail::real_quotient, rewriter);
  }
};

struct ReluFakeQuantizeFusion {
  static constexpr Synopsis synopsis{"FakeQuantize(Relu(x)), with no input limit below 0", "FakeQuantize(x)",
                                     Exactness::exact, "OpenVINO"};
  static constexpr auto pattern = detail::fake_quantize_of(call<op::Relu>(any<>).where(used_once));

  static bool rewrite(Rewriter& rewriter) {
    detail::Quantizer quantizer = detail::Quantizer::of(rewriter.root());
    if (!quantizer.has_stored_inputs()) return rewriter.decline("the input limits are not constant");
    for (const Node limit : {quantizer.input_low, quantizer.input_high}) {
      if (!detail::every_element(detail::stored_value(limit), [](double value) { return value >= 0; }))
        return rewriter.decline("an input limit is negative");
    }
    quantizer.x = quantizer.x.input(0);
    return quantizer.replace_root(rewriter);
  }
};

struct FakeQuantizeMulFusion {
  static constexpr Synopsis synopsis{"FakeQuantize(x) * c", "FakeQuantize(x), with the output limits times c",
                                     Exactness::rounding, "OpenVINO"};
  static constexpr auto pattern = (detail::sole_quantizer * any<"c">(detail::is_stored)).where(used_once);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return detail::dequantize_outputs(detail::Quantizer::of(get<"quantizer">(match)), Node(), get<"c">(match),
                                      rewriter);
  }
};

}  // namespace graft::passes
