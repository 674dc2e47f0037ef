#pragma once

#include <graft/eval/detail/resampler.hpp>
#include <graft/eval/movement.hpp>
#include <graft/ops/ov/interpolate.hpp>

namespace graft {
namespace detail::eval {

inline Tensor zero_padded(const Tensor& source, const Extents& before, const Extents& after) {
  Extents pads(2 * source.rank());
  for (std::size_t axis = 0; axis < source.rank(); ++axis) {
    pads[axis] = pad_on(before, axis);
    pads[source.rank() + axis] = pad_on(after, axis);
  }
  const std::array operands{source, Tensor::list(pads)};
  return evaluate(op::Pad{}, Inputs(operands));
}

/// OpenVINO's kernel then narrows its filter on the axes that grow, and its CPU plugin does not.
inline void require_one_direction(const std::vector<ResampledAxis>& axes) {
  for (const ResampledAxis& axis : axes) {
    if ((axis.scale < 1) != (axes[0].scale < 1))
      fail("antialiasing is not supported where one axis shrinks and another grows");
  }
}

inline Resampler resampler_for(const op::ov::Interpolate4& op) {
  using enum op::ov::InterpolateMode;
  if (op.mode == area) fail("mode 'area' is not supported");
  return Resampler({.mode = op.mode == nearest ? op::ResizeMode::nearest
                            : op.mode == cubic ? op::ResizeMode::cubic
                                               : op::ResizeMode::linear,
                    .coordinate_transformation_mode = op.coordinate_transformation_mode,
                    .nearest_mode = op.nearest_mode,
                    .antialias = op.antialias && op.mode == linear,
                    .cubic_coeff_a = op.cube_coeff,
                    .exclude_outside = op.mode == linear});
}

}  // namespace detail::eval

namespace op::ov {

inline Tensor evaluate(const Interpolate4& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor source = detail::eval::zero_padded(x[0], op.pads_begin, op.pads_end);
  const Tensor scales = op.shape_calculation_mode == ShapeCalculationMode::scales ? x[2] : Tensor();
  std::vector<detail::eval::ResampledAxis> changes = detail::eval::resampled_axes(
      source.extents(), extents, detail::ops::resized_axes(detail::eval::integers(x[3]), extents.size()),
      scales);
  std::erase_if(changes, [](const detail::eval::ResampledAxis& axis) { return axis.to == axis.from; });
  if (op.antialias && op.mode == InterpolateMode::linear) detail::eval::require_one_direction(changes);
  return detail::eval::resampler_for(op).run(source, changes);
}

inline Tensor evaluate(const Interpolate1& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::array operands{x[0], Tensor::list(extents)};
  return evaluate(op.as_version_4(extents.size()), Inputs(operands));
}

}  // namespace op::ov
}  // namespace graft
