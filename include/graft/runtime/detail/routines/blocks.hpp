#pragma once

// Node types that move blocks of an image to or from the batch, and TFLite's nearest pixels.

#include <graft/eval/tflite.hpp>
#include <graft/ops.hpp>
#include <graft/runtime/detail/routines/copies.hpp>

namespace graft::detail::fast {

inline StridedCopy regrouping_copy(const Regrouping& steps, Index width) {
  const Extents view = *Shape(steps.view).extents();
  Extents moved;
  for (const std::size_t axis : permutation(steps.order, view.size())) moved.push_back(view[axis]);
  return {moved, transposed_layout(view, steps.order), {0, row_major_strides(moved)}, width};
}

/// The image with its margins lies in the scratch. Each byte of a margin that is added is `zero`.
inline MaybeRoutine prepare_batch_blocks(const Request& request, bool to_batch, std::byte zero) {
  if (!has_usual_width(request[0]) || !request[1].constant || !request[2].constant || !request[3].constant)
    return {};
  const BatchBlocks blocks(ValuesAsOperands(request.operands).operands());
  const Value& image = to_batch ? request[0] : request.result();
  const std::vector<Dim> padded = blocks.with_margins(image.type.shape().dims(), 1);
  Layout inside{0, row_major_strides(*Shape(padded).extents())};
  for (std::size_t axis = 0; axis < padded.size(); ++axis)
    inside.offset += request[2].constant.at<Index>(axis) * inside.strides[axis];
  const Index width = image.width(), bytes = (to_batch ? request.result() : request[0]).byte_count();
  const StridedCopy margins(image.extents, to_batch ? dense_layout(image) : inside,
                            to_batch ? inside : dense_layout(image), width);
  const StridedCopy regrouping =
      regrouping_copy(to_batch ? space_to_batch_steps(padded, blocks.sizes)
                               : batch_to_space_steps(request[0].type.shape().dims(), blocks.sizes),
                      width);
  const auto run = [=](const Frame& frame) {
    if (to_batch) std::fill_n(frame.scratch, bytes, zero);
    (to_batch ? margins : regrouping).run(frame.operand<std::byte>(0), frame.scratch);
    (to_batch ? regrouping : margins).run(frame.scratch, frame.result<std::byte>());
  };
  return Routine{"copy", run, bytes};
}

inline MaybeRoutine prepare(const op::ov::SpaceToBatch& /*op*/, const Request& request) {
  return prepare_batch_blocks(request, true, {});
}

inline MaybeRoutine prepare(const op::ov::BatchToSpace& /*op*/, const Request& request) {
  return prepare_batch_blocks(request, false, {});
}

inline MaybeRoutine prepare(const op::tflite::Resize& op, const Request& request) {
  if (!op.nearest || !has_usual_width(request[0]) || !image_fits_tables(request)) return {};
  const Extents &from = request[0].extents, &to = request.result().extents;
  const Index pixel = from[3] * request[0].width(), all_rows = to[0] * to[1];
  const Index tasks = request.tasks_for(times(request.result().size(), 1) / 4, all_rows);
  const auto run = [=, rows = ImageAxisTaps(op, from[1], to[1]).before,
                    columns = ImageAxisTaps(op, from[2], to[2]).before, height = from[1],
                    width = from[2]](const Frame& frame) {
    frame.split(all_rows, tasks, [&](Range share, Index) {
      std::byte* next = frame.result<std::byte>() + share.begin * std::ssize(columns) * pixel;
      for (Index row = share.begin; row < share.end; ++row) {
        const Index line = row / std::ssize(rows) * height + rows.begin()[row % std::ssize(rows)];
        for (const Index column : columns)
          copy_run(std::exchange(next, next + pixel),
                   frame.operand<std::byte>(0) + (line * width + column) * pixel, pixel);
      }
    });
  };
  return Routine{"copy", run};
}

}  // namespace graft::detail::fast
