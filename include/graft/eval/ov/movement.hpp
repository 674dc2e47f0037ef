#pragma once

#include <graft/eval/detail/elementwise.hpp>
#include <graft/eval/indexing.hpp>
#include <graft/eval/movement.hpp>
#include <graft/ops/ov/movement.hpp>

namespace graft {
namespace detail::eval {

/// The indices of the `count` best elements of a row, in the order that `op` asks for. A NaN is the largest.
inline Extents best_of_row(const Tensor& rows, std::int64_t row, std::int64_t count, const op::ov::TopK& op) {
  const std::int64_t length = rows.extents().back();
  const auto is_less = [&](std::int64_t a, std::int64_t b) {
    const auto left = static_cast<std::size_t>(row * length + a);
    const auto right = static_cast<std::size_t>(row * length + b);
    if (rows.at(left) == rows.at(right) &&
        is_integral(rows.element_type()))  // Past 2^53, doubles are too coarse.
      return rows.at<std::int64_t>(left) < rows.at<std::int64_t>(right);
    return rows.at(left) < rows.at(right) || (is_nan(rows.at(right)) && !is_nan(rows.at(left)));
  };
  Extents indices = first_axes(static_cast<std::size_t>(length));
  std::sort(indices.begin(), indices.end(), [&](std::int64_t a, std::int64_t b) {
    return is_less(a, b) == is_less(b, a) ? a < b : is_less(b, a) == op.largest;
  });
  indices.resize(static_cast<std::size_t>(count));
  if (op.sort == op::ov::TopKOrder::index) std::sort(indices.begin(), indices.end());
  return indices;
}

/// The result, of `extents`, of a gather whose `indices` count from the start. Index -1 takes zeros.
inline Tensor take_by_batch(Inputs x, const op::ov::BatchGather& op, const Extents& indices,
                            const Extents& extents) {
  if (element_count(extents) == 0) return Tensor::share(x[0].element_type(), extents, {}, nullptr);
  const Extents& data = x[0].extents();
  const std::size_t axis = normalize_axis(op.axis, data.size());
  const std::size_t shared = shared_axis_count(op.batch_dims, axis, x[1].rank());
  const std::int64_t blocks = size_between(data, 0, axis);
  const std::int64_t blocks_per_batch = size_between(data, shared, axis);
  const std::int64_t picks = size_between(x[1].extents(), shared);
  Extents slices;
  for (std::int64_t block = 0; block < blocks; ++block) {
    const std::int64_t* first = indices.data() + block / blocks_per_batch * picks;
    for (std::int64_t i = 0; i < picks; ++i)
      slices.push_back(first[i] < 0 ? -1 : block * data[axis] + first[i]);
  }
  const Tensor rows = x[0].reshaped({blocks * data[axis], size_between(data, axis + 1)});
  return take(rows, 0, slices, zero_like(rows)).reshaped(extents);
}

}  // namespace detail::eval

namespace op::ov {

inline Tensor evaluate(const ShapeOf& op, Inputs x) {
  result_type(op, x);
  return detail::eval::cast(Tensor::list(x[0].extents()), op.output_type);
}

inline Tensor evaluate(const Broadcast& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const detail::eval::TensorsAsOperands nodes(x);
  const auto aligned = detail::ops::aligned_for_broadcast(nodes.operands(), op.mode, op.axis, extents.size());
  if (!aligned) detail::fail("the axes cannot be read");
  return detail::eval::expanded(x[0].reshaped(*graft::Shape(*aligned).extents()), extents);
}

inline Tensor evaluate(const BatchGather& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  if (element_count(extents) == 0) return Tensor::share(x[0].element_type(), extents, {}, nullptr);
  const std::int64_t size = x[0].extents()[normalize_axis(op.axis, x[0].rank())];
  return detail::eval::take_by_batch(x, op, detail::eval::checked_indices(x[1], size), extents);
}

inline Tensor evaluate(const ScatterUpdate& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::size_t axis = normalize_axis(op.axis, extents.size());
  const Extents indices = detail::eval::integers(x[1]);
  for (const std::int64_t index : indices) {
    if (detail::eval::checked_index(index, extents[axis]) != index)
      detail::fail("index ", index, " is negative");
  }
  return detail::eval::make_like(x[0], extents, [&](std::byte* out) {
    const std::int64_t width =
        detail::eval::size_between(extents, axis + 1) * detail::eval::element_width(x[0]);
    const std::byte* update = x[2].bytes().data();
    std::copy(x[0].bytes().begin(), x[0].bytes().end(), out);
    for (std::int64_t block = 0, count = detail::eval::size_between(extents, 0, axis); block < count;
         ++block) {
      for (const std::int64_t index : indices) {
        detail::eval::copy_bytes(out + (block * extents[axis] + index) * width, update, width);
        update += width;
      }
    }
  });
}

inline std::vector<Tensor> evaluate(const TopK& op, Inputs x) {
  const Extents extents = detail::eval::extents_of(result_type(op, x).members()[0]);
  const std::size_t axis = normalize_axis(op.axis, extents.size());
  const Tensor rows = detail::eval::with_axis_last(x[0], axis);
  const Extents by_row{rows.extents()[0], rows.extents()[1], extents[axis]};
  Extents indices;
  Extents positions;
  for (std::int64_t row = 0; extents[axis] > 0 && row < by_row[0] * by_row[1]; ++row) {
    for (const std::int64_t index : detail::eval::best_of_row(rows, row, extents[axis], op)) {
      indices.push_back(index);
      positions.push_back(row * rows.extents()[2] + index);
    }
  }
  const auto in_place = [&](const Tensor& list) {
    return detail::eval::transposed(list.reshaped(by_row), {0, 2, 1}).reshaped(extents);
  };
  return {in_place(detail::eval::take(rows.reshaped({std::ssize(rows)}), 0, positions)),
          in_place(detail::eval::cast(Tensor::list(indices), op.index_type))};
}

}  // namespace op::ov
}  // namespace graft
