#pragma once

// OpenVINO's resizing. Interpolate1 and Interpolate4 first pad the input with zeros; a missing entry of the
// pads is 0.

#include <graft/ops/detail/cost.hpp>
#include <graft/ops/sampling.hpp>

namespace graft {
namespace detail::ops {

inline std::int64_t pad_on(const Extents& pads, std::size_t axis) {
  return axis < pads.size() ? pads[axis] : 0;
}

inline std::vector<Dim> padded_dims(const Shape& shape, const Extents& before, const Extents& after) {
  std::vector<Dim> dims = shape.dims();
  for (std::size_t axis = 0; axis < dims.size(); ++axis)
    dims[axis] = checked_size(dims[axis] + pad_on(before, axis) + pad_on(after, axis));
  return dims;
}

inline void set_sizes(std::vector<Dim>& dims, const std::vector<std::size_t>& axes, Node listed) {
  const std::vector<Dim> sizes = requested_sizes(listed, axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) dims[axes[i]] = sizes[i];
}

}  // namespace detail::ops

namespace op::ov {

/// `linear` is a triangle filter over the elements in range, and `linear_onnx` repeats the edge. Only version
/// 1 has `area`, and only version 4 has `linear_onnx`.
enum class InterpolateMode : std::uint8_t { nearest, linear, linear_onnx, cubic, area };

constexpr std::array<std::string_view, 5> enum_names(InterpolateMode) {
  return {"nearest", "linear", "linear_onnx", "cubic", "area"};
}

/// Which operand decides the result's shape.
enum class ShapeCalculationMode : std::uint8_t { sizes, scales };

constexpr std::array<std::string_view, 2> enum_names(ShapeCalculationMode) { return {"sizes", "scales"}; }

/// `(x, [sizes], [scales], [axes]) -> y`: Resamples x along the axes. Of sizes and scales it reads the one
/// that `shape_calculation_mode` names.
struct Interpolate4 {
  static constexpr Arity arity{1, 4};

  InterpolateMode mode = InterpolateMode::nearest;
  ShapeCalculationMode shape_calculation_mode = ShapeCalculationMode::sizes;
  CoordinateMode coordinate_transformation_mode = CoordinateMode::half_pixel;
  NearestMode nearest_mode = NearestMode::round_prefer_floor;
  /// Whether the filter is widened when shrinking.
  bool antialias = false;
  /// The zeros that are put before each axis first.
  std::vector<std::int64_t> pads_begin = {};
  /// Those that are put after it.
  std::vector<std::int64_t> pads_end = {};
  /// The coefficient of the cubic filter.
  float cube_coeff = -0.75F;

  static void attributes(auto& self, auto& visit) {
    visit("mode", self.mode);
    visit("shape_calculation_mode", self.shape_calculation_mode);
    visit("coordinate_transformation_mode", self.coordinate_transformation_mode);
    visit("nearest_mode", self.nearest_mode);
    visit("antialias", self.antialias);
    visit("pads_begin", self.pads_begin);
    visit("pads_end", self.pads_end);
    visit("cube_coeff", self.cube_coeff);
  }

  Type infer(Operands x) const {
    // OpenVINO adds this to each scale, so that 3 * (1 / 3) is not rounded down to 0.
    constexpr float scale_margin = 1e-6F;
    const bool by_sizes = shape_calculation_mode == ShapeCalculationMode::sizes;
    if (!x[by_sizes ? 1 : 2]) detail::fail("it needs ", by_sizes ? "sizes" : "scales");
    detail::ops::require_integers(x[3], "the axes");
    const auto listed = x[3] ? known_integers(x[3]) : Extents();
    if (!listed || !x[0].shape().has_rank()) return detail::ops::type_of_same_rank(x[0]);
    std::vector<Dim> dims = detail::ops::padded_dims(x[0].shape(), pads_begin, pads_end);
    const std::vector<std::size_t> axes = detail::ops::resized_axes(*listed, dims.size());
    if (by_sizes) {
      detail::ops::set_sizes(dims, axes, x[1]);
    } else {
      detail::ops::scale_sizes(dims, axes, x[2], scale_margin);
    }
    return {x[0].element_type(), std::move(dims)};
  }
  Cost cost(Operands x, const Type& result) const {
    return detail::ops::resizing_cost(x[0], result, pads_begin, pads_end);
  }
};

/// `(x, sizes) -> y`: Resamples x to these sizes along `axes`. It means the Interpolate4 that `as_version_4`
/// gives.
struct Interpolate1 {
  static constexpr Arity arity{2};

  std::vector<std::int64_t> axes = {};
  InterpolateMode mode = InterpolateMode::nearest;
  bool align_corners = true;
  /// Whether the filter is widened when shrinking.
  bool antialias = false;
  /// The zeros that are put before each axis first.
  std::vector<std::int64_t> pads_begin = {};
  /// Those that are put after it.
  std::vector<std::int64_t> pads_end = {};

  static void attributes(auto& self, auto& visit) {
    visit("axes", self.axes);
    visit("mode", self.mode);
    visit("align_corners", self.align_corners);
    visit("antialias", self.antialias);
    visit("pads_begin", self.pads_begin);
    visit("pads_end", self.pads_end);
  }

  Type infer(Operands x) const {
    if (!x[0].shape().has_rank()) return x[0].type();
    std::vector<Dim> dims = x[0].shape().dims();
    detail::ops::set_sizes(dims, detail::ops::distinct_axes(axes, dims.size()), x[1]);
    return {x[0].element_type(), std::move(dims)};
  }

  /// The attributes of the Interpolate4 that does the same to an operand of this rank, given `axes`.
  Interpolate4 as_version_4(std::size_t rank) const {
    const bool is_linear = mode == InterpolateMode::linear;
    bool has_pads = false;
    for (std::size_t axis = 0; axis < rank; ++axis)
      has_pads =
          has_pads || detail::ops::pad_on(pads_begin, axis) != 0 || detail::ops::pad_on(pads_end, axis) != 0;
    const bool is_image = rank == 4 && axes == Extents{2, 3};
    const CoordinateMode unaligned =
        is_linear && !has_pads && !is_image ? CoordinateMode::half_pixel : CoordinateMode::asymmetric;
    return {.mode = is_linear && rank < 5 ? InterpolateMode::linear_onnx : mode,
            .coordinate_transformation_mode = align_corners ? CoordinateMode::align_corners : unaligned,
            .nearest_mode = NearestMode::simple,
            .antialias = antialias,
            .pads_begin = pads_begin,
            .pads_end = pads_end};
  }
  Cost cost(Operands x, const Type& result) const {
    return detail::ops::resizing_cost(x[0], result, pads_begin, pads_end);
  }
};

/// This header's node types. The list may grow.
using InterpolateOps = TypeList<Interpolate1, Interpolate4>;

}  // namespace op::ov
}  // namespace graft
