#pragma once

#include <graft/runtime/detail/routines/patches.hpp>

namespace graft::detail::fast {

/// Whether a depthwise layer's windows can be Slides.
inline bool can_slide(const Geometry& geometry) {
  const SlidingAxis &x = geometry.x, &y = geometry.y;
  return x.kernel == y.kernel && (x.kernel == 3 || x.kernel == 5) &&
         (x.stride == 1 || (x.stride == 2 && x.dilation == 1)) && geometry.channels >= widest_vector;
}

/// Covers some places of one line of the result with calls of `visit(slide, first_pixel)`. A dilated window
/// slides once for each gap. `padding` is a pixel.
template <class T, class Visit>
void for_each_slide(const Geometry& geometry, const T* images, const T* padding, Index line, Range places,
                    const Visit& visit) {
  constexpr Index most_pixels = 64, most_side = 5;
  const SlidingAxis x = geometry.x, y = geometry.y;
  const Index side = x.kernel, channels = geometry.channels;
  const Index sample = line / y.places, place_y = line % y.places;
  const std::byte* sources[2 * (most_pixels + most_side) * most_side];
  const auto point_at = [&](const Slide& slide, Index place) {
    const Index left = position_on(x, place, 0), columns = slide.columns();
    for (Index i = 0; i < side; ++i) {
      const Index row = position_on(y, place_y, i), width = is_inside(y, row) ? x.size : 0;
      const Index start = width > 0 ? (sample * y.size + row) * x.size : 0;
      for (Index j = 0, column = left; j < columns; ++j, column += x.dilation) {
        const T* pixel = column >= 0 && column < width ? images + (start + column) * channels : padding;
        sources[j * side + i] = reinterpret_cast<const std::byte*>(pixel);
      }
    }
  };
  const Index gaps = std::min(x.dilation, places.size());
  for (Index gap = 0; gap < gaps; ++gap) {
    for (Index place = places.begin + gap; place < places.end; place += most_pixels * gaps) {
      const Index left = gaps == 1 ? places.end - place : divide_up(places.end - place, gaps);
      const Slide slide{side, x.stride, std::min(left, most_pixels), sources, gaps * channels};
      point_at(slide, place);
      visit(slide, line * x.places + place);
    }
  }
}

}  // namespace graft::detail::fast
