#pragma once

// TFLite's quantised calls that only move, pick or blend the stored bytes, and the conversions at their ends.

#include <graft/eval/tflite.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/runtime/detail/forms/levels.hpp>
#include <graft/runtime/detail/routines/blocks.hpp>
#include <graft/runtime/detail/routines/elementwise.hpp>
#include <graft/runtime/detail/routines/indexing.hpp>
#include <graft/runtime/detail/routines/padding.hpp>

namespace graft::detail::fast {

/// Calls `action.operator()<T>()` with the type of the value's bytes.
Routine with_byte_type(const Value& value, const auto& action) {
  return value.type.element_type() == ElementType::i8 ? action.template operator()<std::int8_t>()
                                                      : action.template operator()<std::uint8_t>();
}

/// Rows of the image are stretched once, and each row of the result blends two of them.
template <class T>
class ByteResize {
 public:
  ByteResize(const op::tflite::Resize& op, const Request& request)
      : machine_(&request.machine),
        rows_(op, request[0].extents[1], request.result().extents[1]),
        columns_(op, request[0].extents[2], request.result().extents[2]),
        height_(request[0].extents[1]),
        channels_(request[0].extents[3]),
        source_line_(request[0].extents[2] * channels_),
        line_(request.result().extents[2] * channels_),
        all_rows_(request.result().size() / line_),
        tasks_(request.tasks_for(times(all_rows_, line_) / 2, all_rows_)) {}

  Index scratch_bytes() const { return tasks_ * task_size() * float_size; }

  void operator()(const Frame& frame) const {
    frame.split(all_rows_, tasks_, [&](Range share, Index task) {
      float* const scratch = frame.scratch_floats(task * task_size());
      // The two rows are the same or neighbours, so they can lie by their parity.
      Index held[]{-1, -1};
      const auto stretched = [&](Index row) {
        float* const to = scratch + row % 2 * in_whole_lines(line_);
        if (std::exchange(held[row % 2], row) != row) stretch(frame.operand<T>(0) + row * source_line_, to);
        return to;
      };
      for (Index row = share.begin; row < share.end; ++row) {
        const Index top = row / std::ssize(rows_.weights) * height_;
        const auto y = static_cast<std::size_t>(row % std::ssize(rows_.weights));
        blend(stretched(top + rows_.before[y]), stretched(top + rows_.after[y]), rows_.weights[y],
              frame.result<std::uint8_t>() + row * line_);
      }
    });
  }

 private:
  Index task_size() const { return 2 * in_whole_lines(line_); }

  void stretch(const T* row, float* to) const {
    for (std::size_t x = 0; x < columns_.weights.size(); ++x) {
      const T *left = row + columns_.before[x] * channels_, *right = row + columns_.after[x] * channels_;
      const float weight = columns_.weights[x];
      for (Index i = 0, end = channels_; i < end; ++i)
        *to++ = static_cast<float>(left[i]) + static_cast<float>(right[i] - left[i]) * weight;
    }
  }

  void blend(const float* above, const float* below, float weight, std::uint8_t* to) const {
    constexpr Index piece = 1024;
    float blended[piece];
    for (Index at = 0; at < line_; at += piece) {
      const Index count = std::min(piece, line_ - at);
      machine_->kernels.blend({count, above + at, below + at, blended, weight});
      machine_->byte_kernels.quantize({count, blended, to + at, 1, {}, 0, true});
    }
  }

  const Machine* machine_;
  ImageAxisTaps rows_, columns_;
  Index height_, channels_, source_line_, line_, all_rows_, tasks_;
};

/// The place of the first of the largest, once `flip` has made them signed bytes. One comparison takes in a
/// level, and in its low bits the place.
inline Index place_of_largest(const std::uint8_t* bytes, Index length, Index stride, std::uint8_t flip) {
  constexpr Index lanes = 8;
  if (stride != 1 || length < lanes || length > 256) {
    std::int64_t best = INT64_MIN;
    for (Index i = 0; i < length; ++i)
      best = std::max(best, static_cast<std::int8_t>(bytes[i * stride] ^ flip) * (std::int64_t{1} << 48) - i);
    return -best & ((std::int64_t{1} << 48) - 1);
  }
  using Keys = gemm::detail::Generic<std::int16_t, lanes>;
  using Bytes = gemm::detail::Generic<std::uint8_t, 2 * lanes>;
  const auto larger = [](Keys a, Keys b) { return a > b ? a : b; };
  const Keys marks = Keys{255, 254, 253, 252, 251, 250, 249, 248} ^ static_cast<std::int16_t>(flip << 8);
  Keys best = Keys{} + std::int16_t{INT16_MIN};
  for (Index next = 0; next < length; next += lanes) {
    const Index at = std::min(next, length - lanes);
    const auto levels = reinterpret_cast<Bytes>(
        gemm::detail::Generic<std::uint64_t, 2>{gemm::detail::load_unaligned<std::uint64_t>(bytes + at), 0});
    const Bytes raised =
        __builtin_shufflevector(Bytes{}, levels, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    best = larger(best, reinterpret_cast<Keys>(raised) ^ (marks - static_cast<std::int16_t>(at)));
  }
  best = larger(best, __builtin_shufflevector(best, best, 4, 5, 6, 7, 0, 1, 2, 3));
  best = larger(best, __builtin_shufflevector(best, best, 2, 3, 0, 1, 4, 5, 6, 7));
  return 255 - (std::max(best[0], best[1]) & 255);
}

MaybeRoutine prepare_extreme_bytes(const auto& arg, const Request& request, bool is_smallest) {
  if (!keeps_order(request[0]) || arg.select_last_index ||
      request.result().type.element_type() != ElementType::i64)
    return {};
  const std::size_t axis = normalize_axis(arg.axis, request[0].extents.size());
  const Index length = request[0].extents[axis], stride = row_major_strides(request[0].extents)[axis];
  const Index count = request.result().size(), tasks = request.tasks_for(times(count, length), count);
  const auto flip = static_cast<std::uint8_t>((request[0].type.element_type() == ElementType::u8 ? 0x80 : 0) ^
                                              (is_smallest ? 0xff : 0));
  return Routine{"extreme 8-bit", [=](const Frame& frame) {
                   frame.split(count, tasks, [&](Range lines, Index) {
                     const auto* bytes = frame.operand<std::uint8_t>(0);
                     auto* to = frame.result<std::int64_t>();
                     for (Index line = lines.begin; line < lines.end; ++line) {
                       const Index first =
                           stride == 1 ? line * length : line / stride * length * stride + line % stride;
                       to[line] = place_of_largest(bytes + first, length, stride, flip);
                     }
                   });
                 }};
}

inline MaybeRoutine prepare_table(const Request& request) {
  const Tensor table = table_of(request);
  if (!table) return {};
  const std::byte* const cases = table.bytes().data();
  Routine routine =
      takes_two_levels(table)
          ? mapping<std::byte, std::uint8_t, std::uint8_t>(
                request, [cases](std::uint8_t a, std::uint8_t b) { return cases[a * 256U + b]; }, table)
          : mapping<std::byte, std::uint8_t>(request, [cases](std::uint8_t a) { return cases[a]; }, table);
  routine.kernel = "table 8-bit";
  return routine;
}

template <class... Movers>
MaybeRoutine prepare_among(const AnyOp& operation, const Request& request) {
  MaybeRoutine routine;
  const auto take = [&](const auto* op) {
    if constexpr (requires { movement_of(*op, request); }) {
      if (op != nullptr) routine = copying(movement_of(*op, request), request);
    } else if (op != nullptr) {
      routine = prepare(*op, request);
    }
  };
  (take(operation.as<Movers>()), ...);
  return routine;
}

inline MaybeRoutine prepare(const op::Quantized& op, const Request& request) {
  if (const auto* arg = op.operation.as<op::ArgMax>()) return prepare_extreme_bytes(*arg, request, false);
  if (const auto* arg = op.operation.as<op::ArgMin>()) return prepare_extreme_bytes(*arg, request, true);
  if (!keeps_levels(op, request)) return prepare_table(request);
  if (const auto* resize = op.operation.as<op::tflite::Resize>(); resize != nullptr && !resize->nearest) {
    if (!image_fits_tables(request)) return {};
    return with_byte_type(request[0], [&]<class T> {
      const ByteResize<T> routine(*resize, request);
      return Routine{"resize 8-bit", routine, routine.scratch_bytes()};
    });
  }
  const std::byte zero = zero_of(op);
  if (const auto* pad = op.operation.as<op::Pad>()) return prepare_padding(pad->mode, request, zero);
  if (op.operation.is<op::ov::SpaceToBatch>() && !op.ignores_scales)
    return prepare_batch_blocks(request, true, zero);
  MaybeRoutine moves =
      prepare_among<op::Transpose, op::Concat, op::Split, op::Slice, op::StridedSlice, op::Tile, op::Expand,
                    op::Gather, op::GatherND, op::tflite::Pack, op::tflite::Unpack, op::tflite::Resize,
                    op::ov::BatchToSpace, op::ChannelsLastDepthToSpace, op::ChannelsLastSpaceToDepth>(
          op.operation, request);
  return moves ? std::move(moves) : prepare_table(request);
}

/// `convert(frame, range)` on shares of the elements.
Routine converting(const Request& request, const auto& convert) {
  const Index size = request[0].size(), tasks = request.tasks_for(times(size, 1) / 2, size);
  return {request.machine.kernel_name("quantize 8-bit"), [=](const Frame& frame) {
            frame.split(size, tasks, [&](Range share, Index) { convert(frame, share); }, widest_vector);
          }};
}

inline MaybeRoutine prepare(const op::Quantize& /*op*/, const Request& request) {
  if (!request[0].is_f32() || !has_usual_levels(request.result())) return prepare_table(request);
  return converting(
      request, [to = levels_in(request.result()), kernel = request.machine.byte_kernels.quantize](
                   const Frame& frame, Range share) {
        kernel({share.size(), frame.operand(0) + share.begin, frame.result<std::uint8_t>() + share.begin,
                to.scale, to.steps(), to.zero_point, true});
      });
}

inline MaybeRoutine prepare(const op::Dequantize& /*op*/, const Request& request) {
  if (!has_usual_levels(request[0])) return {};
  return converting(request, [from = levels_in(request[0]), kernel = request.machine.byte_kernels.dequantize](
                                 const Frame& frame, Range share) {
    kernel({share.size(), frame.operand<std::uint8_t>(0) + share.begin, frame.result() + share.begin,
            from.scale, from.zero_point, from.type == ElementType::i8});
  });
}

}  // namespace graft::detail::fast
