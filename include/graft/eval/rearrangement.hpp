#pragma once

#include <graft/eval/indexing.hpp>
#include <graft/ops/rearrangement.hpp>

namespace graft::op {

inline Tensor evaluate(const DepthToSpace& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Extents& in = x[0].extents();
  const std::int64_t block = op.blocksize;
  if (op.mode == DepthToSpaceMode::dcr) {
    const Tensor blocks = x[0].reshaped({in[0], block, block, extents[1], in[2], in[3]});
    return detail::eval::transposed(blocks, {0, 3, 4, 1, 5, 2}).reshaped(extents);
  }
  const Tensor blocks = x[0].reshaped({in[0], extents[1], block, block, in[2], in[3]});
  return detail::eval::transposed(blocks, {0, 1, 4, 2, 5, 3}).reshaped(extents);
}

inline Tensor evaluate(const SpaceToDepth& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::int64_t block = op.blocksize;
  const Tensor blocks = x[0].reshaped({extents[0], x[0].extents()[1], extents[2], block, extents[3], block});
  const Extents order =
      op.mode == DepthToSpaceMode::dcr ? Extents{0, 3, 5, 1, 2, 4} : Extents{0, 1, 3, 5, 2, 4};
  return detail::eval::transposed(blocks, order).reshaped(extents);
}

inline Tensor evaluate(const ReverseSequence& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  if (x[0].size() == 0) return x[0];
  const std::size_t time_axis = normalize_axis(op.time_axis, extents.size());
  const std::int64_t steps = extents[time_axis];
  Extents sources;
  for (const std::int64_t length : detail::eval::integers(x[1])) {
    if (length < 0 || length > steps) detail::fail("a length of ", length, " does not fit ", steps, " steps");
    for (std::int64_t step = 0; step < steps; ++step)
      sources.push_back(step < length ? length - 1 - step : step);
  }
  detail::ops::Layout layout{0, Extents(extents.size())};
  layout.strides[normalize_axis(op.batch_axis, extents.size())] = steps;
  layout.strides[time_axis] = 1;
  return detail::eval::take_elements(x[0], detail::eval::copy_strided(Tensor::list(sources), extents, layout),
                                     time_axis);
}

}  // namespace graft::op
