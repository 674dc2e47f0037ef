#pragma once

#include <graft/eval/movement.hpp>
#include <graft/eval/ov/movement.hpp>
#include <graft/eval/strided_slice.hpp>
#include <graft/ops/ov/edges.hpp>

namespace graft {
namespace detail::eval {

/// What `op` gives if a list among its operands holds `values` instead.
template <class Op>
Tensor evaluate_with_list(const Op& op, Inputs x, std::size_t index,
                          const std::optional<std::vector<Dim>>& values) {
  const auto numbers = values ? Shape(*values).extents() : std::nullopt;
  if (!numbers) fail("the bounds cannot be read");
  std::vector<Tensor> operands(x.begin(), x.end());
  operands[index] = Tensor::list(*numbers);
  return evaluate(op, Inputs(operands));
}

}  // namespace detail::eval

namespace op::ov {

inline Tensor evaluate(const Slice& op, Inputs x) {
  result_type(op, x);
  const auto ends = detail::ops::common_slice_ends(detail::eval::TensorsAsOperands(x).operands());
  return detail::eval::evaluate_with_list(op::Slice{}, x, 2, ends);
}

inline Tensor evaluate(const StridedSlice& op, Inputs x) {
  result_type(op, x);
  const auto begins =
      detail::ops::common_slice_begins(op.masks, detail::eval::TensorsAsOperands(x).operands());
  return detail::eval::evaluate_with_list(op.masks, x, 1, begins);
}

inline Tensor evaluate(const GatherOrZero& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::int64_t size = x[0].extents()[normalize_axis(op.axis, x[0].rank())];
  Extents indices = detail::eval::integers(x[1]);
  for (std::int64_t& index : indices) {
    if (index < 0 && op.counts_from_end) index += size;
    if (index < 0 || index >= size) index = -1;
  }
  return detail::eval::take_by_batch(x, {op.axis, op.batch_dims}, indices, extents);
}

inline Tensor evaluate(const Pad& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor zero = detail::eval::zero_like(x[0]);
  if (element_count(extents) == 0) return detail::eval::expanded(zero, extents);
  const Extents before = detail::eval::integers(x[1]);
  Tensor result = x[0];
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t size = x[0].extents()[axis];
    if (before[axis] == 0 && extents[axis] == size) continue;
    Extents indices(static_cast<std::size_t>(extents[axis]));
    std::int64_t position = -before[axis];
    for (std::int64_t& index : indices) index = detail::eval::padded_index(position++, size, op.mode);
    result = detail::eval::take(result, axis, indices, zero);
  }
  return result;
}

}  // namespace op::ov
}  // namespace graft
