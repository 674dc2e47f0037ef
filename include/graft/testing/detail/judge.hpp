#pragma once

// Whether two tensors agree, and in what words they do not.

#include <array>
#include <charconv>
#include <cmath>
#include <graft/ops/conversion.hpp>
#include <graft/ops/linear_quantization.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/shape.hpp>
#include <graft/testing/detail/namespace.hpp>
#include <graft/testing/difference.hpp>
#include <string>

namespace graft::testing::detail {

/// "1.2e-07"
inline std::string rounded_text(double value) {
  std::array<char, 32> digits{};
  return {
      digits.data(),
      std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::general, 2).ptr};
}

inline bool is_within_one_level(const Tensor& a, const Tensor& b) {
  for (std::size_t i = 0; is_integral(a.element_type()) && i < a.size(); ++i) {
    if (std::abs(a.at(i) - b.at(i)) > 1) return false;
  }
  return is_integral(a.element_type());
}

struct Judgement {
  double difference = 0;
  /// Words that follow the value's name. Empty if the tensors agree.
  std::string fault = {};
};

/// The distance between the levels that a value has just been rounded to, or 0.
inline double step_of(Node value) {
  while (value.is<op::Reshape>() || value.is<op::Flatten>() || value.is<op::Squeeze>() ||
         value.is<op::Unsqueeze>() || value.is<op::Transpose>() || value.is<op::Identity>())
    value = value.input(0);
  const bool truncates =
      value.is<op::Cast>() && is_integral(value.element_type()) && is_floating(value.input(0).element_type());
  if (truncates || value.is<op::QuantizeLinear>()) return 1;
  const auto scale = value.is<op::DequantizeLinear>() ? value.input(1).as<Constant>() : Constant();
  double largest = 0;
  for (std::size_t i = 0; scale && value.input(0).is<op::QuantizeLinear>() && i < scale->size(); ++i)
    largest = std::max(largest, std::abs(scale->at(i)));
  return largest;
}

/// Whether they differ only as ties do: by one step, in one element or a hundredth of them.
inline bool differ_in_ties(const Tensor& a, const Tensor& b, double step) {
  if (step == 0 || !is_computable(a.element_type())) return false;
  std::size_t count = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (!(std::abs(a.at(i) - b.at(i)) <= 1.01 * step)) return false;
    count += a.at(i) != b.at(i) ? 1 : 0;
  }
  return count <= std::max<std::size_t>(a.size() / 100, a.size() > 1 ? 1 : 0);
}

/// The largest difference among the elements that no additive mask has made vast, over the largest of those.
/// It is 0 if there is no such mask, which shows as a wide gap below its elements.
inline double difference_beside_mask(const Tensor& expected, const Tensor& actual) {
  constexpr double masked = -9000, gap = 30;
  if (!is_floating(expected.element_type()) || !is_computable(expected.element_type())) return 0;
  double least_masked = HUGE_VAL, magnitude = 0, difference = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double wanted = expected.at(i);
    if (!std::isfinite(wanted)) continue;
    if (wanted <= masked) {
      least_masked = std::min(least_masked, -wanted);
    } else {
      magnitude = std::max(magnitude, std::abs(wanted));
      difference = std::max(difference, std::abs(wanted - actual.at(i)));
    }
  }
  return std::isfinite(least_masked) && magnitude > 0 && magnitude * gap < least_masked
             ? difference / magnitude
             : 0;
}

/// `before` and `after` are the nodes that gave the tensors.
inline Judgement judge(const Tensor& expected, const Tensor& actual, Node before, Node after,
                       double tolerance) {
  if (expected.element_type() != actual.element_type() || expected.extents() != actual.extents())
    return {HUGE_VAL, cat("changed from ", expected.describe(), " to ", actual.describe())};
  if (expected == actual) return {};
  // Rounding may put a float that has barely changed on the next level.
  if (before && before.type().is_quantized() && is_within_one_level(expected, actual)) return {};
  if (differ_in_ties(expected, actual, std::min(step_of(before), step_of(after)))) return {};
  const double difference =
      std::max(relative_difference(expected, actual), difference_beside_mask(expected, actual));
  if (std::isinf(difference)) return {difference, "differs in an integer, a NaN or an infinity"};
  if (difference <= tolerance) return {difference};
  return {difference, cat("differs by ", rounded_text(difference), " of its largest value, and ",
                          rounded_text(tolerance), " is allowed")};
}

}  // namespace graft::testing::detail
