#pragma once

#include <cmath>
#include <graft/eval/logic.hpp>
#include <graft/eval/movement.hpp>
#include <graft/ops/detail/unfused.hpp>
#include <graft/ops/tflite.hpp>

namespace graft {
namespace detail::eval {

/// For each place along a resized axis, the two pixels that it lies between and the weight of the second.
/// Places are worked out in f32, whose rounding decides ties.
struct ImageAxisTaps {
  std::vector<std::int64_t> before, after;
  std::vector<float> weights;

  ImageAxisTaps(const op::tflite::Resize& op, std::int64_t size, std::int64_t count) {
    if (size == 0) fail("an empty image cannot be resized");
    const std::int64_t corner = op.align_corners && count > 1 ? 1 : 0;
    const float scale = static_cast<float>(size - corner) / static_cast<float>(count - corner);
    const float half = op.half_pixel_centers ? 0.5F : 0;
    const auto inside = [&](float place) {
      return std::clamp<std::int64_t>(static_cast<std::int64_t>(place), 0, size - 1);
    };
    for (std::int64_t i = 0; i < count; ++i) {
      const float place = unfused((static_cast<float>(i) + half) * scale) - (op.nearest ? 0 : half);
      before.push_back(inside(op.nearest && op.align_corners ? std::round(place) : std::floor(place)));
      after.push_back(inside(std::ceil(place)));
      weights.push_back(op.nearest ? 0 : place - std::floor(place));
    }
  }
};

inline Tensor resized_image_axis(const op::tflite::Resize& op, const Tensor& image, std::size_t axis,
                                 std::int64_t count) {
  const auto [before, after, weights] = ImageAxisTaps(op, image.extents()[axis], count);
  Tensor first = take(image, axis, before);
  if (op.nearest) return first;
  if (!is_floating(image.element_type())) fail_element_type(image.element_type());
  Extents along_axis(image.rank() - axis, 1);
  along_axis[0] = count;
  const Tensor weight = cast(Tensor::of(along_axis, weights), image.element_type());
  return combine<Plus>(first, combine<Times>(combine<Minus>(take(image, axis, after), first), weight));
}

}  // namespace detail::eval

namespace op::tflite {

inline Tensor evaluate(const Pack& op, Inputs x) {
  Extents extents = result_extents(op, x);
  extents[normalize_axis(op.axis, extents.size())] = 1;
  std::vector<Tensor> slices;
  for (const Tensor& operand : x) slices.push_back(operand.reshaped(extents));
  return graft::op::evaluate(Concat{op.axis}, Inputs(slices));
}

inline std::vector<Tensor> evaluate(const Unpack& op, Inputs x) {
  const Extents extents = detail::eval::extents_of(result_type(op, x).members()[0]);
  std::vector<Tensor> slices = graft::op::evaluate(Split{op.axis, op.num}, x);
  for (Tensor& slice : slices) slice = slice.reshaped(extents);
  return slices;
}

inline Tensor evaluate(const NotEqual& /*op*/, Inputs x) {
  const std::array equal{graft::op::evaluate(Equal{}, x)};
  return graft::op::evaluate(Not{}, Inputs(equal));
}

inline Tensor evaluate(const Resize& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  return detail::eval::resized_image_axis(op, detail::eval::resized_image_axis(op, x[0], 1, extents[1]), 2,
                                          extents[2]);
}

}  // namespace op::tflite
}  // namespace graft
