#pragma once

#include <cmath>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/ops/activation.hpp>
#include <numbers>

namespace graft {
namespace detail {

/// NaN stays NaN.
template <class T>
T clipped(T value, T low, T high) {
  const T raised = value < low ? low : value;
  return raised > high ? high : raised;
}

struct Leak {
  template <class T>
  T operator()(T value, T slope) const {
    return Times()(value, is_negative(value) ? slope : T{1});
  }
};

/// A Clip's bound, or else as near to `omitted` as T gets.
template <class T>
T clip_bound(const Tensor& bound, double omitted) {
  return (bound ? bound : Tensor::scalar(omitted)).at<T>(0);
}

/// In this form exp cannot overflow.
template <class T>
T softplus_of(T v) {
  return (v > 0 ? v : 0) + std::log1p(std::exp(-std::abs(v)));
}

template <class T>
T exact_gelu(T v) {
  return v / 2 * (1 + std::erf(v * (std::numbers::sqrt2_v<T> / 2)));
}

template <class T>
T tanh_gelu(T v) {
  constexpr T scale = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  return v / 2 * (1 + std::tanh(scale * (v + T(0.044715) * v * v * v)));
}

}  // namespace detail

namespace op {

inline Tensor evaluate(const Relu& op, Inputs x) {
  return detail::map_numbers(op, x, []<class T>(T v) { return detail::is_negative(v) ? T{0} : v; });
}

inline Tensor evaluate(const LeakyRelu& op, Inputs x) {
  return detail::map_reals(op, x, [op]<class T>(T v) { return detail::Leak()(v, T{op.alpha}); });
}

inline Tensor evaluate(const PRelu& op, Inputs x) {
  result_type(op, x);
  return detail::combine<detail::Leak>(op, x);
}

inline Tensor evaluate(const Sigmoid& op, Inputs x) {
  return detail::map_reals(op, x, [](auto v) { return 1 / (1 + std::exp(-v)); });
}

inline Tensor evaluate(const Tanh& op, Inputs x) {
  return detail::map_reals(op, x, [](auto v) { return std::tanh(v); });
}

inline Tensor evaluate(const HardSigmoid& op, Inputs x) {
  return detail::map_reals(op, x,
                           [op]<class T>(T v) { return detail::clipped<T>(op.alpha * v + op.beta, 0, 1); });
}

inline Tensor evaluate(const HardSwish& op, Inputs x) {
  return detail::map_reals(op, x, []<class T>(T v) { return v * detail::clipped<T>(v / 6 + T{0.5}, 0, 1); });
}

inline Tensor evaluate(const Softplus& op, Inputs x) {
  return detail::map_reals(op, x, [](auto v) { return detail::softplus_of(v); });
}

inline Tensor evaluate(const Mish& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return v * std::tanh(detail::softplus_of(v)); });
}

inline Tensor evaluate(const Swish& op, Inputs x) {
  return detail::map_reals(op, x, [op](auto v) { return v / (1 + std::exp(-op.alpha * v)); });
}

inline Tensor evaluate(const Elu& op, Inputs x) {
  return detail::map_doubles(op, x, [op](double v) { return v < 0 ? op.alpha * std::expm1(v) : v; });
}

inline Tensor evaluate(const Selu& op, Inputs x) {
  return detail::map_doubles(op, x,
                             [op](double v) { return op.gamma * (v < 0 ? op.alpha * std::expm1(v) : v); });
}

inline Tensor evaluate(const Celu& op, Inputs x) {
  return detail::map_doubles(op, x,
                             [op](double v) { return v < 0 ? op.alpha * std::expm1(v / op.alpha) : v; });
}

inline Tensor evaluate(const Softsign& op, Inputs x) {
  return detail::map_doubles(op, x, [](double v) { return v / (1 + std::abs(v)); });
}

inline Tensor evaluate(const ThresholdedRelu& op, Inputs x) {
  return detail::map_doubles(op, x, [op](double v) { return v > op.alpha ? v : 0; });
}

inline Tensor evaluate(const Shrink& op, Inputs x) {
  return detail::map_doubles(op, x, [op](double v) {
    return v < -op.lambd ? v + op.bias : v > op.lambd ? v - op.bias : 0;
  });
}

inline Tensor evaluate(const Clip& op, Inputs x) {
  result_type(op, x);
  return detail::with_wide(x[0].element_type(), [&]<class T> {
    const T low = detail::clip_bound<T>(x[1], -detail::largest_finite(x[0].element_type()));
    const T high = detail::clip_bound<T>(x[2], detail::largest_finite(x[0].element_type()));
    return detail::map_as<T>(x[0], [low, high](T v) { return detail::clipped(v, low, high); });
  });
}

inline Tensor evaluate(const Gelu& op, Inputs x) {
  if (op.approximate == GeluApproximation::tanh)
    return detail::map_reals(op, x, [](auto v) { return detail::tanh_gelu(v); });
  return detail::map_reals(op, x, [](auto v) { return detail::exact_gelu(v); });
}

}  // namespace op
}  // namespace graft
