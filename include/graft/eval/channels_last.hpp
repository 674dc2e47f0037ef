#pragma once

#include <graft/eval/convolution.hpp>
#include <graft/eval/matrix.hpp>
#include <graft/eval/pooling.hpp>
#include <graft/ops/channels_last.hpp>

namespace graft {
namespace detail::eval {

inline Tensor reordered_image(const Tensor& image, const ImageOrder& order) {
  return transposed(image, {order.begin(), order.end()});
}

/// What a channels-first node type computes from the same operands, with the channels put back last.
template <class Op>
Tensor evaluate_channels_last(const Op& channels_first, Inputs x, const ImageOrder& weight_order = {}) {
  std::vector<Tensor> operands(x.begin(), x.end());
  operands[0] = reordered_image(x[0], to_channels_first);
  if (x[1]) operands[1] = reordered_image(x[1], weight_order);
  return reordered_image(evaluate(channels_first, Inputs(operands)), to_channels_last);
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const ChannelsLastConv& op, Inputs x) {
  result_type(op, x);
  return detail::eval::evaluate_channels_last(detail::ops::as_conv(op, op.group), x,
                                              detail::ops::to_channels_first);
}

inline Tensor evaluate(const ChannelsLastDepthwiseConv& op, Inputs x) {
  result_type(op, x);
  return detail::eval::evaluate_channels_last(detail::ops::as_conv(op, x[0].extents()[3]), x,
                                              detail::ops::last_axis_first);
}

inline Tensor evaluate(const ChannelsLastConvTranspose& op, Inputs x) {
  result_type(op, x);
  return detail::eval::evaluate_channels_last(detail::ops::as_conv_transpose(op), x,
                                              detail::ops::last_axis_first);
}

template <class ChannelsFirst>
Tensor evaluate(const ChannelsLastPool<ChannelsFirst>& op, Inputs x) {
  result_type(op, x);
  return detail::eval::evaluate_channels_last(detail::ops::with_window_of<ChannelsFirst>(op), x);
}

inline Tensor evaluate(const FullyConnected& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::int64_t rows = detail::eval::size_between(extents, 0, extents.size() - 1);
  const std::array operands{x[0].reshaped({rows, x[1].extents()[1]}), x[1],
                            x[2] ? x[2].reshaped({extents.back()}) : Tensor()};
  return evaluate(Gemm{.trans_b = true}, Inputs(operands)).reshaped(extents);
}

}  // namespace op
}  // namespace graft
