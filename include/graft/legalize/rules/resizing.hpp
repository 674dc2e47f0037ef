#pragma once

// The resizing of other formats and opsets, as Resize.

#include <bit>
#include <graft/legalize/detail/building.hpp>

namespace graft::legal {

/// TFLite finds the nearest pixel in f32, which is sure to be exact only for powers of two.
struct TfliteResizeAsResize {
  static constexpr auto pattern = call<op::tflite::Resize>(any<"image">(is_float), any<"size">);

  static bool rewrite(Call<op::tflite::Resize> old, Node image, Node size, Rewriter& rewriter) {
    using enum op::CoordinateMode;
    if (old->align_corners && (old->nearest || old->half_pixel_centers))
      return rewriter.decline("Resize has no such mode");
    const op::Resize resize{.mode = old->nearest ? op::ResizeMode::nearest : op::ResizeMode::linear,
                            .coordinate_transformation_mode = old->align_corners ? align_corners
                                                              : old->half_pixel_centers && !old->nearest
                                                                  ? half_pixel
                                                                  : asymmetric,
                            .nearest_mode = op::NearestMode::floor,
                            .axes = {1, 2}};
    for (const std::int64_t axis : old->nearest ? resize.axes : Extents()) {
      const std::int64_t from = image.shape()[axis].constant().value_or(0),
                         to = old.shape()[axis].constant().value_or(0);
      if (from == 0 || to % from != 0 || !std::has_single_bit(static_cast<std::uint64_t>(to / from)))
        return rewriter.decline("the scale is no power of two");
    }
    return rewriter.replace(
        rewriter.call(resize, image, Node(), Node(), detail::in_type(rewriter, size, ElementType::i64)));
  }
};

/// Upsample and the Resize of opset 10. Only the latter may shrink, and then rounds up.
struct EarlyResizeAsResize : detail::OnAnything {
  static constexpr auto settings = [](Node old) {
    const auto upsample = old.as<op::Upsample>();
    return op::Resize{upsample ? upsample->mode : old.as<op::Resize10>()->mode,
                      op::CoordinateMode::asymmetric,
                      upsample ? op::NearestMode::floor : op::NearestMode::simple};
  };
  static constexpr auto pattern = call<op::Upsample, op::Resize10>(x, y);
  static constexpr auto replacement = call<op::Resize>(x, absent, y).with(settings);
};

/// OpenVINO's, where it blends as ONNX does and by sizes.
struct InterpolateAsResize : detail::OnReals {
  static constexpr auto settings = [](Call<op::ov::Interpolate4> old) -> std::optional<op::Resize> {
    using enum op::ov::InterpolateMode;
    const auto is_zero = [](std::int64_t pad) { return pad == 0; };
    if ((old->mode != linear_onnx && old->mode != cubic) ||
        old->shape_calculation_mode != op::ov::ShapeCalculationMode::sizes ||
        old->coordinate_transformation_mode == op::CoordinateMode::tf_crop_and_resize ||
        old->coordinate_transformation_mode == op::CoordinateMode::tf_half_pixel_for_nn ||
        !std::all_of(old->pads_begin.begin(), old->pads_begin.end(), is_zero) ||
        !std::all_of(old->pads_end.begin(), old->pads_end.end(), is_zero))
      return std::nullopt;
    return op::Resize{.mode = old->mode == cubic ? op::ResizeMode::cubic : op::ResizeMode::linear,
                      .coordinate_transformation_mode = old->coordinate_transformation_mode,
                      .axes = known_integers(old.input(3)).value_or(Extents()),
                      .cubic_coeff_a = old->cube_coeff};
  };
  static constexpr auto pattern =
      call<op::ov::Interpolate4>(x.where(has_static_rank), y, or_absent(any<>), or_absent(constant<>));
  static constexpr auto replacement =
      call<op::Resize>(x, absent, absent, call<op::Cast>(y).with([](Node /*old*/) {
        return op::Cast{ElementType::i64};
      })).with(settings);
};

/// This header's rules. The list may grow.
using ResizingRules = GraphRewrite<TfliteResizeAsResize, EarlyResizeAsResize, InterpolateAsResize>;

}  // namespace graft::legal
