#pragma once

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/ops/generation.hpp>

namespace graft::op {

inline Tensor evaluate(const ConstantOfShape& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  return detail::expanded(op.value.reshaped({}), extents);
}

inline Tensor evaluate(const Range& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor range = detail::with_wide(x[0].element_type(), [&]<class T> {
    const T start = x[0].at<T>(0);
    const T delta = x[2].at<T>(0);
    return detail::make_tensor<T>(extents, [&](T* out) {
      for (std::int64_t i = 0; i < extents[0]; ++i)
        out[i] = detail::Plus()(start, detail::Times()(static_cast<T>(i), delta));
    });
  });
  return detail::cast(range, x[0].element_type());
}

}  // namespace graft::op
