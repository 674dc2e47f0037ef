#pragma once

// Resizing, one axis at a time.

#include <cmath>
#include <graft/eval/detail/copy.hpp>
#include <graft/ops/detail/unfused.hpp>
#include <graft/ops/resize.hpp>

namespace graft::detail::eval {

inline double keys_cubic(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

/// How one axis changes.
struct ResampledAxis {
  std::size_t axis = 0;
  std::int64_t from = 0;
  std::int64_t to = 0;
  float scale = 1;
  /// The part that `tf_crop_and_resize` takes, as fractions.
  float region_start = 0;
  float region_end = 1;
};

inline float size_ratio(std::int64_t to, std::int64_t from) {
  return static_cast<float>(to) / static_cast<float>(from);
}

/// In f32, as runtimes have it, since the rounding decides which neighbour is the nearest.
inline float source_coordinate(op::CoordinateMode mode, const ResampledAxis& axis, std::int64_t index) {
  const auto i = static_cast<float>(index);
  const auto from = static_cast<float>(axis.from);
  const auto to = static_cast<float>(axis.to);
  const float centered = (i + 0.5F) / axis.scale - 0.5F;
  switch (mode) {
    case op::CoordinateMode::half_pixel: return centered;
    case op::CoordinateMode::half_pixel_symmetric:
      return static_cast<float>(unfused(from / 2 * (1 - to / (axis.scale * from))) + (i + 0.5) / axis.scale -
                                0.5);
    case op::CoordinateMode::pytorch_half_pixel: return axis.to > 1 ? centered : 0;
    case op::CoordinateMode::align_corners: return axis.to > 1 ? i * (from - 1) / (to - 1) : 0;
    case op::CoordinateMode::asymmetric: return i / axis.scale;
    case op::CoordinateMode::tf_half_pixel_for_nn: return (i + 0.5F) / axis.scale;
    default:
      if (axis.to == 1) return (axis.region_start + axis.region_end) * (from - 1) / 2;
      return unfused(axis.region_start * (from - 1)) +
             i * (axis.region_end - axis.region_start) * (from - 1) / (to - 1);
  }
}

/// ONNX Runtime takes a place this near to the middle of two elements for a tie that rounding has hidden.
inline constexpr double onnx_tie_margin = 1e-6;

inline double nearest_neighbor(op::NearestMode mode, double place, float scale, double tie_margin) {
  switch (mode) {
    case op::NearestMode::round_prefer_floor: return std::ceil(place - 0.5 - tie_margin);
    case op::NearestMode::round_prefer_ceil: return std::floor(place + 0.5 + tie_margin);
    case op::NearestMode::floor: return std::floor(place);
    case op::NearestMode::ceil: return std::ceil(place);
    default: return scale < 1 ? std::ceil(place) : std::floor(place);
  }
}

/// Resizes as the attributes of a Resize say, apart from those that choose the axes and their sizes.
class Resampler {
 public:
  explicit Resampler(op::Resize how, double tie_margin = 0) : how_(std::move(how)), tie_margin_(tie_margin) {}

  Tensor run(const Tensor& source, const std::vector<ResampledAxis>& axes) const {
    const bool blends = how_.mode != op::ResizeMode::nearest;
    if (blends && !is_floating(source.element_type())) fail_element_type(source.element_type());
    Tensor result = blends ? cast(source, ElementType::f64) : source;
    for (const ResampledAxis& axis : axes) {
      if (axis.scale == 1 && axis.to == axis.from && !crops()) continue;
      if (axis.from == 0 && axis.to > 0) fail("an empty axis cannot grow");
      result = blends ? blend(result, axis) : pick(result, axis);
    }
    return cast(result, source.element_type());
  }

 private:
  struct Tap {
    std::int64_t index;
    double weight;
  };

  bool crops() const { return how_.coordinate_transformation_mode == op::CoordinateMode::tf_crop_and_resize; }

  /// Nothing where the result is the extrapolation value.
  std::optional<double> place_of(const ResampledAxis& axis, std::int64_t index) const {
    const double place = source_coordinate(how_.coordinate_transformation_mode, axis, index);
    const bool is_inside = place >= 0 && place <= static_cast<double>(axis.from - 1);
    return is_inside || !crops() ? std::optional(place) : std::nullopt;
  }

  static std::int64_t clamped(double index, const ResampledAxis& axis) {
    return static_cast<std::int64_t>(std::clamp(index, 0.0, static_cast<double>(axis.from - 1)));
  }

  Tensor pick(const Tensor& source, const ResampledAxis& axis) const {
    Extents indices(static_cast<std::size_t>(axis.to));
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const auto place = place_of(axis, static_cast<std::int64_t>(i));
      indices[i] =
          place ? clamped(nearest_neighbor(how_.nearest_mode, *place, axis.scale, tie_margin_), axis) : -1;
    }
    const Tensor fill =
        crops() ? Tensor::filled(source.element_type(), {}, how_.extrapolation_value) : Tensor();
    return take(source, axis.axis, indices, fill);
  }

  /// A triangle, or Keys's cubic.
  double filter(double distance) const {
    if (how_.mode == op::ResizeMode::linear) return std::max(0.0, 1 - distance);
    return keys_cubic(distance, how_.cubic_coeff_a);
  }

  std::vector<Tap> taps_around(double place, const ResampledAxis& axis) const {
    const double squeeze = how_.antialias ? std::min(double{axis.scale}, 1.0) : 1;
    const double reach = (how_.mode == op::ResizeMode::linear ? 1 : 2) / squeeze;
    if (!(std::abs(place) + reach <= 16 * static_cast<double>(axis.from)))
      fail("a scale of ", axis.scale, " does not fit a size of ", axis.to);
    std::vector<Tap> taps;
    double total = 0;
    for (auto i = static_cast<std::int64_t>(std::ceil(place - reach));
         static_cast<double>(i) <= place + reach; ++i) {
      const double weight = filter(std::abs(static_cast<double>(i) - place) * squeeze);
      if (weight == 0 || (how_.exclude_outside && (i < 0 || i >= axis.from))) continue;
      taps.push_back({clamped(static_cast<double>(i), axis), weight});
      total += weight;
    }
    for (Tap& tap : taps) tap.weight /= total;
    return taps;
  }

  Tensor blend(const Tensor& source, const ResampledAxis& axis) const {
    Extents extents = source.extents();
    extents[axis.axis] = axis.to;
    return make_tensor<double>(extents, [&](double* result) {
      const std::int64_t blocks = size_between(extents, 0, axis.axis);
      const std::int64_t length = size_between(extents, axis.axis + 1);
      const double* first = elements<double>(source);
      for (std::int64_t index = 0; index < axis.to; ++index) {
        const auto place = place_of(axis, index);
        const std::vector<Tap> taps = place ? taps_around(*place, axis) : std::vector<Tap>();
        for (std::int64_t block = 0; block < blocks; ++block) {
          double* out = result + (block * axis.to + index) * length;
          std::fill_n(out, length, place ? 0.0 : how_.extrapolation_value);
          for (const Tap& tap : taps) {
            const double* in = first + (block * axis.from + tap.index) * length;
            for (std::int64_t i = 0; i < length; ++i) out[i] += tap.weight * in[i];
          }
        }
      }
    });
  }

  op::Resize how_;
  double tie_margin_;
};

/// How `axes` change between two tensors' extents: by the scales, or without those by what the extents say.
inline std::vector<ResampledAxis> resampled_axes(const Extents& from, const Extents& to,
                                                 const std::vector<std::size_t>& axes, const Tensor& scales) {
  std::vector<ResampledAxis> changes(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = axes[i];
    changes[i] = {axis, from[axis], to[axis],
                  scales.size() > 0 ? scales.at<float>(i) : size_ratio(to[axis], from[axis])};
  }
  return changes;
}

}  // namespace graft::detail::eval
