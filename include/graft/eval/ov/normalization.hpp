#pragma once

#include <cmath>
#include <graft/eval/reduction.hpp>
#include <graft/ops/ov/normalization.hpp>

namespace graft {
namespace detail::eval {

inline Tensor reals_in_f64(const Tensor& source) {
  if (!is_floating(source.element_type())) fail_element_type(source.element_type());
  return cast(source, ElementType::f64);
}

/// The extents of a statistic of `source` over the axes.
inline Extents statistic_extents(const Tensor& source, const Extents& axes) {
  Extents kept = source.extents();
  for (const std::int64_t axis : axes) kept[normalize_axis(axis, kept.size())] = 1;
  return kept;
}

inline Tensor mean_variance_normalized(const op::ov::MVN& op, const Tensor& source, const Extents& axes) {
  const Extents kept = statistic_extents(source, axes);
  const Tensor real = reals_in_f64(source);
  const Tensor centered = combine<Minus>(real, mean_of(real, kept));
  if (!op.normalize_variance) return cast(centered, source.element_type());
  const Tensor deviation = map_as<double>(mean_of(combine<Times>(centered, centered), kept), [op](double v) {
    return op.eps_mode == op::ov::MVNEpsMode::inside_sqrt ? std::sqrt(v + op.eps) : std::sqrt(v) + op.eps;
  });
  return cast(combine<Quotient>(centered, deviation), source.element_type());
}

}  // namespace detail::eval

namespace op::ov {

inline Tensor evaluate(const MVN& op, Inputs x) {
  result_type(op, x);
  return detail::eval::mean_variance_normalized(op, x[0], detail::eval::integers(x[1]));
}

inline Tensor evaluate(const MVN2& op, Inputs x) {
  result_type(op, x);
  return detail::eval::mean_variance_normalized({op.normalize_variance, op.eps}, x[0], op.axes(x[0].rank()));
}

inline Tensor evaluate(const NormalizeL2& op, Inputs x) {
  result_type(op, x);
  const Tensor real = detail::eval::reals_in_f64(x[0]);
  const Extents axes = detail::eval::integers(x[1]);
  if (axes.empty())
    return detail::eval::cast(detail::eval::cast(real, ElementType::boolean), x[0].element_type());
  const Tensor squares = detail::eval::fold<detail::eval::Plus>(
      detail::eval::combine<detail::eval::Times>(real, real), detail::eval::statistic_extents(real, axes), 0);
  const Tensor norm = detail::eval::map_as<double>(squares, [op](double sum) {
    return std::sqrt(op.eps_mode == NormalizeEpsMode::add ? sum + op.eps : std::max<double>(sum, op.eps));
  });
  return detail::eval::cast(detail::eval::combine<detail::eval::Quotient>(real, norm), x[0].element_type());
}

inline Tensor evaluate(const Swish& op, Inputs x) {
  result_type(op, x);
  const double beta = x[1].at(0);
  const Tensor result = detail::eval::map_as<double>(
      detail::eval::reals_in_f64(x[0]), [beta](double v) { return v / (1 + std::exp(-beta * v)); });
  return detail::eval::cast(result, x[0].element_type());
}

}  // namespace op::ov
}  // namespace graft
