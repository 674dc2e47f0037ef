#pragma once

// A window that slides over a plane of any rank, worked out once as runs along the last axis. Convolution,
// its transpose and pooling are then plain loops over the runs, with no test for padding.

#include <algorithm>
#include <graft/eval/detail/rows.hpp>
#include <graft/ops/window.hpp>

namespace graft::detail::eval {

/// At place p the kernel's tap t reads element `p * stride + t * dilation - pad_before`.
struct SlidingAxis {
  std::int64_t size;
  std::int64_t places;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t pad_before;
  std::int64_t pad_after;

  /// Pads by `total`, of which an odd one goes to the end if `extra_at_end`.
  void pad_evenly(std::int64_t total, bool extra_at_end) {
    total = std::max<std::int64_t>(total, 0);
    pad_before = extra_at_end ? total / 2 : total - total / 2;
    pad_after = total - pad_before;
  }
};

/// The spatial axes, given the extents of what the window slides over and of what has one element for each
/// place.
inline std::vector<SlidingAxis> sliding_axes(const Window& window, const Extents& covered,
                                             const Extents& placed, std::span<const std::int64_t> kernel) {
  std::vector<SlidingAxis> axes;
  for (std::size_t i = 0; i < kernel.size(); ++i) {
    SlidingAxis axis{covered[i + 2],     placed[i + 2],        kernel[i],          window.stride(i),
                     window.dilation(i), window.pad_before(i), window.pad_after(i)};
    if (window.pads_to_same()) {
      axis.pad_evenly((axis.places - 1) * axis.stride + window.reach(i, axis.kernel) - axis.size,
                      window.auto_pad == op::AutoPad::same_upper);
    }
    axes.push_back(axis);
  }
  return axes;
}

/// The first and past-the-last i below `count` for which `start + i * step` lies in [0, size).
inline std::pair<std::int64_t, std::int64_t> steps_inside(std::int64_t start, std::int64_t step,
                                                          std::int64_t count, std::int64_t size) {
  const auto steps_to = [&](std::int64_t bound) {
    return bound <= start ? 0 : std::min((bound - start - 1) / step + 1, count);
  };
  return {steps_to(0), steps_to(size)};
}

/// One tap at `length` consecutive places. The elements that it reads are the last axis's stride apart.
struct WindowRun {
  std::size_t tap = 0;
  std::int64_t place = 0;
  std::int64_t element = 0;
  std::int64_t length = 1;
};

/// The runs on one axis alone. Unless they may be `long_runs`, each has one place.
inline std::vector<WindowRun> runs_along(const SlidingAxis& axis, bool long_runs) {
  std::vector<WindowRun> runs;
  for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
    const std::int64_t start = tap * axis.dilation - axis.pad_before;
    const auto [first, end] = steps_inside(start, axis.stride, axis.places, axis.size);
    const std::int64_t length = long_runs ? end - first : 1;
    for (std::int64_t place = first; place < end; place += length)
      runs.push_back({static_cast<std::size_t>(tap), place, start + place * axis.stride, length});
  }
  return runs;
}

/// Every pair of tap and place that reads the plane and not its padding.
inline std::vector<WindowRun> window_runs(const std::vector<SlidingAxis>& axes) {
  std::vector<WindowRun> runs(1);
  for (const SlidingAxis& axis : axes) {
    const std::vector<WindowRun> inner_runs = runs_along(axis, &axis == &axes.back());
    std::vector<WindowRun> longer;
    for (const WindowRun& outer : runs) {
      for (const WindowRun& inner : inner_runs) {
        longer.push_back({outer.tap * static_cast<std::size_t>(axis.kernel) + inner.tap,
                          outer.place * axis.places + inner.place, outer.element * axis.size + inner.element,
                          inner.length});
      }
    }
    runs = std::move(longer);
  }
  return runs;
}

}  // namespace graft::detail::eval
