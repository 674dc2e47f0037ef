#pragma once

// Operators that split some axes, reorder the parts and merge them again. Inference, evaluation, fusion and
// decomposition all work from these descriptions.

#include <graft/ops/detail/values.hpp>

namespace graft::detail::ops {

/// A Reshape to `view`, a Transpose by `order`, and a Reshape to `result`.
struct Regrouping {
  std::vector<Dim> view;
  Extents order;
  std::vector<Dim> result;

  friend bool operator==(const Regrouping&, const Regrouping&) = default;
};

/// The number of blocks in an axis. Throws if they provably do not fill it.
inline Dim whole_blocks(const Dim& size, const Dim& block) {
  if (at_most(1, block) == Truth::no) fail("a block or group size of ", block, " is not positive");
  if (size.is_constant() && block.is_constant() && !divides(block, size))
    fail("a size of ", size, " is not a multiple of ", block);
  return size / block;
}

/// For `dims` = [N, C, D1, ..., Dk].
inline Regrouping depth_to_space_steps(const std::vector<Dim>& dims, std::int64_t block, bool depth_first) {
  const std::int64_t spatial = std::ssize(dims) - 2;
  Dim channels = dims[1];
  for (std::int64_t i = 0; i < spatial; ++i) channels = whole_blocks(channels, block);
  Regrouping steps{dims, {0, depth_first ? 1 : spatial + 1}, dims};
  steps.view[1] = steps.result[1] = channels;
  steps.view.insert(steps.view.begin() + (depth_first ? 2 : 1), dims.size() - 2, block);
  for (std::int64_t i = 0; i < spatial; ++i)
    steps.order.insert(steps.order.end(), {spatial + 2 + i, (depth_first ? 2 : 1) + i});
  for (std::size_t axis = 2; axis < dims.size(); ++axis) steps.result[axis] = dims[axis] * block;
  return steps;
}

inline Regrouping space_to_depth_steps(const std::vector<Dim>& dims, std::int64_t block, bool depth_first) {
  Regrouping steps{{dims[0], dims[1]}, {0}, dims};
  Extents places;
  for (std::size_t axis = 2; axis < dims.size(); ++axis) {
    steps.result[axis] = whole_blocks(dims[axis], block);
    steps.result[1] = steps.result[1] * block;
    places.push_back(std::ssize(steps.view));
    steps.order.push_back(places.back() + 1);
    steps.view.insert(steps.view.end(), {steps.result[axis], block});
  }
  steps.order.insert(depth_first ? steps.order.begin() + 1 : steps.order.end(), 1);
  steps.order.insert(steps.order.end(), places.begin(), places.end());
  return steps;
}

/// For an operand that is padded already. A block of 1 gets no axis in the view, which keeps its rank low.
inline Regrouping space_to_batch_steps(const std::vector<Dim>& dims, const std::vector<Dim>& blocks) {
  Regrouping steps{{}, {}, dims};
  Extents places;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    steps.result[axis] = whole_blocks(dims[axis], blocks[axis]);
    places.push_back(std::ssize(steps.view));
    steps.view.push_back(steps.result[axis]);
    if (blocks[axis].is(1)) continue;
    steps.order.push_back(std::ssize(steps.view));
    steps.view.push_back(blocks[axis]);
  }
  steps.order.insert(steps.order.end(), places.begin(), places.end());
  steps.result[0] = dims[0] * product(blocks);
  return steps;
}

/// The result is not cropped yet.
inline Regrouping batch_to_space_steps(const std::vector<Dim>& dims, const std::vector<Dim>& blocks) {
  Regrouping steps{{}, {}, dims};
  for (const Dim& block : blocks) {
    steps.result[0] = whole_blocks(steps.result[0], block);
    if (!block.is(1)) steps.view.push_back(block);
  }
  std::int64_t next_block = 0;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    steps.order.push_back(std::ssize(steps.view));
    steps.view.push_back(steps.result[axis]);
    if (!blocks[axis].is(1)) steps.order.push_back(next_block++);
    steps.result[axis] = steps.result[axis] * blocks[axis];
  }
  return steps;
}

/// The view is [before, group, rest of the axis, after], without the sides that have no axes.
inline Regrouping shuffle_steps(const std::vector<Dim>& dims, std::size_t axis, std::int64_t group) {
  Regrouping steps{{group, whole_blocks(dims[axis], group)}, {}, dims};
  if (axis > 0) steps.view.insert(steps.view.begin(), product(std::span(dims).first(axis)));
  if (axis + 1 < dims.size()) steps.view.push_back(product(std::span(dims).subspan(axis + 1)));
  steps.order = first_axes(steps.view.size());
  std::swap(steps.order[axis > 0 ? 1 : 0], steps.order[axis > 0 ? 2 : 1]);
  return steps;
}

}  // namespace graft::detail::ops
