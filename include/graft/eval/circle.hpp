#pragma once

#include <graft/eval/channels_last.hpp>
#include <graft/eval/normalization.hpp>
#include <graft/ops/circle.hpp>

namespace graft::op::circle {

inline Tensor evaluate(const InstanceNorm& op, Inputs x) {
  const std::int64_t channels = result_extents(op, x)[3];
  const auto per_channel = [&](const Tensor& operand) {
    return detail::eval::expanded(operand.reshaped({std::ssize(operand)}), {channels});
  };
  const std::array operands{detail::eval::reordered_image(x[0], detail::ops::to_channels_first),
                            per_channel(x[1]), per_channel(x[2])};
  return detail::eval::reordered_image(op::evaluate(InstanceNormalization{op.epsilon}, Inputs(operands)),
                                       detail::ops::to_channels_last);
}

inline Tensor evaluate(const RoPE& op, Inputs x) {
  const std::int64_t length = result_extents(op, x).back();
  const Tensor turned =
      detail::eval::map_rows(x[0], length, [](const auto* in, auto* out, std::int64_t count) {
        for (std::int64_t i = 0; i < count / 2; ++i) {
          out[i] = -in[i + count / 2];
          out[i + count / 2] = in[i];
        }
      });
  const Tensor sum = detail::eval::combine<detail::eval::Plus>(
      detail::eval::combine<detail::eval::Times>(detail::eval::widened(x[0]), detail::eval::widened(x[2])),
      detail::eval::combine<detail::eval::Times>(turned, detail::eval::widened(x[1])));
  return detail::eval::cast(sum, x[0].element_type());
}

}  // namespace graft::op::circle
