#pragma once

// Node types that move elements by indices, which are their second operand.

#include <graft/ops/scatter.hpp>
#include <graft/runtime/detail/routines/copies.hpp>

namespace graft::detail::fast {

/// Checks indices, and writes them as positions that are not negative.
inline void read_indices(const std::byte* indices, bool is_wide, std::span<Index> positions,
                         std::span<const std::int64_t> sizes) {
  for (std::size_t i = 0, next = 0; i < positions.size(); ++i) {
    positions[i] = 0;
    for (const Index size : sizes) {
      const Index index = is_wide ? reinterpret_cast<const std::int64_t*>(indices)[next++]
                                  : reinterpret_cast<const std::int32_t*>(indices)[next++];
      if (index < -size || index >= size) fail("index ", index, " is out of range for an axis of ", size);
      positions[i] = positions[i] * size + (index < 0 ? index + size : index);
    }
  }
}

inline bool has_usual_indices(const Request& request) {
  const ElementType type = request[1].type.element_type();
  return has_usual_width(request[0]) && (type == ElementType::i64 || type == ElementType::i32);
}

/// Picks slices by indices into the `count` axes from `axis` on.
inline MaybeRoutine prepare_picking(const Request& request, std::size_t axis, std::size_t count) {
  if (!has_usual_indices(request)) return {};
  const bool is_wide = request[1].width() == 8;
  const std::span all(request[0].extents);
  const Extents sizes(all.begin() + static_cast<Index>(axis), all.begin() + static_cast<Index>(axis + count));
  const Index outer = product_of(all.first(axis)), choices = product_of(sizes);
  const Index slice = product_of(all.subspan(axis + count)) * request[0].width();
  const Index picks = request[1].size() / static_cast<Index>(count);
  const Index tasks = request.machine.tasks_for(times(outer, picks, 1 + slice / 16), outer * picks);
  const auto run = [=](const Frame& frame) {
    const std::span positions(reinterpret_cast<Index*>(frame.scratch), static_cast<std::size_t>(picks));
    read_indices(frame.operand<std::byte>(1), is_wide, positions, sizes);
    frame.split(outer * picks, tasks, [&](Range range, Index) {
      for_each_band(range, picks, picks, [&](Index plane, Range band) {
        const std::byte* from = frame.operand<std::byte>(0) + plane * choices * slice;
        std::byte* to = frame.result<std::byte>() + plane * picks * slice;
        const Index* position = positions.data();
        if (slice == float_size) {
          for (Index i = band.begin; i < band.end; ++i)
            std::memcpy(to + i * float_size, from + position[i] * float_size, float_size);
        } else {
          for (Index i = band.begin; i < band.end; ++i)
            copy_run(to + i * slice, from + position[i] * slice, slice);
        }
      });
    });
  };
  return Routine{
      .kernel = "gather", .run = run, .scratch_bytes = picks * Index{sizeof(Index)}, .reads_bytes = true};
}

inline MaybeRoutine prepare(const op::Gather& op, const Request& request) {
  return prepare_picking(request, normalize_axis(op.axis, request[0].extents.size()), 1);
}

inline MaybeRoutine prepare(const op::GatherND& op, const Request& request) {
  if (op.batch_dims != 0) return {};
  return prepare_picking(request, 0, static_cast<std::size_t>(request[1].extents.back()));
}

inline MaybeRoutine prepare(const op::GatherElements& op, const Request& request) {
  const Extents &data = request[0].extents, &sizes = request[1].extents;
  const std::size_t axis = normalize_axis(op.axis, data.size());
  if (!has_usual_indices(request) || sizes.size() != data.size()) return {};
  for (std::size_t other = 0; other < data.size(); ++other) {
    if (other != axis && sizes[other] > data[other]) return {};
  }
  Extents strides = row_major_strides(data);
  const Index step = std::exchange(strides[axis], 0), width = request[0].width(),
              index_width = request[1].width();
  const auto run = [=, walk = Walk(sizes, {strides}), choices = data[axis]](const Frame& frame) {
    const Index columns = walk.columns();
    for (Index row = 0, all = walk.all_rows(), next = 0; row < all; ++row) {
      const Index start = walk.offset(0, row / walk.rows(), row % walk.rows());
      for (Index column = 0, position = 0; column < columns; ++column, ++next) {
        read_indices(frame.operand<std::byte>(1) + next * index_width, index_width == 8, {&position, 1},
                     {&choices, 1});
        const Index source = start + column * walk.column_stride(0) + position * step;
        copy_run(frame.result<std::byte>() + next * width, frame.operand<std::byte>(0) + source * width,
                 width);
      }
    }
  };
  return Routine{"gather", run};
}

inline MaybeRoutine prepare(const op::ScatterND& op, const Request& request) {
  if (op.reduction != op::ScatterReduction::none || !has_usual_indices(request)) return {};
  const Extents sizes(request[0].extents.begin(), request[0].extents.begin() + request[1].extents.back());
  const Index bytes = request[0].byte_count(), slice = bytes / product_of(sizes);
  const Index count = request[1].size() / std::ssize(sizes);
  const auto run = [=, is_wide = request[1].width() == 8](const Frame& frame) {
    const std::span positions(reinterpret_cast<Index*>(frame.scratch), static_cast<std::size_t>(count));
    read_indices(frame.operand<std::byte>(1), is_wide, positions, sizes);
    std::byte* to = frame.result<std::byte>();
    if (to != frame.operand<std::byte>(0)) copy_run(to, frame.operand<std::byte>(0), bytes);
    const std::byte* update = frame.operand<std::byte>(2);
    for (const Index position : positions)
      copy_run(to + position * slice, std::exchange(update, update + slice), slice);
  };
  return Routine{
      .kernel = "scatter", .run = run, .scratch_bytes = count * Index{sizeof(Index)}, .may_overwrite = 0};
}

}  // namespace graft::detail::fast
