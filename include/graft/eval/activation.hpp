#pragma once

#include <cmath>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/eval/scalar.hpp>
#include <graft/ops/activation.hpp>

namespace graft {
namespace detail {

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

}  // namespace detail

namespace op {

inline Tensor evaluate(const Relu& op, Inputs x) {
  return detail::map_numbers(op, x, []<class T>(T v) { return detail::is_negative(v) ? T{0} : v; });
}

inline Tensor evaluate(const PRelu& op, Inputs x) {
  result_type(op, x);
  return detail::combine<detail::Leak>(op, x);
}

inline Tensor evaluate(const Clip& op, Inputs x) {
  result_type(op, x);
  return detail::with_wide(x[0].element_type(), [&]<class T> {
    const T low = detail::clip_bound<T>(x[1], -detail::largest_finite(x[0].element_type()));
    const T high = detail::clip_bound<T>(x[2], detail::largest_finite(x[0].element_type()));
    return detail::map_as<T>(x[0], [low, high](T v) { return detail::clipped(v, low, high); });
  });
}

}  // namespace op
}  // namespace graft
