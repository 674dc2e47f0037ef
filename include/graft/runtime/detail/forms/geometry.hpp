#pragma once

#include <graft/eval/detail/sliding.hpp>
#include <graft/runtime/detail/routine.hpp>

namespace graft::detail::fast {

inline bool is_depthwise(const Sliding& window, const WeightLayout& layout) {
  return layout.groups > 1 && layout.channels == 1 && layout.filters == 1 && window.kernel_shape.size() <= 2;
}

/// A window over images of known sizes. Axes that they lack have a size of 1.
struct Geometry {
  static constexpr SlidingAxis missing{1, 1, 1, 1, 1, 0, 0};

  SlidingAxis z = missing, y = missing, x = missing;
  Index channels = 0;
  /// The result's pixels, in all samples.
  Index pixels = 0;

  Geometry(const Sliding& window, Extents covered, Extents placed)
      : channels(covered.back()), pixels(product_of(std::span(placed).first(placed.size() - 1))) {
    for (Extents* extents : {&covered, &placed})
      extents->insert(extents->begin(), 1);  // as if channels were first
    for (const SlidingAxis& axis : sliding_axes(Window::of(window), covered, placed, window.kernel_shape))
      z = std::exchange(y, std::exchange(x, axis));
  }

  /// Whether each pixel of the result reads just the same pixel of the input.
  bool is_pointwise() const { return leaves_alone(z) && leaves_alone(y) && leaves_alone(x); }

  /// Along one axis, a window without gaps is one run of the input. Gives the pixel at which the first of
  /// these starts, if they are all in one sample and clear of the padding.
  std::optional<Index> start_of_runs(Range some) const {
    if (!leaves_alone(z) || !leaves_alone(y) || x.dilation != 1) return {};
    const Index line = some.begin / x.places, first = some.begin % x.places * x.stride - x.pad_before;
    if ((some.end - 1) / x.places != line || first < 0 ||
        first + (some.size() - 1) * x.stride + x.kernel > x.size)
      return {};
    return line * x.size + first;
  }

 private:
  static bool leaves_alone(const SlidingAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.size == axis.places;
  }
};

inline Index position_on(const SlidingAxis& axis, Index place, Index tap) {
  return place * axis.stride + tap * axis.dilation - axis.pad_before;
}

inline bool is_inside(const SlidingAxis& axis, Index position) {
  return position >= 0 && position < axis.size;
}

/// Here the window slides over the result, and the places are the operand's pixels.
inline Geometry geometry_of(const OverlapAdd& op, const Request& request) {
  Geometry geometry(op.window, request.result().extents, request[0].extents);
  if (!Window::of(op.window).pads_to_same() && op.output_shape.empty()) return geometry;
  const std::size_t rank = op.window.kernel_shape.size();
  for (std::size_t i = 0; i < rank; ++i) {
    SlidingAxis& axis = i + 1 == rank ? geometry.x : geometry.y;
    const auto whole = op.uncropped(i, axis.places).constant();
    if (!whole) fail("a stride of ", axis.stride, " is too large");
    axis.pad_evenly(*whole - axis.size, op.window.auto_pad == op::AutoPad::same_upper);
  }
  return geometry;
}

}  // namespace graft::detail::fast
