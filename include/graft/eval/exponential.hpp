#pragma once

#include <cmath>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/ops/exponential.hpp>

namespace graft::op {

inline Tensor evaluate(const Expm1& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::expm1(v); });
}

inline Tensor evaluate(const Log1p& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return std::log1p(v); });
}

}  // namespace graft::op
