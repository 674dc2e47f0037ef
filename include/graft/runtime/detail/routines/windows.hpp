#pragma once

// Convolution in small groups, pooling and the sums of a transposed convolution.

#include <graft/ops/detail/made_constants.hpp>
#include <graft/runtime/detail/routines/patches.hpp>

namespace graft::detail::fast {

/// No weights need stand behind that many channels, so their number is checked.
inline std::vector<float> channel_floats(Index channels, float value) {
  check_size_to_make(ElementType::f32, {channels});
  std::vector<float> values(static_cast<std::size_t>(channels), value);
  return values;
}

/// Makes the rows of a result over one or two spatial axes with a window kernel.
class WindowRows {
 public:
  /// A pool has a layout of one channel and one filter in each group.
  WindowRows(const Geometry& geometry, const WeightLayout& layout, const Machine& machine, WindowKind kind,
             bool counts_padding = false)
      : x_(geometry.x),
        y_(geometry.y),
        layout_(layout),
        channels_(geometry.channels),
        rows_(geometry.pixels / x_.places),
        end_of_inside_(
            std::min(x_.places,
                     steps_inside(position_on(x_, 0, x_.kernel - 1), x_.stride, x_.places, x_.size).second)),
        kernel_(kernel_for(layout, machine.kernels, kind)),
        averages_(kind == WindowKind::average),
        counts_padding_(counts_padding),
        padding_(channel_floats(channels_, kind == WindowKind::maximum ? -infinity : 0)),
        tasks_(machine.tasks_for(
            times(geometry.pixels, channels_ * layout.filters, x_.kernel * y_.kernel) / 6, rows_)) {}

  Index scratch_bytes() const { return tasks_ * task_size() * Index{sizeof(float*)}; }

  /// `job` has the weights, bias and bounds. `finish(pixels)` follows each row.
  template <class Finish>
  void run(const Frame& frame, const WindowJob& job, const Finish& finish) const {
    frame.split(rows_, tasks_, [&](Range rows, Index task) {
      for (Index row = rows.begin; row < rows.end; ++row) {
        make_row(frame, job, row, reinterpret_cast<const float**>(frame.scratch) + task * task_size());
        finish(Range{row * x_.places, (row + 1) * x_.places});
      }
    });
  }

 private:
  static VectorKernel<WindowJob> kernel_for(const WeightLayout& layout, const VectorKernels& kernels,
                                            WindowKind kind) {
    if (layout.filters > 1) return kernels.group_window;
    return (layout.groups < kernels.lanes ? kernels.narrow_windows
                                          : kernels.windows)[static_cast<std::size_t>(kind)];
  }

  Index task_size() const { return in_whole_lines(x_.kernel * y_.kernel * window_pixels); }

  /// Rows of the window that lie in the padding are left out. Columns that do are read from `padding_`.
  [[gnu::noinline]] void make_row(const Frame& frame, WindowJob job, Index row, const float** sources) const {
    const Index place_y = row % y_.places, top = position_on(y_, place_y, 0);
    const auto [first_tap, end_tap] = steps_inside(top, y_.dilation, y_.kernel, y_.size);
    const Index height = std::max<Index>(end_tap - first_tap, 0),
                line_step = y_.dilation * x_.size * channels_;
    const Index first_line =
        (row / y_.places * y_.size + top + first_tap * y_.dilation) * x_.size * channels_;
    if (job.weights != nullptr) job.weights += first_tap * x_.kernel * channels_ * layout_.filters;
    job.channels = layout_.all_filters();
    job.group_channels = layout_.channels;
    job.group_filters = layout_.filters;
    job.taps = height * x_.kernel;
    job.from = sources;
    job.to_step = window_pixels * job.channels;
    job.from_step = window_pixels * channels_ * x_.stride;
    for (Index first = 0; first < x_.places; first += job.blocks * window_pixels) {
      job.blocks =
          position_on(x_, first, 0) < 0 ? 1 : std::max<Index>((end_of_inside_ - first) / window_pixels, 1);
      for (Index pixel = 0; pixel < window_pixels; ++pixel) {
        const Index place = std::min(first + pixel, x_.places - 1);
        job.to[pixel] = frame.result() + (row * x_.places + place) * job.channels;
        if (averages_) job.factors[pixel] = 1 / static_cast<float>(counted(x_, place) * counted(y_, place_y));
        point_at(sources + pixel, frame.operand(0), first_line, line_step, height, place);
      }
      kernel_(job);
    }
  }

  void point_at(const float** sources, const float* image, Index first_line, Index line_step, Index height,
                Index place) const {
    const Index width = x_.kernel;
    for (Index tap = 0; tap < width && height > 0; ++tap) {
      const Index column = position_on(x_, place, tap);
      const bool inside = is_inside(x_, column);
      const float* source = inside ? image + first_line + column * channels_ : padding_.data();
      for (Index line = 0, step = inside ? line_step : 0; line < height; ++line)
        sources[(line * width + tap) * window_pixels] = source + line * step;
    }
  }

  Index counted(const SlidingAxis& axis, Index place) const {
    const Index before = counts_padding_ ? axis.pad_before : 0, after = counts_padding_ ? axis.pad_after : 0;
    const auto [first, end] = steps_inside(position_on(axis, place, 0) + before, axis.dilation, axis.kernel,
                                           before + axis.size + after);
    return end - first;
  }

  SlidingAxis x_, y_;
  WeightLayout layout_;
  /// From `end_of_inside_` on, the windows of a row reach into the padding.
  Index channels_, rows_, end_of_inside_;
  VectorKernel<WindowJob> kernel_;
  bool averages_, counts_padding_;
  std::vector<float> padding_;
  Index tasks_;
};

inline MaybeRoutine prepare(const Pool& op, const Request& request) {
  const WindowRows rows({op.window, request[0].extents, request.result().extents},
                        {request[0].extents.back(), 1, 1}, request.machine, op.kind, op.counts_padding);
  return Routine{request.machine.kernel_name("pool"),
                 [rows](const Frame& frame) { rows.run(frame, {}, [](Range) {}); }, rows.scratch_bytes()};
}

inline MaybeRoutine prepare(const OverlapAdd& op, const Request& request) {
  const Geometry geometry = geometry_of(op, request);
  const SlidingAxis x = geometry.x, y = geometry.y;
  const Index filters = geometry.channels, terms = request[0].extents.back();
  const Index rows = request.result().size() / (x.size * filters);
  const Index tasks = request.machine.tasks_for(static_cast<double>(request[0].size()) / 2, rows);
  const VectorKernel<StageJob> add = request.machine.kernels.stages[static_cast<std::size_t>(Operation::add)];
  const auto add_line = [=](const float* from, float* to) {
    static constexpr Stage plain_sum{Operation::add};
    for (Index tap = 0; tap < x.kernel; ++tap) {
      const auto [first, end] = steps_inside(position_on(x, 0, tap), x.stride, x.places, x.size);
      if (first >= end) continue;
      float* start = to + position_on(x, first, tap) * filters;
      add({&plain_sum, end - first, filters, start, start, x.stride * filters,
           from + first * terms + tap * filters, terms, false});
    }
  };
  const auto run = [=](const Frame& frame) {
    frame.split(rows, tasks, [&](Range share, Index) {
      for (Index row = share.begin; row < share.end; ++row) {
        float* to = frame.result() + row * x.size * filters;
        std::fill_n(to, x.size * filters, 0.0F);
        for (Index tap = 0; tap < y.kernel; ++tap) {
          const Index distance = row % y.size - position_on(y, 0, tap), place = distance / y.stride;
          if (distance < 0 || distance % y.stride != 0 || place >= y.places) continue;
          add_line(frame.operand(0) + (row / y.size * y.places + place) * x.places * terms +
                       tap * x.kernel * filters,
                   to);
        }
      }
    });
  };
  return Routine{request.machine.kernel_name("overlap-add"), run};
}

}  // namespace graft::detail::fast
