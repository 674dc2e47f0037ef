#pragma once

// Help for a node type's `cost`. All is in doubles, so that nothing overflows.

#include <algorithm>
#include <graft/ir/node.hpp>

namespace graft::detail::ops {

/// A size of 0 counts as 1, since evaluators may still walk the other axes of an empty tensor.
inline double length_of(const Dim& size) {
  return static_cast<double>(std::max<std::int64_t>(size.constant().value_or(1), 1));
}

inline double bulk_of(const Shape& shape) {
  double bulk = 1;
  for (const Dim& size : shape.dims()) bulk *= length_of(size);
  return bulk;
}

/// Of all axes but one.
inline double bulk_beside(const Shape& shape, std::int64_t axis) {
  return bulk_of(shape) / length_of(shape[axis]);
}

inline Cost product_cost(Node right, const Type& result) {
  return {bulk_beside(result.shape(), -1) * length_of(right.shape()[-1]) * length_of(right.shape()[-2])};
}

/// Each place of `image` meets all the weights.
inline Cost convolution_cost(const Type& image, Node weights, std::int64_t channel_axis) {
  const double places = bulk_beside(image.shape(), channel_axis);
  return {places * bulk_of(weights.shape()), 0,
          places * bulk_beside(weights.shape(), 0) / length_of(weights.shape()[channel_axis])};
}

inline Cost pooling_cost(const Extents& kernel, const Type& result, std::int64_t channel_axis) {
  const Shape& image = (result.is_tuple() ? result.members()[0] : result).shape();
  return {0, bulk_of(image) * bulk_of(Shape(kernel)),
          bulk_beside(image, channel_axis) * bulk_of(Shape(kernel))};
}

/// Each row of the input meets all the weights.
inline Cost recurrence_cost(Operands x) {
  double weights = 0;
  for (const Node operand : x.after(1)) weights += operand ? bulk_of(operand.shape()) : 0;
  return {bulk_beside(x[0].shape(), -1) * weights};
}

/// Where axes change one at a time, one may grow before another shrinks.
inline Cost resizing_cost(Node image, const Type& result, const Extents& before = {},
                          const Extents& after = {}) {
  double largest = 1;
  for (std::size_t axis = 0; axis < result.shape().dims().size(); ++axis) {
    double padded = length_of(image.shape()[static_cast<std::int64_t>(axis)]);
    for (const Extents* pads : {&before, &after})
      padded += axis < pads->size() ? std::max(static_cast<double>((*pads)[axis]), 0.0) : 0;
    largest *= std::max(padded, length_of(result.shape().dims()[axis]));
  }
  return {0, largest, largest - std::max(bulk_of(image.shape()), bulk_of(result.shape()))};
}

}  // namespace graft::detail::ops
