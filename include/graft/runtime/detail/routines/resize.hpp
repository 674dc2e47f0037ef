#pragma once

#include <graft/eval/resize.hpp>
#include <graft/ops/ov/interpolate.hpp>
#include <graft/runtime/detail/routines/copies.hpp>

namespace graft::detail::fast {

/// Resizes one axis of [outer, from, inner]. Each slice of the result is a blend of two neighbours.
class AxisResizing {
 public:
  AxisResizing(const op::Resize& op, double tie_margin, const ResampledAxis& axis, const Extents& extents,
               const Machine& machine)
      : outer_(product_of(std::span(extents).first(axis.axis))),
        from_(axis.from),
        inner_(product_of(std::span(extents).subspan(axis.axis + 1))),
        tasks_(machine.tasks_for(times(outer_, axis.to, inner_) / 2, outer_ * axis.to)),
        blend_(machine.kernels.blend) {
    for (Index i = 0; i < axis.to; ++i) {
      double place = source_coordinate(op.coordinate_transformation_mode, axis, i);
      if (op.mode == op::ResizeMode::nearest)
        place = nearest_neighbor(op.nearest_mode, place, axis.scale, tie_margin);
      place = std::clamp(place, 0.0, static_cast<double>(from_ - 1));
      taps_.push_back({static_cast<Index>(place), static_cast<float>(place - std::floor(place))});
    }
  }

  Index result_size() const { return outer_ * std::ssize(taps_) * inner_; }

  void run(const Frame& frame, const float* from, float* to) const {
    const Index count = std::ssize(taps_), inner = inner_;
    frame.split(outer_ * count, tasks_, [&](Range share, Index) {
      for_each_band(share, count, count, [&](Index plane, Range slices) {
        for (Index i = slices.begin; i < slices.end; ++i) {
          const auto [index, share_of_next] = taps_[static_cast<std::size_t>(i)];
          const float* first = from + (plane * from_ + index) * inner;
          float* result = to + (plane * count + i) * inner;
          if (inner == 1) {
            *result = share_of_next == 0 ? *first : *first * (1 - share_of_next) + first[1] * share_of_next;
          } else if (share_of_next == 0) {
            copy_run(reinterpret_cast<std::byte*>(result), reinterpret_cast<const std::byte*>(first),
                     inner * float_size);
          } else {
            blend_({inner, first, first + inner, result, share_of_next});
          }
        }
      });
    });
  }

 private:
  struct Tap {
    Index index;
    float share_of_next;
  };

  Index outer_, from_, inner_, tasks_;
  VectorKernel<BlendJob> blend_;
  std::vector<Tap> taps_;
};

/// The last axis goes first, while there are few of its short slices.
inline Routine prepare_resizing(const Request& request, const op::Resize& op, double tie_margin,
                                std::vector<ResampledAxis> axes) {
  Extents extents = request[0].extents;
  if (extents == request.result().extents) return prepare_view();
  std::sort(axes.begin(), axes.end(),
            [](const ResampledAxis& a, const ResampledAxis& b) { return a.axis > b.axis; });
  std::vector<AxisResizing> passes;
  Index room = 0;
  for (const ResampledAxis& axis : axes) {
    if (axis.scale == 1 && axis.to == axis.from) continue;
    if (!passes.empty()) room = std::max(room, in_whole_lines(passes.back().result_size()));
    passes.emplace_back(op, tie_margin, axis, extents, request.machine);
    extents[axis.axis] = axis.to;
  }
  const auto run = [passes, room](const Frame& frame) {
    const float* from = frame.operand(0);
    for (std::size_t i = 0; i < passes.size(); ++i) {
      float* to = i + 1 == passes.size() ? frame.result() : frame.scratch_floats(i % 2 == 0 ? 0 : room);
      passes[i].run(frame, std::exchange(from, to), to);
    }
  };
  return Routine{request.machine.kernel_name("resize"), run, (passes.size() > 2 ? 2 : 1) * room * float_size};
}

inline MaybeRoutine prepare(const op::Resize& op, const Request& request) {
  const bool has_scales = request[2] && request[2].size() > 0;
  const op::CoordinateMode mode = op.coordinate_transformation_mode;
  if (!request[0].is_f32() || op.mode == op::ResizeMode::cubic || op.antialias || op.exclude_outside ||
      op.keep_aspect_ratio_policy != op::AspectRatioPolicy::stretch ||
      mode == op::CoordinateMode::tf_crop_and_resize || (has_scales && !request[2].constant))
    return {};
  const Extents& extents = request[0].extents;
  return prepare_resizing(request, op, onnx_tie_margin,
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

inline MaybeRoutine prepare(const op::ov::Interpolate4& op, const Request& request) {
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
  return prepare_resizing(request, how, 0, std::move(axes));
}

inline MaybeRoutine prepare(const op::ov::Interpolate1& op, const Request& request) {
  Request all_axes = request;
  all_axes.operands.resize(1);
  return prepare(op.as_version_4(request[0].extents.size()), all_axes);
}

}  // namespace graft::detail::fast
