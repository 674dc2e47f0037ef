#pragma once

#include <graft/eval/attention.hpp>
#include <graft/ops/ov/attention.hpp>

namespace graft::op::ov {

inline Tensor evaluate(const ScaledDotProductAttention& op, Inputs x) {
  result_type(op, x);
  Tensor mask = op.causal || x[3].rank() == 0 ? Tensor() : x[3];
  if (mask && mask.extents().back() == 1) {
    // Attention would hide the keys past the mask's end.
    Extents extents = mask.extents();
    extents.back() = x[1].extents()[2];
    mask = detail::eval::expanded(mask, extents);
  }
  const std::array operands{detail::eval::combine<detail::eval::Times>(x[0], x[4].reshaped({})), x[1], x[2],
                            mask};
  return graft::op::evaluate(Attention{.is_causal = op.causal, .scale = 1.0F}, Inputs(operands))[0];
}

}  // namespace graft::op::ov
