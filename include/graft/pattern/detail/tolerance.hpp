#pragma once

#include <cstdint>
#include <graft/core/element_type.hpp>

namespace graft::detail::patterns {

/// How far a constant of `type` may be from `value`, relatively, and still spell it.
constexpr double default_tolerance(double value, ElementType type) {
  if (!(value > -0x1p53 && value < 0x1p53)) return type == ElementType::f32 ? 0x1p-24 : 0;
  // Whole numbers, halves and the like can be written exactly, so 1.000001 is not 1.
  if (value * 256 == static_cast<double>(static_cast<std::int64_t>(value * 256))) return 0;
  switch (type) {
    case ElementType::f16: return 0x1p-11;
    case ElementType::bf16: return 0x1p-8;
    case ElementType::f32: return 2.5e-6;  // six significant digits, as in 0.166667
    case ElementType::f64: return 1e-15;
    default: return 0;
  }
}

struct Interval {
  double low = 0;
  double high = 0;

  constexpr bool holds(double value) const { return value >= low && value <= high; }
};

constexpr Interval range_around(double value, double tolerance) {
  const double a = value * (1 - tolerance);
  const double b = value * (1 + tolerance);
  return a < b ? Interval{a, b} : Interval{b, a};
}

}  // namespace graft::detail::patterns
