#pragma once

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/indexing.hpp>

namespace graft {
namespace detail::eval {

/// An index counted from the start. Throws if it is out of range.
inline std::int64_t checked_index(std::int64_t index, std::int64_t size) {
  if (index < -size || index >= size) fail("index ", index, " is out of range for an axis of size ", size);
  return index < 0 ? index + size : index;
}

inline std::vector<std::int64_t> checked_indices(const Tensor& tensor, std::int64_t size) {
  std::vector<std::int64_t> indices = integers(tensor);
  for (std::int64_t& index : indices) index = checked_index(index, size);
  return indices;
}

/// For each index, the row-major position in `data` that it names along `axis`. Both have one rank.
inline std::vector<std::int64_t> element_positions(const Tensor& data, const Tensor& indices,
                                                   std::size_t axis) {
  for (std::size_t other = 0; other < indices.rank(); ++other) {
    if (other != axis && indices.extents()[other] > data.extents()[other])
      fail("indices of ", indices.describe(), " reach outside data of ", data.describe());
  }
  std::vector<std::int64_t> positions = checked_indices(indices, data.extents()[axis]);
  Layout layout{0, row_major_strides(data.extents())};
  const std::int64_t stride = std::exchange(layout.strides[axis], 0);
  for (Rows row(indices.extents(), {layout}); row; row.next()) {
    std::int64_t* position = positions.data() + row.start();
    for (std::int64_t i = 0; i < row.length(); ++i)
      position[i] = row.offset(0) + i * row.step(0) + position[i] * stride;
  }
  return positions;
}

/// One element of `data` along `axis` for each index.
inline Tensor take_elements(const Tensor& data, const Tensor& indices, std::size_t axis) {
  return take(data.reshaped({std::ssize(data)}), 0, element_positions(data, indices, axis))
      .reshaped(indices.extents());
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const Gather& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::size_t axis = normalize_axis(op.axis, x[0].rank());
  return detail::eval::take(x[0], axis, detail::eval::checked_indices(x[1], x[0].extents()[axis]))
      .reshaped(extents);
}

inline Tensor evaluate(const GatherElements& op, Inputs x) {
  result_type(op, x);
  return detail::eval::take_elements(x[0], x[1], normalize_axis(op.axis, x[0].rank()));
}

inline Tensor evaluate(const GatherND& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  if (element_count(extents) == 0) return Tensor::share(x[0].element_type(), extents, {}, nullptr);
  const Extents& data = x[0].extents();
  const auto first_axis = static_cast<std::size_t>(op.batch_dims);
  const auto end_axis = first_axis + static_cast<std::size_t>(x[1].extents().back());
  const std::int64_t slices_per_batch =
      detail::eval::size_between(x[1].extents(), first_axis, x[1].rank() - 1);
  const std::vector<std::int64_t> indices = detail::eval::integers(x[1]);
  std::vector<std::int64_t> slices(
      static_cast<std::size_t>(detail::eval::size_between(data, 0, first_axis) * slices_per_batch));
  auto index = indices.begin();
  for (std::size_t i = 0; i < slices.size(); ++i) {
    slices[i] = static_cast<std::int64_t>(i) / slices_per_batch;
    for (std::size_t axis = first_axis; axis < end_axis; ++axis)
      slices[i] = slices[i] * data[axis] + detail::eval::checked_index(*index++, data[axis]);
  }
  const Tensor rows = x[0].reshaped(
      {detail::eval::size_between(data, 0, end_axis), detail::eval::size_between(data, end_axis)});
  return detail::eval::take(rows, 0, slices).reshaped(extents);
}

}  // namespace op
}  // namespace graft
