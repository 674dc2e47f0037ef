#pragma once

#include <algorithm>
#include <cmath>
#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/eval/scalar.hpp>
#include <graft/ops/exponential.hpp>

namespace graft {
namespace detail::eval {

/// log(exp(a) + exp(b))
inline double log_add_exp(double a, double b) {
  if (std::isinf(a) && a == b) return a;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const LogCumSumExp& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  if (!is_floating(x[0].element_type())) detail::eval::fail_element_type(x[0].element_type());
  const std::size_t axis = normalize_axis(op.axis, extents.size());
  const std::int64_t stride = detail::eval::size_between(extents, axis + 1);
  std::vector<double> values = x[0].to_vector<double>();
  double* sums = values.data();
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    if (i / stride % extents[axis] != 0) sums[i] = detail::eval::log_add_exp(sums[i - stride], sums[i]);
  }
  return detail::eval::cast(Tensor::of(extents, values), x[0].element_type());
}

}  // namespace op
}  // namespace graft
