#pragma once

#include <graft/ops/axis_move.hpp>
#include <graft/ops/detail/cost.hpp>
#include <graft/ops/sampling.hpp>

namespace graft {
namespace op {

/// How a value between two elements is found.
enum class ResizeMode : std::uint8_t { nearest, linear, cubic };

constexpr std::array<std::string_view, 3> enum_names(ResizeMode) { return {"nearest", "linear", "cubic"}; }

/// Whether the sizes are met exactly, or are bounds for one scale that all axes share.
enum class AspectRatioPolicy : std::uint8_t { stretch, not_larger, not_smaller };

constexpr std::array<std::string_view, 3> enum_names(AspectRatioPolicy) {
  return {"stretch", "not_larger", "not_smaller"};
}

/// `(x, [region], [scales], [sizes]) -> y`: Resamples x by either scales or sizes. An empty tensor counts as
/// omitted. Only `tf_crop_and_resize` reads the region.
struct Resize {
  static constexpr Arity arity{1, 4};

  ResizeMode mode = ResizeMode::nearest;
  CoordinateMode coordinate_transformation_mode = CoordinateMode::half_pixel;
  NearestMode nearest_mode = NearestMode::round_prefer_floor;
  /// Those that the operands speak of. None mean all.
  std::vector<std::int64_t> axes = {};
  /// Whether the filter is widened when shrinking.
  bool antialias = false;
  /// The coefficient of the cubic filter.
  float cubic_coeff_a = -0.75F;
  /// Whether places outside x get no weight, with the others scaled up to a sum of 1.
  bool exclude_outside = false;
  /// What `tf_crop_and_resize` gives outside x.
  float extrapolation_value = 0;
  AspectRatioPolicy keep_aspect_ratio_policy = AspectRatioPolicy::stretch;

  static void attributes(auto& self, auto& visit) {
    visit("mode", self.mode);
    visit("coordinate_transformation_mode", self.coordinate_transformation_mode);
    visit("nearest_mode", self.nearest_mode);
    visit("axes", self.axes);
    visit("antialias", self.antialias);
    visit("cubic_coeff_a", self.cubic_coeff_a);
    visit("exclude_outside", self.exclude_outside);
    visit("extrapolation_value", self.extrapolation_value);
    visit("keep_aspect_ratio_policy", self.keep_aspect_ratio_policy);
  }

  Type infer(Operands x) const;
  Cost cost(Operands x, const Type& result) const { return detail::ops::resizing_cost(x[0], result); }
  bool move_axes(AxisMove& change) {
    const Operands lists = change.operands().after(1);
    if (axes.empty() &&
        std::all_of(lists.begin(), lists.end(), [](Node x) { return !x || x.is<Constant>(); }))
      return change.reorder_entries(1) && change.reorder_entries(2) && change.reorder_entries(3);
    if (axes.empty()) axes = detail::ops::first_axes(change.order().size());
    for (std::int64_t& axis : axes) change.move(axis);
    return true;
  }
};

/// The resizing that ONNX had before opset 11, with asymmetric coordinates and `simple` rounding.
template <bool MayShrink>
struct EarlyResize {
  static constexpr std::string_view name = MayShrink ? "Resize10" : "Upsample";
  static constexpr Arity arity{2};

  ResizeMode mode = ResizeMode::nearest;

  static void attributes(auto& self, auto& visit) { visit("mode", self.mode); }

  Type infer(Operands x) const {
    if (!x[0].shape().has_rank()) return x[0].type();
    std::vector<Dim> dims = x[0].shape().dims();
    detail::ops::scale_sizes(dims, detail::ops::resized_axes({}, dims.size()), x[1]);
    return {x[0].element_type(), std::move(dims)};
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::resizing_cost(x[0], result); }
  bool move_axes(AxisMove& change) const { return change.reorder_entries(1); }
};

/// `(x, scales) -> y`: ONNX's Upsample, up to opset 9, where no scale is below 1.
using Upsample = EarlyResize<false>;
/// `(x, scales) -> y`: ONNX's Resize of opset 10.
using Resize10 = EarlyResize<true>;

/// This header's node types. The list may grow.
using ResizeOps = TypeList<Resize, Upsample, Resize10>;

}  // namespace op

namespace detail::ops {

/// The one scale that keeps the aspect ratio, on the way from `extents` to the sizes for `axes`.
inline float common_scale(op::AspectRatioPolicy policy, const Extents& extents,
                          const std::vector<std::size_t>& axes, const Extents& sizes) {
  float common = 1;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (extents[axes[i]] == 0) fail("an empty image has no aspect ratio");
    const float scale = static_cast<float>(sizes[i]) / static_cast<float>(extents[axes[i]]);
    if (i == 0 || (scale < common) == (policy == op::AspectRatioPolicy::not_larger)) common = scale;
  }
  return common;
}

inline std::vector<Dim> sizes_in_proportion(op::AspectRatioPolicy policy, const std::vector<Dim>& dims,
                                            const std::vector<std::size_t>& axes,
                                            const std::vector<Dim>& bounds) {
  std::vector<Dim> sizes(axes.size());
  Extents extents(dims.size());
  for (const std::size_t axis : axes) {
    if (!dims[axis].is_constant()) return sizes;
    extents[axis] = *dims[axis].constant();
  }
  if (!Shape(bounds).is_static()) return sizes;
  const float scale = common_scale(policy, extents, axes, *Shape(bounds).extents());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const float size = __builtin_roundf(scale * static_cast<float>(extents[axes[i]]));
    if (size < 0x1p60F) sizes[i] = static_cast<std::int64_t>(size);
  }
  return sizes;
}

inline Truth is_given(Node list) { return list ? at_most(1, list.shape().element_count()) : Truth::no; }

inline Type infer_resize(const op::Resize& op, Operands x) {
  const Truth has_scales = is_given(x[2]);
  const Truth has_sizes = is_given(x[3]);
  if (has_scales == has_sizes && has_sizes != Truth::unknown) fail("it needs either scales or sizes");
  if (!x[0].shape().has_rank() || has_scales == has_sizes) return type_of_same_rank(x[0]);
  std::vector<Dim> dims = x[0].shape().dims();
  const std::vector<std::size_t> axes = resized_axes(op.axes, dims.size());
  if (has_scales == Truth::yes || has_sizes == Truth::no) {
    scale_sizes(dims, axes, x[2]);
  } else {
    std::vector<Dim> sizes = requested_sizes(x[3], axes.size());
    if (op.keep_aspect_ratio_policy != op::AspectRatioPolicy::stretch)
      sizes = sizes_in_proportion(op.keep_aspect_ratio_policy, dims, axes, sizes);
    for (std::size_t i = 0; i < axes.size(); ++i) dims[axes[i]] = sizes[i];
  }
  return {x[0].element_type(), std::move(dims)};
}

}  // namespace detail::ops

inline Type op::Resize::infer(Operands x) const { return detail::ops::infer_resize(*this, x); }

}  // namespace graft
