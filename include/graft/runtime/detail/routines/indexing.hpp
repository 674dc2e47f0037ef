#pragma once

// Node types that move elements by indices, which are their second operand.

#include <graft/eval/scatter.hpp>
#include <graft/runtime/detail/forms/picking.hpp>
#include <graft/runtime/detail/routines/copies.hpp>

namespace graft::detail::fast {

/// Checks an index into an axis of `size`, and counts it from the start.
[[gnu::always_inline]] inline Index read_index(const std::byte* indices, bool is_wide, Index which,
                                               Index size) {
  const Index index = is_wide ? reinterpret_cast<const std::int64_t*>(indices)[which]
                              : reinterpret_cast<const std::int32_t*>(indices)[which];
  if (index < -size || index >= size)
    fail("index ", Index{index}, " is out of range for an axis of ", Index{size});
  return index < 0 ? index + size : index;
}

/// Each position takes one index for each of the sizes.
inline void read_indices(const std::byte* indices, bool is_wide, std::span<Index> positions,
                         std::span<const std::int64_t> sizes) {
  Index next = 0;
  for (Index& position : positions) {
    position = 0;
    for (const Index size : sizes) position = position * size + read_index(indices, is_wide, next++, size);
  }
}

[[gnu::always_inline]] inline void copy_slice(std::byte* to, const std::byte* from, Index bytes) {
  if (bytes == float_size) {
    std::memcpy(to, from, float_size);
  } else {
    copy_run(to, from, bytes);
  }
}

inline MaybeRoutine prepare_picking(const std::optional<Picking>& form, const Request& request) {
  if (!form) return {};
  const bool is_wide = request[1].width() == 8;
  const Extents sizes = form->sizes;
  const Index outer = form->outer, picks = form->picks, choices = product_of(sizes),
              slice = form->slice * request[0].width();
  const Index tasks = request.machine.tasks_for(times(outer, picks, 1 + slice / 16), outer * picks);
  const auto run = [=](const Frame& frame) {
    const std::span positions(reinterpret_cast<Index*>(frame.scratch), static_cast<std::size_t>(picks));
    read_indices(frame.operand<std::byte>(1), is_wide, positions, sizes);
    frame.split(outer * picks, tasks, [&](Range range, Index) {
      if (picks == 1) {  // a band for each would cost two divisions
        const std::byte* from = frame.operand<std::byte>(0) + positions[0] * slice;
        for (Index i = range.begin; i < range.end; ++i)
          copy_slice(frame.result<std::byte>() + i * slice, from + i * choices * slice, slice);
        return;
      }
      for_each_band(range, picks, picks, [&](Index plane, Range band) {
        const std::byte* from = frame.operand<std::byte>(0) + plane * choices * slice;
        std::byte* to = frame.result<std::byte>() + plane * picks * slice;
        const Index* position = positions.data();
        for (Index i = band.begin; i < band.end; ++i)
          copy_slice(to + i * slice, from + position[i] * slice, slice);
      });
    });
  };
  return Routine{
      .kernel = "gather", .run = run, .scratch_bytes = picks * Index{sizeof(Index)}, .reads_bytes = true};
}

inline MaybeRoutine prepare(const op::Gather& op, const Request& request) {
  return prepare_picking(Picking::of(op, request), request);
}

inline MaybeRoutine prepare(const op::GatherND& op, const Request& request) {
  return prepare_picking(Picking::of(op, request), request);
}

/// The element of the data that each index stands for, in a GatherElements or a ScatterElements.
struct IndexedElements {
  Walk walk;
  Index step, choices, index_width;

  static std::optional<IndexedElements> of(const Request& request, std::int64_t signed_axis) {
    const Extents &data = request[0].extents, &sizes = request[1].extents;
    const std::size_t axis = normalize_axis(signed_axis, data.size());
    if (!has_usual_indices(request) || sizes.size() != data.size()) return {};
    for (std::size_t other = 0; other < data.size(); ++other) {
      if (other != axis && sizes[other] > data[other]) return {};
    }
    Extents strides = row_major_strides(data);
    const Index step = std::exchange(strides[axis], 0);
    return IndexedElements{Walk(sizes, {strides}), step, data[axis], request[1].width()};
  }

  /// Calls `visit(position among the indices, position in the data)`.
  template <class Visit>
  void for_each(const Frame& frame, Visit visit) const {
    const std::byte* indices = frame.operand<std::byte>(1);
    const Index columns = walk.columns(), stride = walk.column_stride(0);
    for (Index row = 0, all = walk.all_rows(), next = 0; row < all; ++row) {
      const Index start = walk.offset(0, row / walk.rows(), row % walk.rows());
      for (Index column = 0; column < columns; ++column, ++next)
        visit(next, start + column * stride + read_index(indices, index_width == 8, next, choices) * step);
    }
  }
};

inline MaybeRoutine prepare(const op::GatherElements& op, const Request& request) {
  const auto elements = IndexedElements::of(request, op.axis);
  if (!elements) return {};
  const auto run = [elements, width = request[0].width()](const Frame& frame) {
    elements->for_each(
        frame, [width, from = frame.operand<std::byte>(0), to = frame.result<std::byte>()](
                   Index next, Index place) { copy_slice(to + next * width, from + place * width, width); });
  };
  return Routine{"gather", run};
}

inline MaybeRoutine prepare(const op::ScatterElements& op, const Request& request) {
  const auto elements = IndexedElements::of(request, op.axis);
  const bool replaces = op.reduction == op::ScatterReduction::none;
  if (!elements || op.reduction == op::ScatterReduction::mean || (!replaces && !request[0].is_f32()))
    return {};
  const auto run = [=, width = request[0].width(), bytes = request[0].byte_count()](const Frame& frame) {
    std::byte* to = frame.result<std::byte>();
    if (to != frame.operand<std::byte>(0)) copy_run(to, frame.operand<std::byte>(0), bytes);
    if (replaces) {
      elements->for_each(frame, [to, width, updates = frame.operand<std::byte>(2)](Index next, Index place) {
        copy_slice(to + place * width, updates + next * width, width);
      });
    } else {
      elements->for_each(frame,
                         [&op, totals = frame.result(), updates = frame.operand(2)](Index next, Index place) {
                           totals[place] = scatter_reduced(op.reduction, totals[place], updates[next]);
                         });
    }
  };
  return Routine{.kernel = "scatter", .run = run, .may_overwrite = 0};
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
