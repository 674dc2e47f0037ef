#pragma once

#include <algorithm>
#include <cmath>
#include <graft/eval/convolution.hpp>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/ops/detail/unfused.hpp>
#include <graft/ops/ov/quantization.hpp>

namespace graft {
namespace detail::eval {

/// The limits that a FakeQuantize applies to one element.
struct QuantizationLimits {
  double input_low;
  double input_high;
  double output_low;
  double output_high;

  double apply(double x, std::int64_t levels) const {
    if (x <= std::min(input_low, input_high)) return output_low;
    if (x > std::max(input_low, input_high)) return output_high;
    const auto steps = static_cast<double>(levels - 1);
    const double step = std::nearbyint((x - input_low) / (input_high - input_low) * steps);
    return unfused(step / steps * (output_high - output_low)) + output_low;
  }
};

/// `operands` are x and its four limits.
inline Tensor fake_quantized(Inputs operands, std::int64_t levels) {
  const Tensor& x = operands[0];
  if (!is_floating(x.element_type())) fail_element_type(x.element_type());
  std::array<Tensor, 5> spread;
  for (std::size_t i = 0; i < spread.size(); ++i) spread[i] = expanded(operands[i], x.extents());
  const Tensor result = make_tensor<double>(x.extents(), [&](double* out) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const QuantizationLimits limits{spread[1].at(i), spread[2].at(i), spread[3].at(i), spread[4].at(i)};
      out[i] = limits.apply(x.at(i), levels);
    }
  });
  return cast(result, x.element_type());
}

/// The bits of a u1 tensor as 1 and -1.
inline Tensor signs_of_bits(const Tensor& bits) {
  return make_tensor<float>(bits.extents(), [&](float* out) {
    for (std::size_t i = 0; i < bits.size(); ++i)
      out[i] = (std::to_integer<unsigned>(bits.bytes()[i / 8]) >> (i % 8) & 1U) != 0 ? 1 : -1;
  });
}

/// `factor` times the sum of each filter's weights.
inline Tensor filter_sums(const Tensor& weights, float factor) {
  const auto length = static_cast<std::size_t>(size_between(weights.extents(), 1));
  std::vector<float> sums(static_cast<std::size_t>(weights.extents()[0]));
  for (std::size_t i = 0; i < weights.size(); ++i) sums[i / length] += factor * weights.at<float>(i);
  return Tensor::list(sums);
}

}  // namespace detail::eval

namespace op::ov {

inline Tensor evaluate(const FakeQuantize& op, Inputs x) {
  result_type(op, x);
  return detail::eval::fake_quantized(x, op.levels);
}

/// Taking the pad value off every input makes the padding zero, and a bias puts it back.
inline Tensor evaluate(const BinaryConvolution& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor shifted = detail::eval::make_tensor<float>(x[0].extents(), [&](float* out) {
    for (std::size_t i = 0; i < x[0].size(); ++i) out[i] = (x[0].at(i) > 0 ? 1.0F : -1.0F) - op.pad_value;
  });
  const Tensor weights = detail::eval::signs_of_bits(x[1]);
  const std::array operands{shifted, weights, detail::eval::filter_sums(weights, op.pad_value)};
  const auto axes = detail::eval::sliding_axes(detail::ops::Window::of(op), x[0].extents(), extents,
                                               std::span(weights.extents()).subspan(2));
  return detail::eval::cast(detail::eval::convolve(Inputs(operands), extents, 1, axes, false),
                            x[0].element_type());
}

inline Tensor evaluate(const RoundAwayFromZero& op, Inputs x) {
  if (is_integral(result_type(op, x).element_type())) return x[0];
  return detail::eval::map_reals(op, x, [](auto v) { return std::round(v); });
}

}  // namespace op::ov
}  // namespace graft
