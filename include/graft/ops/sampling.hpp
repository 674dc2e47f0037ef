#pragma once

// What the node types that resize an image share.

#include <array>
#include <graft/ops/detail/values.hpp>
#include <string_view>

namespace graft {
namespace op {

/// Where in the input an index of the result lies. ONNX lost `tf_half_pixel_for_nn` in opset 13, and OpenVINO
/// has neither `half_pixel_symmetric` nor `tf_crop_and_resize`.
enum class CoordinateMode : std::uint8_t {
  half_pixel,
  half_pixel_symmetric,
  pytorch_half_pixel,
  align_corners,
  asymmetric,
  tf_crop_and_resize,
  tf_half_pixel_for_nn
};

constexpr std::array<std::string_view, 7> enum_names(CoordinateMode) {
  return {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",  "align_corners",
          "asymmetric", "tf_crop_and_resize",   "tf_half_pixel_for_nn"};
}

/// How such a place is rounded. `simple` rounds up when shrinking and down otherwise; ONNX lacks it.
enum class NearestMode : std::uint8_t { round_prefer_floor, round_prefer_ceil, floor, ceil, simple };

constexpr std::array<std::string_view, 5> enum_names(NearestMode) {
  return {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple"};
}

}  // namespace op

namespace detail::ops {

/// The axes that are listed, or else all.
inline std::vector<std::size_t> resized_axes(const Extents& listed, std::size_t rank) {
  return distinct_axes(listed.empty() ? first_axes(rank) : listed, rank);
}

/// The `count` sizes that an operand lists.
inline std::vector<Dim> requested_sizes(Node sizes, std::size_t count) {
  require_element_count(sizes, static_cast<std::int64_t>(count), "the sizes");
  const Shape listed = listed_shape(sizes);
  return listed.has_rank() ? listed.dims() : std::vector<Dim>(count);
}

/// floor(size * (scale + margin)). Runtimes multiply in f32, and that rounding can decide the size.
inline Dim scaled_size(const Dim& size, float scale, float margin = 0) {
  constexpr float largest = 0x1p30F;
  if (!(scale > 0 && scale < largest)) fail("a scale cannot be ", scale);
  if (scale == __builtin_floorf(scale)) return size * static_cast<std::int64_t>(scale);
  if (const auto number = size.constant()) {
    const float scaled = static_cast<float>(*number) * (scale + margin);
    return scaled < largest * largest ? static_cast<std::int64_t>(scaled) : Dim();
  }
  constexpr std::int64_t denominator = 64;
  const auto numerator = static_cast<std::int64_t>(scale * denominator);
  if (static_cast<float>(numerator) != scale * denominator) return {};
  const std::int64_t common = numerator & -numerator;
  return size * (numerator / common) / (denominator / common);
}

/// Multiplies the sizes on `axes` by the scales that an operand lists.
inline void scale_sizes(std::vector<Dim>& dims, const std::vector<std::size_t>& axes, Node scales,
                        float margin = 0) {
  require_element_count(scales, std::ssize(axes), "the scales");
  const auto known = scales.as<Constant>();
  for (std::size_t i = 0; i < axes.size(); ++i)
    dims[axes[i]] = known ? scaled_size(dims[axes[i]], known->at<float>(i), margin) : Dim();
}

}  // namespace detail::ops
}  // namespace graft
