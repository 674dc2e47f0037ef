#pragma once

#include <graft/runtime/detail/forms/geometry.hpp>
#include <graft/runtime/detail/routines/copies.hpp>

namespace graft::detail::fast {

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
