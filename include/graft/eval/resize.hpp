#pragma once

#include <graft/eval/detail/resampler.hpp>
#include <graft/eval/inputs.hpp>

namespace graft {
namespace detail::eval {

inline void set_regions(std::vector<ResampledAxis>& axes, const Tensor& region) {
  if (region.size() != 2 * axes.size()) fail("the region must have ", 2 * axes.size(), " elements");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i].region_start = region.at<float>(i);
    axes[i].region_end = region.at<float>(axes.size() + i);
  }
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const Resize& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::vector<std::size_t> axes = detail::ops::resized_axes(op.axes, extents.size());
  std::vector<detail::eval::ResampledAxis> changes =
      detail::eval::resampled_axes(x[0].extents(), extents, axes, x[2]);
  const bool crops = op.coordinate_transformation_mode == CoordinateMode::tf_crop_and_resize;
  // As in ONNX Runtime and PyTorch, scales that change no size change nothing.
  if (!crops && extents == x[0].extents()) return x[0];
  if (x[2].size() == 0 && op.keep_aspect_ratio_policy != AspectRatioPolicy::stretch) {
    const float scale = detail::ops::common_scale(op.keep_aspect_ratio_policy, x[0].extents(), axes,
                                                  detail::eval::integers(x[3]));
    for (detail::eval::ResampledAxis& change : changes) change.scale = scale;
  }
  if (crops) detail::eval::set_regions(changes, x[1]);
  return detail::eval::Resampler(op, detail::eval::onnx_tie_margin).run(x[0], changes);
}

template <bool MayShrink>
Tensor evaluate(const EarlyResize<MayShrink>& op, Inputs x) {
  result_type(op, x);
  const std::array operands{x[0], Tensor(), x[1]};
  return evaluate(Resize{op.mode, CoordinateMode::asymmetric, NearestMode::simple}, Inputs(operands));
}

}  // namespace op
}  // namespace graft
