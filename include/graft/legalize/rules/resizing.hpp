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

/// This header's rules. The list may grow.
using ResizingRules = GraphRewrite<TfliteResizeAsResize, EarlyResizeAsResize>;

}  // namespace graft::legal
