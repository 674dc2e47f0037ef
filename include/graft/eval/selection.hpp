#pragma once

#include <bit>
#include <graft/eval/generation.hpp>
#include <graft/eval/indexing.hpp>
#include <graft/ops/selection.hpp>

namespace graft {
namespace detail::eval {

/// The row-major positions of the elements that are not zero.
inline Extents nonzero_positions(const Tensor& tensor) {
  const Tensor flags = cast(tensor, ElementType::boolean);
  const std::span truths = flags.bytes();
  Extents positions;
  for (std::size_t i = 0; i < truths.size(); ++i) {
    if (truths[i] != std::byte{0}) positions.push_back(static_cast<std::int64_t>(i));
  }
  return positions;
}

/// Integers that are ordered as the elements are, with NaN as the largest. So one sort serves every type.
inline Extents sort_keys(const Tensor& tensor) {
  if (!is_floating(tensor.element_type())) {
    Extents keys = integers(tensor);
    for (std::int64_t& key : keys) key ^= tensor.element_type() == ElementType::u64 ? INT64_MIN : 0;
    return keys;
  }
  const Tensor reals = cast(tensor, ElementType::f64);
  Extents keys;
  for (const double value : reals.span<double>()) {
    const auto magnitude = std::bit_cast<std::int64_t>(value) & INT64_MAX;
    keys.push_back(value < 0 ? -magnitude : magnitude);
  }
  return keys;
}

/// For [before, after, length], the indices of each row's first `k` in order, as [before, after, k].
inline Tensor top_indices(const Tensor& rows, std::int64_t k, bool largest) {
  const Extents keys = sort_keys(rows);
  const std::int64_t length = rows.extents()[2];
  return make_tensor<std::int64_t>({rows.extents()[0], rows.extents()[1], k}, [&](std::int64_t* out) {
    for (const std::int64_t *row = keys.data(), *end = row + keys.size(); row != end; row += length) {
      Extents order = first_axes(static_cast<std::size_t>(length));
      std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](std::int64_t a, std::int64_t b) {
        return row[a] == row[b] ? a < b : (row[a] > row[b]) == largest;
      });
      out = std::copy_n(order.begin(), k, out);
    }
  });
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const NonZero& op, Inputs x) {
  result_type(op, x);
  const Extents extents = x[0].rank() == 0 ? Extents{1} : x[0].extents();
  const Extents positions = detail::eval::nonzero_positions(x[0]);
  return detail::eval::make_tensor<std::int64_t>(
      {std::ssize(extents), std::ssize(positions)}, [&](std::int64_t* out) {
        for (std::size_t axis = 0; axis < extents.size(); ++axis) {
          const std::int64_t stride = detail::eval::size_between(extents, axis + 1);
          for (const std::int64_t position : positions) *out++ = position / stride % extents[axis];
        }
      });
}

inline std::vector<Tensor> evaluate(const TopK& op, Inputs x) {
  const Extents extents = detail::eval::extents_of(result_type(op, x).members()[0]);
  const std::size_t axis = normalize_axis(op.axis, extents.size());
  const Tensor by_row =
      detail::eval::top_indices(detail::eval::with_axis_last(x[0], axis), extents[axis], op.largest);
  const Tensor indices = detail::eval::transposed(by_row, {0, 2, 1}).reshaped(extents);
  return {detail::eval::take_elements(x[0], indices, axis), indices};
}

inline Tensor evaluate(const Compress& op, Inputs x) {
  result_type(op, x);
  const Tensor source = op.axis ? x[0] : x[0].reshaped({std::ssize(x[0])});
  const std::size_t axis = normalize_axis(op.axis.value_or(0), source.rank());
  const Extents kept = detail::eval::nonzero_positions(x[1]);
  if (!kept.empty()) detail::eval::checked_index(kept.back(), source.extents()[axis]);
  return detail::eval::take(source, axis, kept);
}

inline Tensor evaluate(const Hardmax& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  if (x[0].size() == 0) return x[0];
  const std::size_t axis = normalize_axis(op.axis, extents.size());
  const Tensor largest = detail::eval::top_indices(detail::eval::with_axis_last(x[0], axis), 1, true);
  return detail::eval::one_hot_at(detail::eval::integers(largest), extents, axis,
                                  detail::eval::zero_and_one(x[0].element_type()));
}

}  // namespace op
}  // namespace graft
