#pragma once

// Pools, depthwise convolutions and overlap-add. A row is a pixel of the result, and the columns are its
// channels.

#include <graft/runtime/detail/forms/geometry.hpp>
#include <graft/runtime/detail/opencl/finishing.hpp>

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
#define STRIDE(axis) axis##_axis.s3
#define FIRST(axis, place) ((place) * STRIDE(axis) - axis##_axis.s5)
#define GAP(axis) axis##_axis.s4
#define IS_INSIDE(axis, position) ((uint)(position) < (uint)SIZE(axis))
#define TAPS_BEFORE(axis, first, bound) taps_before(first, bound, GAP(axis), TAPS(axis))
#define TAPS_WITHIN_PADS(axis, first) TAPS_BEFORE(axis, first, SIZE(axis) + axis##_axis.s6)
INLINE int taps_before(int first, int bound, int gap, int taps) {
  return first >= bound ? 0 : first + (taps - 1) * gap < bound ? taps : (bound - first - 1) / gap + 1;
}
)cl");
}

/// The kernel defines START, TAKE and FINISH. They work on Floats, or for levels on Ints.
inline Launch sliding(KernelText& kernel, const Sliding& window, const Request& request) {
  const Geometry geometry(window, request[0].extents, request.result().extents);
  const std::string_view type = type_name(request[0]);
  kernel.define("CELLS", request[0].is_f32() ? "Floats" : "Ints")
      .define("LOAD_CELLS", cat("load_", request[0].is_f32() ? "some" : type));
  add_axes(kernel.operand("from", 0, type), geometry);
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
      CELLS total = START;
      for (int i = first_i; i < end_i; ++i) {
        const int start = (image + top + i * GAP(y)) * SIZE(x) + left;
        for (int j = first_j; j < end_j; ++j) {
          const CELLS value = LOAD_CELLS(from + column + (start + j * GAP(x)) * channels, count);
          total = TAKE(i * TAPS(x) + j);
        }
      }
      FINISH(total);
    }
  })cl",
                     geometry.x.kernel * geometry.y.kernel);
}

inline MaybeRoutine routine_for(const Pool& op, const Request& request, const Target& target) {
  if (!is_modest(op.window)) return {};
  const bool averages = op.kind == WindowKind::average;
  KernelText kernel(target, target.lanes());
  kernel.result("to").declare(cat("#define START ", averages ? "0" : "-INFINITY", "\n#define TAKE(tap) ",
                                  averages ? "total + value" : "larger(total, value)",
                                  "\n#define FINISH(x) store_some(x",
                                  !averages           ? ""
                                  : op.counts_padding ? " / (float)within_pads"
                                                      : " / (float)inside",
                                  ", to + at, count)\n"));
  return launching("pool", {sliding(kernel, op.window, request)});
}

/// The halves of an average go away from zero.
inline MaybeRoutine routine_for(const QuantizedPool& op, const Request& request, const Target& target) {
  if (!is_modest(op.window)) return {};
  const std::string_view type = type_name(request[0]);
  KernelText kernel(target, target.lanes());
  kernel.define("STORE_LEVELS", cat("store_", type)).define("LOWEST", type == "char" ? INT8_MIN : 0);
  kernel.result("to", 0, type)
      .declare(op.kind == WindowKind::average ? R"cl(
#define START 0
#define TAKE(tap) total + value
#define FINISH(x) STORE_LEVELS((2 * x + (x < 0 ? (Ints)(-inside) : (Ints)(inside))) / max(2 * inside, 1), to + at, count)
)cl"
                                              : R"cl(
#define START LOWEST
#define TAKE(tap) max(total, value)
#define FINISH(x) STORE_LEVELS(x, to + at, count)
)cl");
  return launching("pool 8-bit", {sliding(kernel, op.window, request)});
}

/// As [taps, channels], in f32 or i32.
class DepthwiseWeights {
 public:
  DepthwiseWeights(const runtime::Weights& weights, const Target& target) {
    const auto count = static_cast<std::size_t>(weights.layer.layout.taps);
    const auto turned = [&]<class T>(T /*stored*/, const auto& all) {
      std::vector<T> result(all.size());
      for (std::size_t i = 0; i < all.size(); ++i)
        result[i % count * (all.size() / count) + i / count] = all[i];
      return target.upload<T>(result);
    };
    taps_ = weights.steps.empty() ? turned(float(), weights.reals) : turned(cl_int(), weights.steps);
  }

  Routine routine(const Linear& op, const Request& request, const Target& target) const {
    KernelText kernel(target, target.lanes());
    add_finish(kernel, op, request);
    kernel.memory("global const float* weights", taps_).declare(R"cl(
#define START 0
#define TAKE(tap) total + value * load_some(weights + (tap) * channels + channel, count)
)cl");
    return launching("depthwise", {sliding(kernel, op.window, request)});
  }

  Routine routine(const QuantizedLinear& op, const Request& request, const Target& target) const {
    KernelText kernel(target, target.lanes());
    add_finish(kernel, op, request);
    kernel.operand("input_zero", 1, type_name(request[0]))
        .memory("global const int* weights", taps_)
        .declare(R"cl(
#define START 0
#define TAKE(tap) total + (value - *input_zero) * load_int(weights + (tap) * channels + channel, count)
)cl");
    return launching("depthwise 8-bit", {sliding(kernel, op.window, request)});
  }

 private:
  cl::Buffer taps_;
};

/// Each pixel of the result fetches what lands on it.
inline MaybeRoutine routine_for(const OverlapAdd& op, const Request& request, const Target& target) {
  const Geometry geometry = geometry_of(op, request);
  if (!is_modest(op.window) ||
      std::max(std::abs(geometry.x.pad_before), std::abs(geometry.y.pad_before)) > 1 << 28)
    return {};
  KernelText kernel(target, target.lanes());
  add_axes(kernel.operand("from", 0).result("to"), geometry);
  const Launch launch = kernel.over(request.result().size() / geometry.channels, geometry.channels, R"cl(
#define EACH_LANDING(axis, position, tap, place) \
  for (int tap = 0, distance = position - FIRST(axis, 0); tap < TAPS(axis) && distance >= 0; ++tap, distance -= GAP(axis)) \
    for (int place = distance / STRIDE(axis); place * STRIDE(axis) == distance && place < PLACES(axis); ++place)
  EACH_ROW EACH_COLUMN {
    const int line = row / SIZE(x), image = line / SIZE(y) * PLACES(y);
    Floats total = 0;
    EACH_LANDING(y, line % SIZE(y), i, down) EACH_LANDING(x, row % SIZE(x), j, across) {
      const int term = (((image + down) * PLACES(x) + across) * TAPS(y) + i) * TAPS(x) + j;
      total += load_some(from + term * share.s1 + column, end - column);
    }
    store_some(total, to + row * share.s1 + column, end - column);
  })cl",
                                    geometry.x.kernel * geometry.y.kernel);
  return launching("overlap-add", {launch});
}

}  // namespace graft::detail::fast::on_opencl
