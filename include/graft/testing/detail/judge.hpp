#pragma once

// Whether two tensors agree, and in what words they do not.

#include <array>
#include <charconv>
#include <graft/ir/type.hpp>
#include <graft/testing/difference.hpp>
#include <string>

namespace graft::detail {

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

inline Judgement judge(const Tensor& expected, const Tensor& actual, bool is_quantized, double tolerance) {
  if (expected.element_type() != actual.element_type() || expected.extents() != actual.extents())
    return {HUGE_VAL, cat("changed from ", expected.describe(), " to ", actual.describe())};
  // Rounding may put a float that has barely changed on the next level.
  if (is_quantized && is_within_one_level(expected, actual)) return {};
  const double difference = testing::relative_difference(expected, actual);
  if (std::isinf(difference)) return {difference, "differs in an integer, a NaN or an infinity"};
  if (difference <= tolerance) return {difference};
  return {difference, cat("differs by ", rounded_text(difference), " of its largest value, and ",
                          rounded_text(tolerance), " is allowed")};
}

}  // namespace graft::detail
