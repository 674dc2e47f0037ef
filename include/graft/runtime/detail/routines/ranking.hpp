#pragma once

// TopK of f32.

#include <algorithm>
#include <bit>
#include <cmath>
#include <graft/ops/ov/movement.hpp>
#include <graft/ops/selection.hpp>
#include <graft/runtime/detail/routine.hpp>

namespace graft::detail::fast {

/// Smaller for a better element, and then for an earlier one. NaN is the largest, and the zeros are equal.
inline std::uint64_t rank_key(float value, Index position, bool largest) {
  const std::uint32_t middle = 1U << 31, size = std::bit_cast<std::uint32_t>(value) & (middle - 1);
  const std::uint32_t order = std::isnan(value) ? UINT32_MAX : value < 0 ? middle - size : middle + size;
  return std::uint64_t{largest ? ~order : order} << 32 | static_cast<std::uint64_t>(position);
}

/// Puts the `count` smallest keys first, in order.
inline void sort_first(std::uint64_t* keys, Index length, Index count) {
  if (32 * count < length) return std::partial_sort(keys, keys + count, keys + length);
  std::nth_element(keys, keys + count, keys + length);
  std::sort(keys, keys + count);
}

inline MaybeRoutine prepare_ranking(const Request& request, std::int64_t signed_axis, bool largest,
                                    bool keeps_order) {
  const Extents& sizes = request[0].extents;
  const std::size_t axis = normalize_axis(signed_axis, sizes.size());
  const Index length = sizes[axis], count = request.result().extents[axis],
              lines = request[0].size() / length;
  if (!request[0].is_f32() || !request[1].constant || length > INT32_MAX) return {};
  const Index step = product_of(std::span(sizes).subspan(axis + 1));
  const Index tasks = request.machine.tasks_for(times(lines, length, 4), lines);
  const auto run = [=, is_wide = request.results[1].width() == 8](const Frame& frame) {
    frame.split(lines, tasks, [&](Range share, Index task) {
      std::uint64_t* keys = reinterpret_cast<std::uint64_t*>(frame.scratch) + task * length;
      for (Index line = share.begin; line < share.end; ++line) {
        const float* from = frame.operand(0) + line / step * length * step + line % step;
        for (Index i = 0; i < length; ++i) keys[i] = rank_key(from[i * step], i, largest);
        sort_first(keys, length, count);
        for (Index i = 0; i < count; ++i) keys[i] &= UINT32_MAX;
        if (keeps_order) std::sort(keys, keys + count);
        for (Index i = 0, to = line / step * count * step + line % step; i < count; ++i, to += step) {
          const auto position = static_cast<std::int32_t>(keys[i]);
          frame.result()[to] = from[position * step];
          if (is_wide) {
            frame.result<std::int64_t>(1)[to] = position;
          } else {
            frame.result<std::int32_t>(1)[to] = position;
          }
        }
      }
    });
  };
  return Routine{"ranking", run, tasks * length * Index{sizeof(std::uint64_t)}};
}

inline MaybeRoutine prepare(const op::TopK& op, const Request& request) {
  return prepare_ranking(request, op.axis, op.largest, false);
}

inline MaybeRoutine prepare(const op::ov::TopK& op, const Request& request) {
  return prepare_ranking(request, op.axis, op.largest, op.sort == op::ov::TopKOrder::index);
}

}  // namespace graft::detail::fast
