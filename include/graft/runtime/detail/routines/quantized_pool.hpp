#pragma once

#include <graft/runtime/detail/routines/patches.hpp>

namespace graft::detail::fast {

/// Pools sixteen channels at a time, which every processor has vectors for.
class BytePooling {
 public:
  BytePooling(const QuantizedPool& op, const Request& request)
      : geometry_(op.window, request[0].extents, request.result().extents),
        averages_(op.kind == WindowKind::average),
        flip_(request[0].type.element_type() == ElementType::i8 ? 0x80 : 0),
        tasks_(request.machine.tasks_for(
            times(request.result().size(), product_of(op.window.kernel_shape)) / 8, geometry_.pixels)) {}

  void operator()(const Frame& frame) const {
    const SlidingAxis x = geometry_.x, y = geometry_.y;
    const Index channels = geometry_.channels;
    frame.split(geometry_.pixels, tasks_, [&](Range share, Index) {
      for_each_band(share, x.places, x.places, [&](Index line, Range places) {
        const Taps rows = taps_inside(y, line % y.places, x.size * channels);
        const auto* image = frame.operand<std::uint8_t>(0) + line / y.places * y.size * x.size * channels;
        for (Index place = places.begin; place < places.end; ++place)
          make_pixel(image, rows, taps_inside(x, place, channels),
                     frame.result<std::uint8_t>() + (line * x.places + place) * channels);
      });
    });
  }

 private:
  static constexpr Index lanes = 16;
  using Bytes = gemm::detail::Generic<std::uint8_t, lanes>;

  /// In bytes from the start of the image.
  struct Taps {
    Index first, step, count;
  };

  static Taps taps_inside(const SlidingAxis& axis, Index place, Index stride) {
    const auto [first, end] =
        steps_inside(position_on(axis, place, 0), axis.dilation, axis.kernel, axis.size);
    return {position_on(axis, place, first) * stride, axis.dilation * stride,
            std::max<Index>(end - first, 0)};
  }

  static void copy_lanes(void* to, const void* from, Index count) {
    if (count == lanes) {
      std::memcpy(to, from, lanes);
    } else {
      std::memcpy(to, from, static_cast<std::size_t>(count));
    }
  }

  void make_pixel(const std::uint8_t* image, const Taps rows, const Taps columns, std::uint8_t* to) const {
    const Index count = std::min(lanes, geometry_.channels);
    for (Index next = 0; next < geometry_.channels; next += lanes) {
      const Index channel = std::min(next, geometry_.channels - count);  // the last vector overlaps
      const auto for_each_tap = [&](const auto& visit) {
        for (Index i = 0; i < rows.count; ++i) {
          for (Index j = 0; j < columns.count; ++j) {
            Bytes levels{};
            copy_lanes(&levels,
                       image + (rows.first + i * rows.step + columns.first + j * columns.step + channel),
                       count);
            visit(levels ^ flip_);
          }
        }
      };
      Bytes result{};
      if (averages_) {
        std::int32_t sums[lanes]{};
        for_each_tap([&](Bytes levels) {
          for (int i = 0; i < lanes; ++i) sums[i] += levels[i];
        });
        for (int i = 0; i < lanes; ++i) result[i] = mean(sums[i], rows.count * columns.count);
      } else {
        for_each_tap([&](Bytes levels) { result = levels > result ? levels : result; });
        result ^= flip_;
      }
      copy_lanes(to + channel, &result, count);
    }
  }

  /// Of the stored integers, with halves away from zero.
  std::uint8_t mean(Index flipped_sum, Index count) const {
    const Index sum = flipped_sum - count * flip_;
    return static_cast<std::uint8_t>((2 * sum + (sum < 0 ? -count : count)) / std::max<Index>(2 * count, 1));
  }

  Geometry geometry_;
  bool averages_;
  /// What makes signed levels unsigned.
  std::uint8_t flip_;
  Index tasks_;
};

inline MaybeRoutine prepare(const QuantizedPool& op, const Request& request) {
  return Routine{"pool 8-bit", BytePooling(op, request)};
}

}  // namespace graft::detail::fast
