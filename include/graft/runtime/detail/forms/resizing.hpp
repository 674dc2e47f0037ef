#pragma once

// Linear and nearest resizing, as a pass for each axis.

#include <graft/eval/resize.hpp>
#include <graft/ops/ov/interpolate.hpp>
#include <graft/runtime/detail/routine.hpp>

namespace graft::detail::fast {

/// Resizes one axis of [outer, from, inner]. Each slice of the result is a blend of two neighbours.
struct AxisResizing {
  struct Tap {
    Index index;
    float share_of_next;
  };

  Index outer, from, inner;
  std::vector<Tap> taps;

  AxisResizing(const op::Resize& op, double tie_margin, const ResampledAxis& axis, const Extents& extents)
      : outer(product_of(std::span(extents).first(axis.axis))),
        from(axis.from),
        inner(product_of(std::span(extents).subspan(axis.axis + 1))) {
    for (Index i = 0; i < axis.to; ++i) {
      double place = source_coordinate(op.coordinate_transformation_mode, axis, i);
      if (op.mode == op::ResizeMode::nearest)
        place = nearest_neighbor(op.nearest_mode, place, axis.scale, tie_margin);
      place = std::clamp(place, 0.0, static_cast<double>(from - 1));
      taps.push_back({static_cast<Index>(place), static_cast<float>(place - std::floor(place))});
    }
  }

  Index result_size() const { return outer * std::ssize(taps) * inner; }
};

struct Resizing {
  /// None if the result is the operand.
  std::vector<AxisResizing> passes;
  /// The floats in each of the two parts of the scratch, which the passes write by turns.
  Index room = 0;

  Index scratch_bytes() const { return (passes.size() > 2 ? 2 : 1) * room * float_size; }
  Index offset_after(std::size_t pass) const { return pass % 2 == 0 ? 0 : room; }
};

/// The last axis goes first, while there are few of its short slices.
inline std::optional<Resizing> resizing_along(const Request& request, const op::Resize& op, double tie_margin,
                                              std::vector<ResampledAxis> axes) {
  Extents extents = request[0].extents;
  Resizing resizing;
  if (extents == request.result().extents) return resizing;
  std::sort(axes.begin(), axes.end(),
            [](const ResampledAxis& a, const ResampledAxis& b) { return a.axis > b.axis; });
  for (const ResampledAxis& axis : axes) {
    if (axis.scale == 1 && axis.to == axis.from) continue;
    if (axis.to > longest_table) return {};
    if (!resizing.passes.empty())
      resizing.room = std::max(resizing.room, in_whole_lines(resizing.passes.back().result_size()));
    resizing.passes.emplace_back(op, tie_margin, axis, extents);
    extents[axis.axis] = axis.to;
  }
  return resizing;
}

inline std::optional<Resizing> resizing_of(const op::Resize& op, const Request& request) {
  const bool has_scales = request[2] && request[2].size() > 0;
  const op::CoordinateMode mode = op.coordinate_transformation_mode;
  if (!request[0].is_f32() || op.mode == op::ResizeMode::cubic || op.antialias || op.exclude_outside ||
      op.keep_aspect_ratio_policy != op::AspectRatioPolicy::stretch ||
      mode == op::CoordinateMode::tf_crop_and_resize || (has_scales && !request[2].constant))
    return {};
  const Extents& extents = request[0].extents;
  return resizing_along(request, op, onnx_tie_margin,
                        resampled_axes(extents, request.result().extents,
                                       resized_axes(op.axes, extents.size()), request[2].constant));
}

/// Without antialiasing, both linear modes blend the same two neighbours.
inline bool has_resizing_kernel(const op::ov::Interpolate4& op) {
  using enum op::ov::InterpolateMode;
  const auto is_zero = [](std::int64_t pad) { return pad == 0; };
  return (op.mode == nearest || op.mode == linear_onnx || (op.mode == linear && !op.antialias)) &&
         op.coordinate_transformation_mode != op::CoordinateMode::tf_crop_and_resize &&
         std::all_of(op.pads_begin.begin(), op.pads_begin.end(), is_zero) &&
         std::all_of(op.pads_end.begin(), op.pads_end.end(), is_zero);
}

inline std::optional<Resizing> resizing_of(const op::ov::Interpolate4& op, const Request& request) {
  const bool has_scales = op.shape_calculation_mode == op::ov::ShapeCalculationMode::scales;
  if (!request[0].is_f32() || !has_resizing_kernel(op) || (has_scales && !request[2].constant) ||
      (request[3] && !request[3].constant))
    return {};
  const Extents& extents = request[0].extents;
  auto axes = resampled_axes(extents, request.result().extents,
                             resized_axes(request[3].constant.to_vector<std::int64_t>(), extents.size()),
                             has_scales ? request[2].constant : Tensor());
  std::erase_if(axes, [](const ResampledAxis& axis) { return axis.to == axis.from; });
  const bool picks = op.mode == op::ov::InterpolateMode::nearest;
  const op::Resize how{picks ? op::ResizeMode::nearest : op::ResizeMode::linear,
                       op.coordinate_transformation_mode, op.nearest_mode};
  return resizing_along(request, how, 0, std::move(axes));
}

inline std::optional<Resizing> resizing_of(const op::ov::Interpolate1& op, const Request& request) {
  Request all_axes = request;
  all_axes.operands.resize(1);
  return resizing_of(op.as_version_4(request[0].extents.size()), all_axes);
}

template <class Op>
concept Resizes = std::same_as<Op, op::Resize> || std::same_as<Op, op::ov::Interpolate1> ||
                  std::same_as<Op, op::ov::Interpolate4>;

}  // namespace graft::detail::fast
