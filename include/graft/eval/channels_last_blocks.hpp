#pragma once

#include <graft/eval/channels_last.hpp>
#include <graft/eval/rearrangement.hpp>
#include <graft/ops/channels_last_blocks.hpp>

namespace graft::op {

template <class ChannelsFirst>
Tensor evaluate(const ChannelsLastBlocks<ChannelsFirst>& op, Inputs x) {
  result_type(op, x);
  return detail::eval::evaluate_channels_last(ChannelsFirst{op.blocksize}, x);
}

}  // namespace graft::op
