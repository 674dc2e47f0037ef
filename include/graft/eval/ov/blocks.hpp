#pragma once

#include <graft/eval/movement.hpp>
#include <graft/ops/ov/blocks.hpp>

namespace graft {
namespace detail::eval {

inline Tensor regrouped(const Tensor& source, const Regrouping& steps) {
  const Tensor view = source.reshaped(*Shape(steps.view).extents());
  return transposed(view, steps.order).reshaped(*Shape(steps.result).extents());
}

inline std::vector<Dim> as_dims(const Extents& extents) { return {extents.begin(), extents.end()}; }

/// `source` padded with zeros by operands 2 and 3, or with a `sign` of -1 cropped.
inline Tensor with_block_margins(const Tensor& source, Inputs x, std::int64_t sign) {
  Extents pads = integers(x[2]);
  for (const std::int64_t after : integers(x[3])) pads.push_back(after);
  for (std::int64_t& pad : pads) pad *= sign;
  const std::array operands{source, Tensor::list(pads)};
  return evaluate(op::Pad{}, Inputs(operands));
}

}  // namespace detail::eval

namespace op::ov {

inline Tensor evaluate(const SpaceToBatch& op, Inputs x) {
  result_extents(op, x);
  const Tensor padded = detail::eval::with_block_margins(x[0], x, 1);
  const std::vector<Dim> blocks = detail::eval::as_dims(detail::eval::integers(x[1]));
  return detail::eval::regrouped(
      padded, detail::ops::space_to_batch_steps(detail::eval::as_dims(padded.extents()), blocks));
}

inline Tensor evaluate(const BatchToSpace& op, Inputs x) {
  result_extents(op, x);
  const std::vector<Dim> blocks = detail::eval::as_dims(detail::eval::integers(x[1]));
  const detail::ops::Regrouping steps =
      detail::ops::batch_to_space_steps(detail::eval::as_dims(x[0].extents()), blocks);
  return detail::eval::with_block_margins(detail::eval::regrouped(x[0], steps), x, -1);
}

template <bool ToSpace>
Tensor evaluate(const DepthBlocks<ToSpace>& op, Inputs x) {
  result_extents(op, x);
  const auto steps = ToSpace ? detail::ops::depth_to_space_steps : detail::ops::space_to_depth_steps;
  const bool depth_first = op.mode == BlockOrder::depth_first;
  return detail::eval::regrouped(x[0],
                                 steps(detail::eval::as_dims(x[0].extents()), op.block_size, depth_first));
}

inline Tensor evaluate(const ShuffleChannels& op, Inputs x) {
  const std::vector<Dim> dims = detail::eval::as_dims(result_extents(op, x));
  return detail::eval::regrouped(
      x[0], detail::ops::shuffle_steps(dims, normalize_axis(op.axis, dims.size()), op.group));
}

}  // namespace op::ov
}  // namespace graft
