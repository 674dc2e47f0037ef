#pragma once

#include <graft/eval/attention.hpp>
#include <graft/ops/ov/attention.hpp>

namespace graft::op::ov {

inline Tensor evaluate(const ScaledDotProductAttention& op, Inputs x) {
  const Extents result = detail::eval::extents_of(result_type(op, x));
  const auto samples = static_cast<std::int64_t>(element_count(Extents(result.begin(), result.end() - 2)));
  // Each matrix becomes a sample with one head.
  const auto stacked = [&](const Tensor& tensor, std::int64_t rows, std::int64_t columns) {
    Extents extents = result;
    extents.end()[-2] = rows;
    extents.back() = columns;
    return detail::eval::expanded(tensor, extents).reshaped({samples, 1, rows, columns});
  };
  std::array<Tensor, 4> operands;
  for (std::size_t i = 0; i < 3; ++i)
    operands[i] = stacked(x[i], x[i].extents().end()[-2], x[i].extents().back());
  Attention attention{.is_causal = op.causal};
  if (x[3] && !op.causal && x[3].rank() > 0) {
    const Extents scores{operands[0].extents()[2], operands[1].extents()[2]};
    const Extents own(x[3].extents().end() - 2, x[3].extents().end());
    if (!broadcasts_into(graft::Shape(own), graft::Shape(scores)))
      detail::fail("a mask of ", x[3].describe(), " does not fit scores of shape ", graft::Shape(scores));
    operands[3] = stacked(x[3], own[0], scores[1]);
  }
  if (x[4]) {
    operands[0] = detail::eval::combine<detail::eval::Times>(operands[0], x[4].reshaped({}));
    attention.scale = 1.0F;
  }
  return graft::op::evaluate(attention, Inputs(operands))[0].reshaped(result);
}

}  // namespace graft::op::ov
