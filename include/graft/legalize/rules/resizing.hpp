#pragma once

// The resizing of other formats and opsets as Resize, and that as weighted Gathers.

#include <bit>
#include <graft/eval/detail/resampler.hpp>
#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/channels.hpp>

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

/// Along each axis that changes, a Gather, or for a Resize that blends a weighted sum of Gathers.
struct ResizeAsGathers {
  static constexpr auto is_plain =
      predicate("a Resize of the whole image, which blends only f32 or f64", [](Call<op::Resize> resize) {
        return (resize->mode == op::ResizeMode::nearest || detail::is_wide_float(resize)) &&
               resize->coordinate_transformation_mode != op::CoordinateMode::tf_crop_and_resize &&
               resize->keep_aspect_ratio_policy == op::AspectRatioPolicy::stretch;
      });
  static constexpr auto pattern = call<op::Resize>(any<"x">(has_static_rank), or_absent(any<>),
                                                   or_absent(constant<"scales">), or_absent(any<>))
                                      .where(is_plain);

  static bool rewrite(Call<op::Resize> resize, Node x, Constant scales, Rewriter& rewriter) {
    if (equal(x.shape(), resize.shape()) == Truth::yes) return rewriter.replace(x);
    const bool has_scales = scales && scales->size() > 0;
    const std::vector<std::size_t> axes = detail::resized_axes(resize->axes, x.shape().rank());
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const Dim old_size = x.shape().dims()[axes[i]],
                new_size = resize.shape()[static_cast<std::int64_t>(axes[i])];
      if (has_scales ? scales->at(i) == 1 : equal(old_size, new_size) == Truth::yes) continue;
      const std::int64_t from = old_size.constant().value_or(0), to = new_size.constant().value_or(0);
      if (std::min(from, to) == 0 || std::max(from, to) > 4096)
        return rewriter.decline("axis ", axes[i], " has no static size of 1 to 4096");
      const float scale = has_scales ? scales->at<float>(i) : detail::size_ratio(to, from);
      if (resize->antialias && scale * 8 < 1)
        return rewriter.decline("it shrinks axis ", axes[i], " more than eightfold");
      const Tensor identity = Tensor::generate<double>({from, from}, [&](std::span<double> out) {
        for (std::size_t k = 0; k < out.size(); ++k)
          out[k] = k % static_cast<std::size_t>(from + 1) == 0 ? 1 : 0;
      });
      x = blended(rewriter, x, axes[i],
                  detail::Resampler(*resize, detail::onnx_tie_margin).run(identity, {{0, from, to, scale}}));
    }
    return rewriter.replace(x);
  }

 private:
  /// Row i of `shares` says how much of each old place goes into the new place i.
  static Node blended(Builder& builder, Node x, std::size_t axis, const Tensor& shares) {
    const auto from = static_cast<std::size_t>(shares.extents()[1]);
    std::vector<std::vector<std::pair<std::int64_t, double>>> taps(shares.size() / from);
    std::size_t most = 0;
    for (std::size_t k = 0; k < shares.size(); ++k) {
      if (shares.at(k) != 0) taps[k / from].emplace_back(k % from, shares.at(k));
      most = std::max(most, taps[k / from].size());
    }
    // A weight of zero would turn an infinity into NaN, so a place with fewer taps splits one.
    for (auto& row : taps) {
      while (row.size() < most) {
        row.back().second /= 2;
        row.push_back(row.back());
      }
    }
    Extents layout(x.shape().rank() - axis, 1);
    layout[0] = std::ssize(taps);
    std::vector<Node> terms;
    for (std::size_t tap = 0; tap < most; ++tap) {
      Extents indices(taps.size());
      detail::Channels weights(taps.size());
      for (std::size_t i = 0; i < taps.size(); ++i) std::tie(indices[i], weights[i]) = taps[i][tap];
      const Node picked = builder.call(op::Gather{static_cast<std::int64_t>(axis)}, x, detail::ints(indices));
      if (most == 1) return picked;
      terms.push_back(
          builder.call<op::Mul>(picked, detail::channel_tensor(x.element_type(), layout, weights)));
    }
    return detail::joined<op::Add>(builder, terms);
  }
};

/// The rules that replace the resizing of other formats and opsets by Resize, and that by weighted Gathers.
/// The list may grow.
using ResizingRules =
    GraphRewrite<TfliteResizeAsResize, EarlyResizeAsResize, InterpolateAsResize, ResizeAsGathers>;

}  // namespace graft::legal
