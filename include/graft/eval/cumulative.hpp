#pragma once

#include <graft/eval/detail/cast.hpp>
#include <graft/eval/detail/rows.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/cumulative.hpp>

namespace graft {
namespace detail::eval {

struct Cumulation {
  bool multiplies;
  bool exclusive;
  bool reverse;

  /// T is double, or u64 so that integers wrap.
  template <class T>
  Tensor along(const Tensor& source, std::size_t axis) const {
    const Tensor wide = cast(source, element_type_of<T>);
    const std::int64_t length = source.extents()[axis];
    const std::int64_t stride = size_between(source.extents(), axis + 1);
    const Tensor result = make_tensor<T>(source.extents(), [&](T* out) {
      const T* in = elements<T>(wide);
      for (std::int64_t line = 0; line < std::ssize(source) / length; ++line) {
        T total = multiplies ? 1 : 0;
        for (std::int64_t i = 0; i < length; ++i) {
          const std::int64_t place =
              (line / stride * length + (reverse ? length - 1 - i : i)) * stride + line % stride;
          const T next = multiplies ? total * in[place] : total + in[place];
          out[place] = exclusive ? total : next;
          total = next;
        }
      }
    });
    return cast(result, source.element_type());
  }
};

}  // namespace detail::eval

namespace op {

template <Reducer Kind>
Tensor evaluate(const Cumulate<Kind>& op, Inputs x) {
  result_type(op, x);
  const std::size_t axis = normalize_axis(x[1].at<std::int64_t>(0), x[0].rank());
  const detail::eval::Cumulation how{Kind == Reducer::product, op.exclusive, op.reverse};
  return is_floating(x[0].element_type()) ? how.along<double>(x[0], axis)
                                          : how.along<std::uint64_t>(x[0], axis);
}

}  // namespace op
}  // namespace graft
