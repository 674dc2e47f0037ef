#pragma once

// Node types that take (data, indices). A negative index counts from the end.

#include <graft/ops/axis_move.hpp>
#include <graft/ops/detail/values.hpp>

namespace graft {
namespace detail::ops {

/// `result`, with the values that a Gather picks from a list.
inline Type with_gathered_values(const Type& result, Operands x) {
  const auto data = x[0].shape().has_rank(1) ? values_to_follow(x[0], result) : std::nullopt;
  auto values = data ? known_values(x[1]) : std::nullopt;
  if (!values) return result;
  const std::int64_t size = std::ssize(*data);
  for (Dim& value : *values) {
    const std::int64_t index = value.constant().value_or(size);
    value = index >= -size && index < size ? (*data)[static_cast<std::size_t>((index + size) % size)] : Dim();
  }
  return with_known_values(result, std::move(*values));
}

inline Type infer_gather(Operands x, std::int64_t axis) {
  require_integers(x[1], "the indices");
  require_axis(x[0], axis);
  const Shape& indices = x[1].shape();
  if (!x[0].shape().has_rank() || !indices.has_rank()) return {x[0].element_type(), Shape::unranked()};
  std::vector<Dim> dims = x[0].shape().dims();
  const auto place =
      dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(normalize_axis(axis, dims.size())));
  dims.insert(place, indices.dims().begin(), indices.dims().end());
  return with_gathered_values({x[0].element_type(), std::move(dims)}, x);
}

inline Shape gather_nd_shape(const Shape& data, const Shape& indices, std::int64_t batch_dims) {
  if (!data.has_rank() || !indices.has_rank()) return Shape::unranked();
  const std::int64_t rank = std::ssize(data.dims());
  if (batch_dims < 0 || batch_dims >= std::min<std::int64_t>(rank, std::ssize(indices.dims())))
    fail("batch_dims ", batch_dims, " does not fit shapes ", data, " and ", indices);
  const auto depth = indices[-1].constant();
  if (!depth) return Shape::unranked();
  if (*depth < 0 || *depth > rank - batch_dims)
    fail("shape ", data, " cannot take indices of shape ", indices);
  std::vector<Dim> dims(indices.dims().begin(), indices.dims().end() - 1);
  for (std::int64_t axis = 0; axis < batch_dims; ++axis) unify(data[axis], indices[axis], "the batch sizes");
  dims.insert(dims.end(), data.dims().begin() + batch_dims + *depth, data.dims().end());
  return dims;
}

}  // namespace detail::ops

namespace op {

/// `(data, indices) -> y`: Picks whole slices along `axis`, whose place the axes of the indices take.
struct Gather {
  static constexpr Arity arity{2};

  std::int64_t axis = 0;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const { return detail::ops::infer_gather(x, axis); }
  bool move_axes(AxisMove& change) { return change.operands()[1].shape().has_rank(1) && change.move(axis); }
};

/// `(data, indices) -> y`: Picks one element along `axis` for each index.
struct GatherElements {
  static constexpr Arity arity{2};

  std::int64_t axis = 0;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const {
    detail::ops::require_integers(x[1], "the indices");
    detail::ops::require_axis(x[0], axis);
    if (x[0].shape().has_rank()) detail::ops::require_rank(x[1], x[0].shape().rank(), "the indices");
    return {x[0].element_type(), x[1].shape()};
  }
};

/// `(data, indices) -> y`: Each row of the indices picks a slice, on the axes that follow the first
/// `batch_dims`.
struct GatherND {
  static constexpr Arity arity{2};

  std::int64_t batch_dims = 0;

  static void attributes(auto& self, auto& visit) { visit("batch_dims", self.batch_dims); }

  Type infer(Operands x) const {
    detail::ops::require_integers(x[1], "the indices");
    return {x[0].element_type(), detail::ops::gather_nd_shape(x[0].shape(), x[1].shape(), batch_dims)};
  }
};

/// This header's node types. The list may grow.
using IndexingOps = TypeList<Gather, GatherElements, GatherND>;

}  // namespace op
}  // namespace graft
