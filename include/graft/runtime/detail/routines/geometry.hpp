#pragma once

#include <graft/eval/detail/sliding.hpp>
#include <graft/runtime/detail/routines/copies.hpp>

namespace graft::detail::fast {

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

/// Copies the windows of a few pixels as the rows of a matrix, each [groups, taps, channels].
class PatchReader {
 public:
  /// Each byte of the padding is `filler`.
  PatchReader(const Geometry& geometry, Index groups, Index element_size, int filler = 0)
      : geometry_(geometry),
        groups_(groups),
        pixel_size_(geometry.channels * element_size),
        filler_(filler) {}

  const Geometry& geometry() const { return geometry_; }

  [[gnu::noinline]] void read(const std::byte* images, Range pixels, std::byte* to) const {
    const auto [z, y, x] = std::array{geometry_.z, geometry_.y, geometry_.x};
    const Index group_size = pixel_size_ / groups_, line_size = x.kernel * group_size;
    const Index patch_size = groups_ * z.kernel * y.kernel * line_size;
    for_each_band(pixels, x.places, x.places, [&](Index line, Range places) {
      const Index sample = line / y.places / z.places, place_z = line / y.places % z.places,
                  place_y = line % y.places;
      std::byte* next = to;
      for (Index group = 0; group < groups_; ++group) {
        for (Index tap_z = 0; tap_z < z.kernel; ++tap_z) {
          for (Index tap_y = 0; tap_y < y.kernel; ++tap_y, next += line_size) {
            const Index depth = position_on(z, place_z, tap_z), row = position_on(y, place_y, tap_y);
            const Index start =
                ((sample * z.size + depth) * y.size + row) * x.size * pixel_size_ + group * group_size;
            const bool has_row = is_inside(z, depth) && is_inside(y, row) && x.size > 0;
            read_line(has_row ? images + start : nullptr, places, next, patch_size, group_size);
          }
        }
      }
      to += places.size() * patch_size;
    });
  }

 private:
  /// One line of the window at each of the places. `row` is null in the padding.
  void read_line(const std::byte* row, Range places, std::byte* to, Index patch_size, Index tap_size) const {
    const SlidingAxis x = geometry_.x;
    const Index pixel_size = pixel_size_;
    const bool is_one_run = groups_ == 1 && x.dilation == 1;
    for (Index place = places.begin; place < places.end; ++place, to += patch_size) {
      const Index first = position_on(x, place, 0);
      if (is_one_run && row != nullptr && first >= 0 && first + x.kernel <= x.size) {
        copy_run(to, row + first * pixel_size, x.kernel * tap_size);
        continue;
      }
      if (is_one_run || row == nullptr) {
        const Index begin = std::max<Index>(first, 0),
                    count = row != nullptr ? std::min(first + x.kernel, x.size) - begin : 0;
        if (count < x.kernel) std::memset(to, filler_, static_cast<std::size_t>(x.kernel * tap_size));
        if (count > 0) copy_run(to + (begin - first) * tap_size, row + begin * pixel_size, count * tap_size);
        continue;
      }
      for (Index tap = 0; tap < x.kernel; ++tap) {
        if (const Index column = first + tap * x.dilation; row != nullptr && is_inside(x, column)) {
          copy_run(to + tap * tap_size, row + column * pixel_size, tap_size);
        } else {
          std::memset(to + tap * tap_size, filler_, static_cast<std::size_t>(tap_size));
        }
      }
    }
  }

  Geometry geometry_;
  Index groups_, pixel_size_;
  int filler_;
};

}  // namespace graft::detail::fast
