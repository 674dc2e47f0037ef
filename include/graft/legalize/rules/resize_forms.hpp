#pragma once

// ONNX's Resize as that of the other formats and of older opsets, and back.

#include <graft/eval/resize.hpp>
#include <graft/eval/tflite.hpp>
#include <graft/legalize/detail/sizes.hpp>
#include <graft/legalize/rules/channels.hpp>

namespace graft::legal {
namespace detail {

/// Whether it resizes the whole image as lists say, and without antialiasing.
inline bool is_plain_stretch(Call<op::Resize> resize) {
  const auto is_list = [](Node x) { return !x || x.shape().has_rank(1); };
  return !resize->antialias && resize.shape().has_rank() && is_list(resize.input(2)) &&
         is_list(resize.input(3)) &&
         resize->coordinate_transformation_mode != op::CoordinateMode::tf_crop_and_resize &&
         resize->keep_aspect_ratio_policy == op::AspectRatioPolicy::stretch;
}

inline constexpr auto resizes_plainly =
    predicate("a Resize of the whole image without antialiasing",
              [](Call<op::Resize> resize) { return is_plain_stretch(resize) && !resize->exclude_outside; });

inline bool has_scales(Node resize) {
  return resize.input(2) && !resize.input(2).shape().element_count().is(0);
}

/// In ONNX such scales change nothing, while elsewhere they move the pixels.
inline bool may_scale_to_same_sizes(Node resize, Node scales) {
  if (equal(resize.shape(), resize.input(0).shape()) == Truth::no) return false;
  if (!scales.is<Constant>()) return true;
  const std::vector<float> factors = scales.as<Constant>()->to_vector<float>();
  return std::ranges::max(factors) > 1 &&
         std::ranges::all_of(factors, [](float factor) { return factor >= 1 && factor < 2; });
}

/// The places in a Resize's list of scales or sizes whose axes may change, and those axes.
struct ChangingAxes {
  Extents entries, axes;

  explicit ChangingAxes(Call<op::Resize> resize) {
    const std::vector<std::size_t> listed = resized_axes(resize->axes, resize.shape().rank());
    const auto scales = has_scales(resize) ? resize.input(2).as<Constant>() : Constant();
    for (std::size_t i = 0; i < listed.size(); ++i) {
      const auto axis = static_cast<std::int64_t>(listed[i]);
      if (scales ? scales->at(i) == 1
                 : equal(resize.shape()[axis], resize.input(0).shape()[axis]) == Truth::yes)
        continue;
      entries.push_back(static_cast<std::int64_t>(i));
      axes.push_back(axis);
    }
  }

  bool lie_within(std::int64_t first, std::int64_t last) const {
    return std::ranges::all_of(axes, [=](std::int64_t axis) { return axis >= first && axis <= last; });
  }
};

}  // namespace detail

/// Where the sizes are static, the mode is one that is seen to place each pixel alike.
struct ResizeAsTflite {
  static constexpr auto pattern =
      call<op::Resize>(any<"x">(has_rank(4) && has_type(ElementType::f32)), rest<>)
          .where(detail::resizes_plainly);

  static bool rewrite(Call<op::Resize> old, Node x, Rewriter& rewriter) {
    const detail::ChangingAxes changing(old);
    const std::int64_t first = changing.lie_within(2, 3) ? 2 : 1;
    if (detail::has_scales(old) && detail::may_scale_to_same_sizes(old, old.input(2)))
      return rewriter.decline("its scales may change no size");
    if (old->mode == op::ResizeMode::cubic || !changing.lie_within(first, first + 1) ||
        (detail::has_scales(old) && !old.input(2).is<Constant>()))
      return rewriter.decline("it is cubic, has computed scales, or changes more than the height and width");
    const bool nearest = old->mode == op::ResizeMode::nearest;
    for (const op::tflite::Resize resize :
         {op::tflite::Resize{nearest}, {nearest, false, true}, {nearest, true, false}}) {
      std::vector sizes{detail::size_of_axis(rewriter, x, first),
                        detail::size_of_axis(rewriter, x, first + 1)};
      for (std::size_t i = 0; i < changing.axes.size(); ++i)
        sizes.begin()[changing.axes[i] - first] =
            new_size(rewriter, old, resize, changing.axes[i], changing.entries[i]);
      if (!sizes[0] || !sizes[1]) continue;
      const Node image = first == 2 ? detail::in_order(rewriter, x, detail::last_order()) : x;
      const Node result =
          detail::labeled(rewriter.call(resize, image, detail::one_list(rewriter, sizes)), old);
      return rewriter.replace(first == 2 ? detail::in_order(rewriter, result, detail::first_order())
                                         : result);
    }
    return rewriter.decline("no mode of TFLite's is sure to place the pixels alike");
  }

 private:
  /// Empty unless the two agree along the axis.
  static Node new_size(Builder& b, Call<op::Resize> old, const op::tflite::Resize& resize, std::int64_t axis,
                       std::int64_t entry) {
    using enum op::CoordinateMode;
    const float scale =
        detail::has_scales(old) ? old.input(2).as<Constant>()->at<float>(static_cast<std::size_t>(entry)) : 0;
    const auto from = old.input(0).shape()[axis].constant(), to = old.shape()[axis].constant();
    if (from && to)
      return agree_on_a_ramp(*old, resize, *from, *to, scale) ? b.constant(Tensor::scalar(*to)) : Node();
    const op::CoordinateMode own = resize.align_corners        ? align_corners
                                   : resize.half_pixel_centers ? half_pixel
                                                               : asymmetric;
    const bool enlarges = scale >= 2 && scale == std::floor(scale) && scale <= 1 << 16;
    const op::CoordinateMode mode =
        old->coordinate_transformation_mode == pytorch_half_pixel && (enlarges || to > 1)
            ? half_pixel
            : old->coordinate_transformation_mode;
    const bool picks_alike =
        own == asymmetric && enlarges && std::has_single_bit(static_cast<unsigned>(scale)) &&
        (old->nearest_mode == op::NearestMode::floor || old->nearest_mode == op::NearestMode::simple);
    if (mode != own || (resize.nearest && !picks_alike) || (scale != 0 && !enlarges)) return {};
    if (enlarges) return b.call<op::Mul>(detail::size_of_axis(b, old.input(0), axis), scale);
    return b.call<op::Gather>(detail::in_type(b, old.input(3), ElementType::i64), Tensor::scalar(entry));
  }

  static bool agree_on_a_ramp(op::Resize old, const op::tflite::Resize& resize, std::int64_t from,
                              std::int64_t to, float scale) {
    if (std::min(from, to) < 1 || std::max(from, to) > 1 << 16) return false;
    old.axes = {1};
    const Tensor ramp =
        detail::cast(detail::ints(detail::first_axes(static_cast<std::size_t>(from))), ElementType::f32)
            .reshaped({1, from, 1, 1});
    const std::array given{ramp, Tensor(), scale != 0 ? Tensor::list(std::vector{scale}) : Tensor(),
                           scale != 0 ? Tensor() : detail::ints({to})};
    const std::array own{ramp, detail::ints({to, 1})};
    return std::ranges::equal(evaluate(old, Inputs(given)).to_vector<double>(),
                              evaluate(resize, Inputs(own)).to_vector<double>(),
                              [](double a, double b) { return std::abs(a - b) <= 1e-6 * (1 + a); });
  }
};

/// OpenVINO blends only the axes after the first two, so an image with its channels last is turned.
struct ResizeAsInterpolate {
  static constexpr auto pattern = call<op::Resize>(any<"x">(is_float), rest<>).where(detail::resizes_plainly);

  static bool rewrite(Call<op::Resize> old, Node x, Rewriter& rewriter) {
    using op::ov::InterpolateMode;
    detail::ChangingAxes changing(old);
    if (changing.axes.empty()) return rewriter.replace(x);
    const bool by_scales = detail::has_scales(old);
    if (by_scales && detail::may_scale_to_same_sizes(old, old.input(2)))
      return rewriter.decline("its scales may change no size");
    const op::CoordinateMode mode = old->coordinate_transformation_mode;
    if (by_scales && mode == op::CoordinateMode::align_corners && !has_whole_sizes(old, changing))
      return rewriter.decline("its corners may lie between pixels");
    const auto rank = std::ssize(old.shape().dims());
    const bool turns = rank > 3 && !changing.lie_within(2, rank - 1) && changing.lie_within(1, rank - 2);
    for (std::int64_t& axis : changing.axes) axis += turns ? 1 : 0;
    const op::ov::Interpolate4 interpolate{
        .mode = old->mode == op::ResizeMode::nearest  ? InterpolateMode::nearest
                : old->mode == op::ResizeMode::linear ? InterpolateMode::linear_onnx
                                                      : InterpolateMode::cubic,
        .shape_calculation_mode =
            by_scales ? op::ov::ShapeCalculationMode::scales : op::ov::ShapeCalculationMode::sizes,
        .coordinate_transformation_mode = mode,
        .nearest_mode = old->nearest_mode,
        .cube_coeff = old->cubic_coeff_a};
    const Node list = rewriter.call<op::Gather>(old.input(by_scales ? 2 : 3), detail::ints(changing.entries));
    const Extents order =
        turns ? detail::channels_first_order(x.shape().rank()) : detail::first_axes(old.shape().rank());
    const Node result =
        rewriter.call(interpolate, detail::in_order(rewriter, x, order), by_scales ? Node() : list,
                      by_scales ? list : Node(), detail::ints(changing.axes));
    return rewriter.replace(detail::in_order(rewriter, detail::labeled(result, old), detail::undoing(order)));
  }

 private:
  static bool has_whole_sizes(Node old, const detail::ChangingAxes& changing) {
    const auto scales = old.input(2).as<Constant>();
    for (std::size_t i = 0; scales && i < changing.axes.size(); ++i) {
      const double size = scales->at(static_cast<std::size_t>(changing.entries[i])) *
                          static_cast<double>(old.input(0).shape()[changing.axes[i]].constant().value_or(1));
      if (size != std::floor(size)) return false;
    }
    return bool(scales);
  }
};

/// The reverse, for the forms that InterpolateAsResize leaves: by scales that are whole numbers, or by sizes
/// to the nearest pixel.
struct PlainInterpolateAsResize {
  static constexpr auto pattern =
      call<op::ov::Interpolate4>(any<"x">(is_float && has_static_rank), or_absent(any<"sizes">),
                                 or_absent(any<"scales">), or_absent(constant<"axes">));

  static bool rewrite(Call<op::ov::Interpolate4> old, Node x, Node sizes, Node scales, Constant axes,
                      Rewriter& rewriter) {
    using enum op::ov::InterpolateMode;
    const bool by_scales = old->shape_calculation_mode == op::ov::ShapeCalculationMode::scales;
    const std::vector<float> factors =
        by_scales && scales.is<Constant>() ? scales.as<Constant>()->to_vector<float>() : std::vector<float>();
    const bool enlarges = !factors.empty() && std::ranges::all_of(factors, [](float factor) {
      return factor >= 1 && factor == std::floor(factor);
    });
    const bool multiplies_exactly =
        enlarges || (!factors.empty() && std::ranges::all_of(factors, [](float factor) {
          return factor * 64 == std::floor(factor * 64);
        }));
    if (old->coordinate_transformation_mode == op::CoordinateMode::tf_crop_and_resize ||
        old->mode == linear || old->mode == area ||
        (by_scales && !multiplies_exactly && !(scales.is<Constant>() && old.shape().is_static())) ||
        (old->nearest_mode == op::NearestMode::simple && old->mode == nearest && !enlarges) ||
        std::ranges::any_of(old->pads_begin, std::identity()) ||
        std::ranges::any_of(old->pads_end, std::identity()) ||
        (by_scales && !enlarges && old->coordinate_transformation_mode == op::CoordinateMode::align_corners))
      return rewriter.decline("Resize is not sure to do the same");
    if (x.shape().rank() == 0 ||
        (by_scales && (factors.empty() || detail::may_scale_to_same_sizes(old, scales))))
      return false;
    const op::Resize resize{.mode = old->mode == nearest ? op::ResizeMode::nearest
                                    : old->mode == cubic ? op::ResizeMode::cubic
                                                         : op::ResizeMode::linear,
                            .coordinate_transformation_mode = old->coordinate_transformation_mode,
                            .nearest_mode = old->nearest_mode == op::NearestMode::simple
                                                ? op::NearestMode::floor
                                                : old->nearest_mode,
                            .axes = axes ? axes->to_vector<std::int64_t>() : Extents(),
                            .cubic_coeff_a = old->cube_coeff};
    return rewriter.replace(
        rewriter.call(resize, x, Node(), by_scales ? scales : Node(),
                      by_scales ? Node() : detail::in_type(rewriter, sizes, ElementType::i64)));
  }
};

/// Before opset 18, a Resize lists every axis.
struct ResizeOfAllAxes {
  static constexpr auto pattern =
      call<op::Resize>(any<"x">(has_static_rank), rest<>).where(detail::resizes_plainly);

  static bool rewrite(Call<op::Resize> old, Node x, Rewriter& rewriter) {
    if (old->axes.empty()) return false;
    const bool by_scales = detail::has_scales(old);
    Extents sources = detail::first_axes(x.shape().rank());
    for (std::int64_t next = std::ssize(sources);
         const std::size_t axis : detail::resized_axes(old->axes, sources.size()))
      sources[axis] = next++;
    const Node neutral = by_scales
                             ? rewriter.constant(Tensor::filled(ElementType::f32, {std::ssize(sources)}, 1))
                             : detail::all_sizes(rewriter, x);
    const Node given = detail::in_type(rewriter, old.input(by_scales ? 2 : 3), neutral.element_type());
    const Node list =
        rewriter.call<op::Gather>(rewriter.call(op::Concat{0}, neutral, given), detail::ints(sources));
    op::Resize resize = *old;
    resize.axes.clear();
    return rewriter.replace(
        rewriter.call(resize, x, Node(), by_scales ? list : Node(), by_scales ? Node() : list));
  }
};

/// The rules that replace ONNX's Resize by that of other formats or older opsets, and the reverse. The list
/// may grow.
using ResizeFormRules =
    GraphRewrite<ResizeAsTflite, ResizeAsInterpolate, PlainInterpolateAsResize, ResizeOfAllAxes>;

}  // namespace graft::legal
