#pragma once

// OpenVINO's ways to measure, repeat, pick and place elements, where ONNX has no twin.

#include <array>
#include <graft/ops/detail/values.hpp>
#include <string_view>

namespace graft {
namespace op::ov {

/// Where a Broadcast puts its operand's axes: last, where a third operand says, or from `axis` on.
enum class BroadcastMode : std::uint8_t { numpy, explicit_axes, pdpd };

constexpr std::array<std::string_view, 3> enum_names(BroadcastMode) { return {"numpy", "explicit", "pdpd"}; }

/// The order of a TopK's results.
enum class TopKOrder : std::uint8_t { value, index, none };

constexpr std::array<std::string_view, 3> enum_names(TopKOrder) { return {"value", "index", "none"}; }

}  // namespace op::ov

namespace detail::ops {

/// The shape of a Broadcast's operand at the result's `rank`, with 1 on the axes that it lacks. Nothing if
/// the operand's rank or the places of its axes are unknown.
inline std::optional<std::vector<Dim>> aligned_for_broadcast(Operands x, op::ov::BroadcastMode mode,
                                                             std::int64_t axis, std::size_t rank) {
  if (!x[0].shape().has_rank()) return std::nullopt;
  const std::vector<Dim>& dims = x[0].shape().dims();
  const auto end = static_cast<std::int64_t>(rank);
  const bool is_mapped = mode == op::ov::BroadcastMode::explicit_axes;
  const auto places = is_mapped ? known_integers(x[2]) : first_axes(dims.size());
  if (!places) return std::nullopt;
  if (!dims.empty() && places->size() != dims.size())
    fail("the axes [", join(*places, ","), "] do not fit shape ", x[0].shape());
  const std::int64_t first =
      mode == op::ov::BroadcastMode::pdpd && axis != -1 ? axis : end - std::ssize(dims);
  std::vector<Dim> aligned(rank, 1);
  std::int64_t previous = -1;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const std::int64_t place = (*places)[i] + (is_mapped ? 0 : std::min(first, end));
    if (place <= previous || place >= end)
      fail("the axes of ", x[0].shape(), " have no such places in rank ", rank);
    aligned[static_cast<std::size_t>(place)] = dims[i];
    previous = place;
  }
  return aligned;
}

inline Type infer_broadcast(Operands x, op::ov::BroadcastMode mode, std::int64_t axis) {
  if (!x[2] && mode == op::ov::BroadcastMode::explicit_axes) fail("the explicit mode needs a list of axes");
  require_integers(x[2], "the axes");
  Type result(x[0].element_type(), listed_shape(x[1]));
  const Shape& target = result.shape();
  const auto aligned = target.has_rank() ? aligned_for_broadcast(x, mode, axis, target.rank()) : std::nullopt;
  if (!aligned) return result;
  for (std::size_t i = 0; i < aligned->size(); ++i) {
    if (equal((*aligned)[i], target.dims()[i]) == Truth::no && equal((*aligned)[i], 1) == Truth::no)
      fail("shape ", x[0].shape(), " does not broadcast to ", target);
  }
  const auto values = values_to_follow(x[0], result);
  if (!values) return result;
  return with_values_at(result, *values, broadcast_layout(*Shape(*aligned).extents(), target.rank()));
}

/// The number of leading axes that a gather's data and indices share.
inline std::size_t shared_axis_count(std::int64_t batch_dims, std::size_t axis, std::size_t indices_rank) {
  const auto rank = static_cast<std::int64_t>(indices_rank);
  const std::int64_t count = batch_dims < 0 ? batch_dims + rank : batch_dims;
  if (count < 0 || count > std::min(rank, static_cast<std::int64_t>(axis)))
    fail("batch_dims ", batch_dims, " does not fit axis ", axis, " and indices of rank ", rank);
  return static_cast<std::size_t>(count);
}

/// The shape of the slices along `axis` that the indices pick.
inline Shape picked_shape(const Shape& data, const Shape& indices, std::int64_t axis,
                          std::int64_t batch_dims) {
  if (!data.has_rank() || !indices.has_rank()) return Shape::unranked();
  const std::size_t picked = normalize_axis(axis, data.rank());
  const std::size_t shared = shared_axis_count(batch_dims, picked, indices.rank());
  std::vector<Dim> dims = data.dims();
  for (std::size_t i = 0; i < shared; ++i) dims[i] = unify(dims[i], indices.dims()[i], "the batch sizes");
  const std::span own = std::span(indices.dims()).subspan(shared);
  dims.insert(dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(picked)), own.begin(), own.end());
  return dims;
}

inline void require_index_type(ElementType type) {
  if (!holds_sizes(type)) fail("sizes and indices are i32 or i64, not ", type);
}

}  // namespace detail::ops

namespace op::ov {

/// `(x) -> sizes`: A Shape whose element type can be chosen.
struct ShapeOf {
  static constexpr Arity arity{1};

  ElementType output_type = ElementType::i32;

  static void attributes(auto& self, auto& visit) { visit("output_type", self.output_type); }

  Type infer(Operands x) const {
    detail::ops::require_index_type(output_type);
    const graft::Shape& shape = x[0].shape();
    if (!shape.has_rank()) return {output_type, {Dim()}};
    return detail::ops::with_known_values({output_type, {std::ssize(shape.dims())}}, shape.dims());
  }
};

/// `(x, shape, [axes]) -> y`: x repeated to fill exactly that shape. Only the explicit mode reads the axes,
/// which must ascend.
struct Broadcast {
  static constexpr Arity arity{2, 3};

  BroadcastMode mode = BroadcastMode::numpy;
  /// For the pdpd mode, where -1 means what numpy does.
  std::int64_t axis = 0;

  static void attributes(auto& self, auto& visit) {
    visit("mode", self.mode);
    visit("axis", self.axis);
  }

  Type infer(Operands x) const { return detail::ops::infer_broadcast(x, mode, axis); }
};

/// `(x, indices) -> y`: A Gather for each index into the first `batch_dims` axes, which both operands have. A
/// negative `batch_dims` counts from the indices' rank.
struct BatchGather {
  static constexpr Arity arity{2};

  std::int64_t axis = 0;
  std::int64_t batch_dims = 0;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("batch_dims", self.batch_dims);
  }

  Type infer(Operands x) const {
    detail::ops::require_integers(x[1], "the indices");
    return {x[0].element_type(), detail::ops::picked_shape(x[0].shape(), x[1].shape(), axis, batch_dims)};
  }
};

/// `(x, indices, updates) -> y`: x with the slices that a Gather would pick replaced. No index is negative.
struct ScatterUpdate {
  static constexpr Arity arity{3};

  std::int64_t axis = 0;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const {
    detail::ops::require_integers(x[1], "the indices");
    const Type slices(x[0].element_type(), detail::ops::picked_shape(x[0].shape(), x[1].shape(), axis, 0));
    if (!compatible(slices, x[2].type()))
      detail::fail("the updates must be ", slices, ", but are ", x[2].type());
    return x[0].type().without_values();
  }
};

/// `(x, k) -> (values, indices)`: The k largest or smallest values along `axis`, or fewer if the axis is
/// shorter. Of equal elements the first is taken.
struct TopK {
  static constexpr Arity arity{2};

  std::int64_t axis = -1;
  bool largest = true;
  TopKOrder sort = TopKOrder::value;
  ElementType index_type = ElementType::i32;
  /// Only with this does a file promise that the first of equal elements is taken.
  bool stable = false;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("largest", self.largest);
    visit("sort", self.sort);
    visit("index_type", self.index_type);
    visit("stable", self.stable);
  }

  Type infer(Operands x) const {
    detail::ops::require_index_type(index_type);
    detail::ops::require_element_count(x[1], 1, "k");
    const Dim k = detail::ops::listed_shape(x[1])[0];
    graft::Shape shape = x[0].shape();
    if (shape.has_rank()) {
      std::vector<Dim> dims = shape.dims();
      dims[normalize_axis(axis, dims.size())] = min(k, shape[axis]);
      shape = std::move(dims);
    }
    return Type::tuple({Type(x[0].element_type(), shape), Type(index_type, shape)});
  }
};

/// This header's node types. The list may grow.
using MovementOps = TypeList<ShapeOf, Broadcast, BatchGather, ScatterUpdate, TopK>;

}  // namespace op::ov
}  // namespace graft
