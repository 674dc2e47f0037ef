#pragma once

#include <cmath>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/ops/trigonometry.hpp>

namespace graft::op {

inline Tensor evaluate(const Tan& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::tan(v); });
}

inline Tensor evaluate(const Asin& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::asin(v); });
}

inline Tensor evaluate(const Acos& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::acos(v); });
}

inline Tensor evaluate(const Atan& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::atan(v); });
}

inline Tensor evaluate(const Sinh& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::sinh(v); });
}

inline Tensor evaluate(const Cosh& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::cosh(v); });
}

inline Tensor evaluate(const Asinh& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::asinh(v); });
}

inline Tensor evaluate(const Acosh& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::acosh(v); });
}

inline Tensor evaluate(const Atanh& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::atanh(v); });
}

}  // namespace graft::op
