#pragma once

// Inference for the node types of movement.hpp.

#include <graft/ops/detail/values.hpp>

namespace graft::detail::ops {

/// For each axis of the result, the operand's axis that it comes from.
inline std::vector<std::size_t> permutation(const std::vector<std::int64_t>& perm, std::size_t rank) {
  if (perm.empty()) {
    const Extents axes = first_axes(rank);
    return distinct_axes(Extents(axes.rbegin(), axes.rend()), rank);
  }
  if (perm.size() != rank) fail("perm [", join(perm, ","), "] does not fit rank ", rank);
  return distinct_axes(perm, rank);
}

inline Layout transposed_layout(const Extents& extents, const std::vector<std::int64_t>& perm) {
  const Extents strides = row_major_strides(extents);
  Layout layout;
  for (const std::size_t axis : permutation(perm, extents.size())) layout.strides.push_back(strides[axis]);
  return layout;
}

inline Type infer_transpose(Node operand, const std::vector<std::int64_t>& perm) {
  const Shape& shape = operand.shape();
  if (!shape.has_rank() && perm.empty()) return operand.type();
  std::vector<Dim> dims;
  for (const std::size_t axis : permutation(perm, shape.has_rank() ? shape.rank() : perm.size()))
    dims.push_back(shape[static_cast<std::int64_t>(axis)]);
  const Type result(operand.element_type(), std::move(dims));
  const auto values = values_to_follow(operand, result);
  return values ? with_values_at(result, *values, transposed_layout(*shape.extents(), perm)) : result;
}

inline Shape concatenated_shape(Operands x, std::int64_t axis) {
  std::optional<std::vector<Dim>> dims;
  Dim total = 0;
  for (const Node operand : x) {
    const Shape& shape = operand.shape();
    total = total + shape[axis];
    if (!shape.has_rank()) continue;
    if (!dims) dims = shape.dims();
    require_rank(operand, dims->size(), "each operand");
    const std::size_t joined = normalize_axis(axis, dims->size());
    for (std::size_t i = 0; i < dims->size(); ++i) {
      if (i != joined)
        (*dims)[i] = unify((*dims)[i], shape.dims()[i], "the sizes of an axis that is not joined");
    }
  }
  if (!dims) return Shape::unranked();
  (*dims)[normalize_axis(axis, dims->size())] = total;
  return std::move(*dims);
}

inline Type infer_concat(Operands x, std::int64_t axis) {
  Type result(common_element_type(x), concatenated_shape(x, axis));
  const std::int64_t count = result.shape().element_count().constant().value_or(0);
  if (count <= 0 || count > std::int64_t{Type::max_values}) return result;
  const std::span<const Dim> dims = result.shape().dims();
  const std::int64_t rows = *product(dims.first(normalize_axis(axis, dims.size()))).constant();
  std::vector<Dim> values;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const Node operand : x) {
      const auto part = known_values(operand);
      if (!part) return result;
      const std::int64_t length = std::ssize(*part) / rows;
      values.insert(values.end(), part->begin() + row * length, part->begin() + (row + 1) * length);
    }
  }
  return with_known_values(result, std::move(values));
}

/// Equal parts, of which the last may be shorter.
inline std::vector<Dim> even_parts(const Dim& size, std::int64_t count) {
  std::vector<Dim> parts(static_cast<std::size_t>(count), divide_rounding_up(size, count));
  parts.back() = size - parts.front() * (count - 1);
  return parts;
}

inline std::vector<Dim> split_sizes(const Dim& size, Node listed, std::int64_t count) {
  constexpr std::int64_t most_results = 1 << 20;
  if (count < 1 || count > most_results) fail("cannot split into ", count, " parts");
  require_integers(listed, "the list of sizes");
  require_element_count(listed, count, "the list of sizes");
  if (!listed) return even_parts(size, count);
  std::vector<Dim> parts = known_values(listed).value_or(std::vector<Dim>(static_cast<std::size_t>(count)));
  // There may be more parts than values are followed for.
  if (const auto constant = listed.as<Constant>()) {
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = constant->at<std::int64_t>(i);
  }
  Dim total = 0;
  for (const Dim& part : parts) total = total + part;
  if (Shape(parts).is_static() && total.is_unknown()) fail("the parts' sizes overflow");
  unify(total, size, "the parts' total and the size of the axis");
  return parts;
}

inline Type infer_split(Operands x, std::int64_t axis, std::int64_t count) {
  const Shape& shape = x[0].shape();
  require_axis(x[0], axis);
  const std::vector<Dim> parts = split_sizes(shape[axis], x[1], count);
  for (const Dim& part : parts) checked_size(part);
  if (!shape.has_rank()) return Type::tuple(std::vector<Type>(parts.size(), x[0].type()));
  const std::size_t index = normalize_axis(axis, shape.rank());
  std::vector<Type> members;
  std::vector<Dim> dims = shape.dims();
  const bool all_numbers = Shape(parts).is_static();
  Dim start = 0;
  for (const Dim& part : parts) {
    dims[index] = part;
    Type& member = members.emplace_back(x[0].element_type(), dims);
    if (const auto values = all_numbers ? values_to_follow(x[0], member) : std::nullopt) {
      const Extents strides = row_major_strides(*shape.extents());
      member = with_values_at(member, *values, {*start.constant() * strides[index], strides});
    }
    start = start + part;
  }
  return Type::tuple(std::move(members));
}

inline Type infer_expand(Operands x) {
  Type result(x[0].element_type(), broadcast(x[0].shape(), listed_shape(x[1])));
  const auto values = values_to_follow(x[0], result);
  if (!values) return result;
  return with_values_at(result, *values, broadcast_layout(*x[0].shape().extents(), result.shape().rank()));
}

inline Type infer_tile(Operands x) {
  const Shape repeats = listed_shape(x[1]);
  if (!repeats.has_rank()) return type_of_same_rank(x[0]);
  require_rank(x[0], repeats.rank(), "the tiled operand");
  std::vector<Dim> dims = repeats.dims();
  for (std::size_t axis = 0; axis < dims.size(); ++axis)
    dims[axis] = dims[axis] * x[0].shape()[static_cast<std::int64_t>(axis)];
  return {x[0].element_type(), std::move(dims)};
}

inline Type infer_pad(Operands x) {
  require_integers(x[1], "the pads");
  require_element_count(x[2], 1, "the fill value");
  require_integers(x[3], "the axes");
  if (x[2] && !compatible({x[0].element_type(), {}}, {x[2].element_type(), {}}))
    fail("a tensor of ", x[0].element_type(), " cannot be padded with ", x[2].element_type());
  if (!x[0].shape().has_rank()) return x[0].type();
  std::vector<Dim> dims = x[0].shape().dims();
  const auto listed_axes = x[3] ? known_integers(x[3]) : first_axes(dims.size());
  if (!listed_axes) return type_of_same_rank(x[0]);
  const std::vector<std::size_t> axes = distinct_axes(*listed_axes, dims.size());
  require_element_count(x[1], 2 * std::ssize(axes), "the pads");
  const std::vector<Dim> pads = known_values(x[1]).value_or(std::vector<Dim>(2 * axes.size()));
  for (std::size_t i = 0; i < axes.size(); ++i)
    dims[axes[i]] = checked_size(dims[axes[i]] + pads[i] + pads[axes.size() + i]);
  return {x[0].element_type(), std::move(dims)};
}

}  // namespace graft::detail::ops
