#pragma once

#include <graft/eval/detail/elementwise.hpp>
#include <graft/eval/indexing.hpp>
#include <graft/eval/math.hpp>
#include <graft/ops/scatter.hpp>

namespace graft {
namespace detail::eval {

template <class T>
T scatter_reduced(op::ScatterReduction reduction, T old, T update) {
  switch (reduction) {
    case op::ScatterReduction::mean:
    case op::ScatterReduction::add: return Plus()(old, update);
    case op::ScatterReduction::mul: return Times()(old, update);
    case op::ScatterReduction::max: return Larger()(old, update);
    case op::ScatterReduction::min: return Smaller()(old, update);
    default: return update;
  }
}

/// Divides each of `size` sums by the number of its terms.
template <class T>
void average_scattered(T* sums, std::size_t size, const Extents& positions) {
  Extents counts(size, 1);
  for (const std::int64_t position : positions) ++counts[static_cast<std::size_t>(position)];
  for (std::size_t i = 0; i < size; ++i) {
    const auto count = static_cast<T>(counts[i]);
    sums[i] = std::is_integral_v<T> ? FlooredQuotient()(sums[i], count) : Quotient()(sums[i], count);
  }
}

/// `data`, with update i at the row-major position `positions[i]`.
inline Tensor scattered_at(const Tensor& data, const Extents& positions, const Tensor& updates,
                           op::ScatterReduction reduction) {
  const Tensor wide_data = widened(data);
  const Tensor wide_updates = widened(updates);
  const Tensor result = with_wide(data.element_type(), [&]<class T> {
    return make_tensor<T>(data.extents(), [&](T* out) {
      std::copy_n(elements<T>(wide_data), data.size(), out);
      const T* update = elements<T>(wide_updates);
      for (const std::int64_t position : positions)
        out[position] = scatter_reduced(reduction, out[position], *update++);
      if (reduction == op::ScatterReduction::mean) average_scattered(out, data.size(), positions);
    });
  });
  return cast(result, data.element_type());
}

/// The row-major positions of all elements of the slices that the rows of `indices` name.
inline Extents slice_positions(const Extents& data, const Tensor& indices) {
  const auto depth = static_cast<std::size_t>(indices.extents().back());
  const std::int64_t slice_size = size_between(data, depth);
  const Extents coordinates = integers(indices);
  auto coordinate = coordinates.begin();
  Extents positions;
  for (std::int64_t left = size_between(indices.extents(), 0, indices.rank() - 1); left > 0; --left) {
    std::int64_t slice = 0;
    for (std::size_t axis = 0; axis < depth; ++axis)
      slice = slice * data[axis] + checked_index(*coordinate++, data[axis]);
    for (std::int64_t i = 0; i < slice_size; ++i) positions.push_back(slice * slice_size + i);
  }
  return positions;
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const ScatterElements& op, Inputs x) {
  result_type(op, x);
  const Extents positions = detail::eval::element_positions(x[0], x[1], normalize_axis(op.axis, x[0].rank()));
  return detail::eval::scattered_at(x[0], positions, x[2], op.reduction);
}

inline Tensor evaluate(const ScatterND& op, Inputs x) {
  result_type(op, x);
  if (x[2].size() == 0) return x[0];
  return detail::eval::scattered_at(x[0], detail::eval::slice_positions(x[0].extents(), x[1]), x[2],
                                    op.reduction);
}

}  // namespace op
}  // namespace graft
