#pragma once

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/unpack.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/conversion.hpp>

namespace graft::op {

inline Tensor evaluate(const Identity& op, Inputs x) {
  result_type(op, x);
  return x[0];
}

inline Tensor evaluate(const Cast& op, Inputs x) {
  const ElementType to = result_type(op, x).element_type();
  return to == x[0].element_type() ? x[0] : detail::eval::cast(detail::eval::unpacked_integers(x[0]), to);
}

inline Tensor evaluate(const CastLike& op, Inputs x) {
  return detail::eval::cast(x[0], result_type(op, x).element_type());
}

/// Throws in training mode, unless the ratio is 0 and so nothing is left to chance.
inline std::vector<Tensor> evaluate(const Dropout& op, Inputs x) {
  result_type(op, x);
  if (x[2] && x[2].at<bool>(0) && (!x[1] || x[1].at(0) != 0)) detail::fail("training mode is not supported");
  return {x[0], detail::eval::expanded(Tensor::scalar(true), x[0].extents())};
}

}  // namespace graft::op
