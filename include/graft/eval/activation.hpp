#pragma once

#include <cmath>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/eval/scalar.hpp>
#include <graft/ops/activation.hpp>

namespace graft {
namespace detail::eval {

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

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const Relu& op, Inputs x) {
  return detail::eval::map_numbers(op, x,
                                   []<class T>(T v) { return detail::eval::is_negative(v) ? T{0} : v; });
}

inline Tensor evaluate(const PRelu& op, Inputs x) {
  result_type(op, x);
  return detail::eval::combine<detail::eval::Leak>(op, x);
}

inline Tensor evaluate(const Clip& op, Inputs x) {
  result_type(op, x);
  return detail::eval::with_wide(x[0].element_type(), [&]<class T> {
    const T low = detail::eval::clip_bound<T>(x[1], -detail::ops::largest_finite(x[0].element_type()));
    const T high = detail::eval::clip_bound<T>(x[2], detail::ops::largest_finite(x[0].element_type()));
    return detail::eval::map_as<T>(x[0], [low, high](T v) { return detail::ops::clipped(v, low, high); });
  });
}

}  // namespace op
}  // namespace graft
