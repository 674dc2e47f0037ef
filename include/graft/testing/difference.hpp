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
  const ElementType type = expected.element_type();
  if (!is_floating(type) && type != ElementType::boolean) return HUGE_VAL;
  return with_element_type(type, [&]<class T> {
    const ElementView<T> first = expected.view<T>();
    const ElementView<T> second = actual.view<T>();
    double magnitude = 0;
    double difference = 0;
    for (std::size_t i = 0, size = first.size(); i < size; ++i) {
      const auto wanted = static_cast<double>(first[i]);
      const auto got = static_cast<double>(second[i]);
      if (!std::is_same_v<T, bool> && std::isfinite(wanted) && std::isfinite(got)) {
        magnitude = std::max(magnitude, std::abs(wanted));
        difference = std::max(difference, std::abs(wanted - got));
      } else if (wanted != got && !(std::isnan(wanted) && std::isnan(got))) {
        return HUGE_VAL;
      }
    }
    return magnitude > 0 ? difference / magnitude : difference;
  });
}

}  // namespace graft::testing
