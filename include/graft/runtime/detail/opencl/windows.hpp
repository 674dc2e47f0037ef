#pragma once

// Pools and depthwise convolutions. A row is a pixel of the result, and the columns are its channels.

#include <graft/runtime/detail/forms/geometry.hpp>
#include <graft/runtime/detail/opencl/stages.hpp>

namespace graft::detail::fast::on_opencl {

/// So that no position overflows.
inline bool is_modest(const Sliding& window) {
  const auto is_small = [](const Extents& list) {
    return std::all_of(list.begin(), list.end(), [](Index number) { return number <= 1 << 14; });
  };
  return is_small(window.kernel_shape) && is_small(window.strides) && is_small(window.dilations) &&
         is_small(window.pads);
}

inline void add_axes(KernelText& kernel, const Geometry& geometry) {
  for (const auto& [name, axis] :
       {std::pair{"z_axis", geometry.z}, {"y_axis", geometry.y}, {"x_axis", geometry.x}})
    kernel.eight(name, {axis.size, axis.places, axis.kernel, axis.stride, axis.dilation, axis.pad_before,
                        axis.pad_after});
  kernel.declare(R"cl(
#define SIZE(axis) axis##_axis.s0
#define PLACES(axis) axis##_axis.s1
#define TAPS(axis) axis##_axis.s2
#define FIRST(axis, place) ((place) * axis##_axis.s3 - axis##_axis.s5)
#define GAP(axis) axis##_axis.s4
#define IS_INSIDE(axis, position) ((uint)(position) < (uint)SIZE(axis))
#define TAPS_BEFORE(axis, first, bound) taps_before(first, bound, GAP(axis), TAPS(axis))
#define TAPS_WITHIN_PADS(axis, first) TAPS_BEFORE(axis, first, SIZE(axis) + axis##_axis.s6)
INLINE int taps_before(int first, int bound, int gap, int taps) {
  return first >= bound ? 0 : first + (taps - 1) * gap < bound ? taps : (bound - first - 1) / gap + 1;
}
)cl");
}

/// The kernel defines START, TAKE and FINISH.
inline Launch sliding(KernelText& kernel, const Geometry& geometry) {
  add_axes(kernel.operand("from", 0), geometry);
  return kernel.over(geometry.pixels, geometry.channels, R"cl(
  EACH_ROW {
    const int line = row / PLACES(x), top = FIRST(y, line % PLACES(y)), left = FIRST(x, row % PLACES(x));
    const int image = line / PLACES(y) * SIZE(y), channels = share.s1;
    const int first_i = TAPS_BEFORE(y, top, 0), end_i = TAPS_BEFORE(y, top, SIZE(y));
    const int first_j = TAPS_BEFORE(x, left, 0), end_j = TAPS_BEFORE(x, left, SIZE(x));
    const int inside = (end_i - first_i) * (end_j - first_j);
    const int within_pads = TAPS_WITHIN_PADS(y, top) * TAPS_WITHIN_PADS(x, left);
    EACH_COLUMN {
      const int channel = column, count = end - column, at = row * channels + column;
      Floats x = START;
      for (int i = first_i; i < end_i; ++i) {
        const int start = (image + top + i * GAP(y)) * SIZE(x) + left;
        for (int j = first_j; j < end_j; ++j) {
          const Floats value = load_some(from + column + (start + j * GAP(x)) * channels, count);
          x = TAKE(i * TAPS(x) + j);
        }
      }
      FINISH;
    }
  })cl",
                     geometry.x.kernel * geometry.y.kernel);
}

inline MaybeRoutine routine_for(const Pool& op, const Request& request, const Target& target) {
  if (!is_modest(op.window)) return {};
  const bool averages = op.kind == WindowKind::average;
  KernelText kernel(target, target.lanes());
  kernel.result("to").declare(cat("#define START ", averages ? "0" : "-INFINITY", "\n#define TAKE(tap) ",
                                  averages ? "x + value" : "larger(x, value)",
                                  "\n#define FINISH store_some(x",
                                  !averages           ? ""
                                  : op.counts_padding ? " / (float)within_pads"
                                                      : " / (float)inside",
                                  ", to + at, count)\n"));
  return launching("pool", {sliding(kernel, {op.window, request[0].extents, request.result().extents})});
}

/// As [taps, channels].
struct DepthwiseWeights {
  cl::Buffer taps;

  DepthwiseWeights(const runtime::Weights& weights, const Target& target) {
    const auto count = static_cast<std::size_t>(weights.layer.layout.taps),
               channels = weights.reals.size() / count;
    std::vector<float> turned(weights.reals.size());
    for (std::size_t i = 0; i < turned.size(); ++i)
      turned[i % count * channels + i / count] = weights.reals[i];
    taps = target.upload<float>(turned);
  }

  Routine routine(const Linear& op, const Request& request, const Target& target) const {
    KernelText kernel(target, target.lanes());
    add_finish(kernel, op, request);
    kernel.memory("global const float* weights", taps).declare(R"cl(
#define START 0
#define TAKE(tap) x + value * load_some(weights + (tap) * channels + channel, count)
)cl");
    return launching("depthwise",
                     {sliding(kernel, {op.window, request[0].extents, request.result().extents})});
  }
};

}  // namespace graft::detail::fast::on_opencl
