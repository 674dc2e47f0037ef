#pragma once

// Inference does all the work here, and results share their operand's bytes.

#include <graft/eval/inputs.hpp>
#include <graft/ops/shape.hpp>

namespace graft::op {

inline Tensor evaluate(const Shape& op, Inputs x) {
  result_type(op, x);
  const graft::Shape sizes =
      detail::ops::sizes_between(graft::Shape(x[0].extents()), op.start, op.end.value_or(INT64_MAX));
  return Tensor::list(*sizes.extents());
}

inline Tensor evaluate(const Size& op, Inputs x) {
  result_type(op, x);
  return Tensor::scalar(static_cast<std::int64_t>(x[0].size()));
}

inline Tensor evaluate(const Reshape& op, Inputs x) { return x[0].reshaped(result_extents(op, x)); }
inline Tensor evaluate(const Flatten& op, Inputs x) { return x[0].reshaped(result_extents(op, x)); }
inline Tensor evaluate(const Squeeze& op, Inputs x) { return x[0].reshaped(result_extents(op, x)); }
inline Tensor evaluate(const Unsqueeze& op, Inputs x) { return x[0].reshaped(result_extents(op, x)); }

}  // namespace graft::op
