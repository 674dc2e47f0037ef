#pragma once

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/ops/detail/unfused.hpp>
#include <graft/ops/generation.hpp>

namespace graft {
namespace detail::eval {

/// A tensor of `extents` that is `values[1]` where its index along `axis` is the one listed, else
/// `values[0]`.
inline Tensor one_hot_at(const Extents& indices, const Extents& extents, std::size_t axis,
                         const Tensor& values) {
  const std::int64_t depth = extents[axis];
  const std::int64_t stride = size_between(extents, axis + 1);
  Extents choices(element_count(extents));
  std::int64_t line = 0;
  for (const std::int64_t index : indices) {
    if (index >= -depth && index < depth)
      choices[static_cast<std::size_t>((line / stride * depth + (index + depth) % depth) * stride +
                                       line % stride)] = 1;
    ++line;
  }
  return take(values.reshaped({2}), 0, choices).reshaped(extents);
}

inline Tensor zero_and_one(ElementType type) { return cast(Tensor::list(Extents{0, 1}), type); }

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const ConstantOfShape& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  return detail::eval::expanded(op.value.reshaped({}), extents);
}

inline Tensor evaluate(const Range& op, Inputs x) {
  const bool is_real =
      is_floating(x[0].element_type()) && x[0].size() == 1 && x[1].size() == 1 && x[2].size() == 1;
  const Extents extents =
      is_real ? Extents{detail::ops::steps_over(x[1].at(0) - x[0].at(0), x[2].at(0))} : result_extents(op, x);
  const Tensor range = detail::eval::with_wide(x[0].element_type(), [&]<class T> {
    const T start = x[0].at<T>(0);
    const T delta = x[2].at<T>(0);
    return detail::eval::make_tensor<T>(extents, [&](T* out) {
      for (std::int64_t i = 0; i < extents[0]; ++i)
        out[i] = detail::eval::Plus()(start,
                                      detail::ops::unfused(detail::eval::Times()(static_cast<T>(i), delta)));
    });
  });
  return detail::eval::cast(range, x[0].element_type());
}

inline Tensor evaluate(const OneHot& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  return detail::eval::one_hot_at(detail::eval::integers(x[0]), extents,
                                  normalize_axis(op.axis, extents.size()), x[2]);
}

inline Tensor evaluate(const EyeLike& op, Inputs x) {
  const Tensor values = detail::eval::zero_and_one(result_type(op, x).element_type());
  const Extents& extents = x[0].extents();
  const std::int64_t k = std::clamp(op.k, -extents[0], extents[1]);
  Extents columns = detail::ops::first_axes(x[0].size() > 0 ? static_cast<std::size_t>(extents[0]) : 0);
  for (std::int64_t& column : columns) column = column + k < 0 ? extents[1] : column + k;
  return detail::eval::one_hot_at(columns, extents, 1, values);
}

}  // namespace op
}  // namespace graft
