#pragma once

#include <cstdint>
#include <graft/core/detail/text.hpp>
#include <string>
#include <vector>

namespace graft {

/// How integers stand for real numbers: real = scale * (stored - zero point). There is one scale and one zero
/// point, or one of each for every index along `axis`. Without scales it converts to false: not quantised.
struct Quantization {
  std::vector<float> scales = {};
  std::vector<std::int64_t> zero_points = {};
  /// The axis along which the scales vary, if there are several.
  std::int64_t axis = 0;

  explicit operator bool() const { return !scales.empty(); }
  /// Whether there are several scales.
  bool is_per_axis() const { return scales.size() > 1; }

  friend bool operator==(const Quantization&, const Quantization&) = default;
};

/// The scale and zero point as text: `<0.5,-128>`, `<16 scales on axis 0>`, or empty.
inline std::string to_string(const Quantization& quantization) {
  if (!quantization) return {};
  if (quantization.is_per_axis())
    return detail::cat("<", quantization.scales.size(), " scales on axis ", quantization.axis, ">");
  return detail::cat("<", quantization.scales[0], ",", detail::join(quantization.zero_points, ","), ">");
}

}  // namespace graft
