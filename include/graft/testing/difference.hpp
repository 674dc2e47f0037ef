#pragma once

#include <algorithm>
#include <cmath>
#include <graft/core/tensor.hpp>

namespace graft::testing {

/// The largest difference between two elements, over the largest finite magnitude in `expected` (or over 1 if
/// that is 0). Infinity if type or shape differs, if NaN or an infinity is in different places, or if tensors
/// that are not floating-point differ at all.
inline double relative_difference(const Tensor& expected, const Tensor& actual) {
  if (expected == actual) return 0;
  if (expected.element_type() != actual.element_type() || expected.extents() != actual.extents())
    return HUGE_VAL;
  const bool is_boolean = expected.element_type() == ElementType::boolean;
  if (!is_floating(expected.element_type()) && !is_boolean) return HUGE_VAL;
  double magnitude = 0;
  double difference = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double wanted = expected.at(i);
    const double got = actual.at(i);
    if (!is_boolean && std::isfinite(wanted) && std::isfinite(got)) {
      magnitude = std::max(magnitude, std::abs(wanted));
      difference = std::max(difference, std::abs(wanted - got));
    } else if (wanted != got && !(std::isnan(wanted) && std::isnan(got))) {
      return HUGE_VAL;
    }
  }
  return magnitude > 0 ? difference / magnitude : difference;
}

}  // namespace graft::testing
