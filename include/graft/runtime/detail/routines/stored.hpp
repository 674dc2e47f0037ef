#pragma once

// TFLite's quantised calls that only move, pick or blend the stored bytes, and the conversions at their ends.

#include <graft/eval/tflite.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/runtime/detail/routines/indexing.hpp>
#include <graft/runtime/detail/routines/padding.hpp>
#include <graft/runtime/detail/routines/tables.hpp>

namespace graft::detail::fast {

inline bool keeps_order(const Value& value) {
  if (!has_one_scale_of_bytes(value)) return false;
  const float scale = value.type.quantization().scales[0];
  return scale > 0 && std::isnormal(scale) && std::isfinite(512 * scale);
}

/// Whether the bytes of its operands mean the same in its result. Indices and sizes are wider.
inline bool keeps_levels(const op::Quantized& op, const Request& request) {
  return std::all_of(request.operands.begin(), request.operands.end(), [&](const Value& value) {
    const ElementType type = value.type.element_type();
    if (!value.type.is_quantized()) return &value != &request[0] && (!value || holds_sizes(type));
    return type == op.to && keeps_order(value) &&
           (op.ignores_scales || value.type.quantization() == op.quantization);
  });
}

/// Calls `action.operator()<T>()` with the type of the value's bytes.
Routine with_byte_type(const Value& value, const auto& action) {
  return value.type.element_type() == ElementType::i8 ? action.template operator()<std::int8_t>()
                                                      : action.template operator()<std::uint8_t>();
}

/// Each row of the result blends two rows of the image, and then each pixel two of that.
template <class T>
Routine blending_bytes(const op::tflite::Resize& op, const Request& request) {
  const Extents &from = request[0].extents, &to = request.result().extents;
  const Index channels = from[3], line = from[2] * channels, all_rows = to[0] * to[1];
  const Index tasks = request.machine.tasks_for(times(request.result().size(), 3), all_rows);
  const auto run = [=, rows = ImageAxisTaps(op, from[1], to[1]), columns = ImageAxisTaps(op, from[2], to[2]),
                    height = from[1]](const Frame& frame) {
    frame.split(all_rows, tasks, [&](Range share, Index task) {
      float* const blend = frame.scratch_floats(task * in_whole_lines(line));
      T* out = frame.result<T>() + share.begin * std::ssize(columns.weights) * channels;
      for (Index row = share.begin; row < share.end; ++row) {
        const auto y = static_cast<std::size_t>(row % std::ssize(rows.weights));
        const T* image = frame.operand<T>(0) + row / std::ssize(rows.weights) * height * line;
        const T *above = image + rows.before[y] * line, *below = image + rows.after[y] * line;
        for (Index i = 0; i < line; ++i)
          blend[i] = static_cast<float>(above[i]) + static_cast<float>(below[i] - above[i]) * rows.weights[y];
        for (std::size_t x = 0; x < columns.weights.size(); ++x) {
          const float *left = blend + columns.before[x] * channels,
                      *right = blend + columns.after[x] * channels;
          const float weight = columns.weights[x];
          for (Index i = 0, end = channels; i < end; ++i) {
            const float level = left[i] + (right[i] - left[i]) * weight;
            *out++ = static_cast<T>(level + std::copysign(0.5F, level));
          }
        }
      }
    });
  };
  return {"resize 8-bit", run, tasks * in_whole_lines(line) * float_size};
}

/// The first of the largest bytes along an axis, or with a `sign` of -1 of the smallest.
template <class T>
Routine extreme_bytes(const Request& request, std::size_t axis, Index sign) {
  const Index length = request[0].extents[axis], stride = row_major_strides(request[0].extents)[axis];
  const Index count = request.result().size(), tasks = request.machine.tasks_for(times(count, length), count);
  return {"scalar", [=](const Frame& frame) {
            frame.split(count, tasks, [&](Range lines, Index) {
              for (Index line = lines.begin; line < lines.end; ++line) {
                const T* first = frame.operand<T>(0) + line / stride * length * stride + line % stride;
                // One comparison takes in the level, and in its low bits the place.
                std::int64_t best = INT64_MIN;
                for (Index i = 0; i < length; ++i)
                  best = std::max(best, sign * first[i * stride] * (std::int64_t{1} << 48) - i);
                frame.result<std::int64_t>()[line] = -best & ((std::int64_t{1} << 48) - 1);
              }
            });
          }};
}

MaybeRoutine prepare_extreme_bytes(const auto& arg, const Request& request, Index sign) {
  if (!keeps_order(request[0]) || arg.select_last_index ||
      request.result().type.element_type() != ElementType::i64)
    return {};
  const std::size_t axis = normalize_axis(arg.axis, request[0].extents.size());
  return with_byte_type(request[0], [&]<class T> { return extreme_bytes<T>(request, axis, sign); });
}

template <class... Movers>
MaybeRoutine prepare_among(const AnyOp& operation, const Request& request) {
  MaybeRoutine routine;
  ((operation.is<Movers>() ? void(routine = prepare(*operation.as<Movers>(), request)) : void()), ...);
  return routine;
}

inline MaybeRoutine prepare(const op::Quantized& op, const Request& request) {
  if (const auto* arg = op.operation.as<op::ArgMax>()) return prepare_extreme_bytes(*arg, request, 1);
  if (const auto* arg = op.operation.as<op::ArgMin>()) return prepare_extreme_bytes(*arg, request, -1);
  if (!op.quantization || op.quantization.is_per_axis() || !keeps_levels(op, request))
    return prepare_table(request);
  if (const auto* resize = op.operation.as<op::tflite::Resize>())
    return with_byte_type(request[0], [&]<class T> { return blending_bytes<T>(*resize, request); });
  if (const auto* pad = op.operation.as<op::Pad>()) {
    const Tensor zero = Tensor::filled(op.to, {}, static_cast<double>(op.quantization.zero_points[0]));
    return prepare_padding(pad->mode, request, zero.bytes()[0]);
  }
  MaybeRoutine moves =
      prepare_among<op::Transpose, op::Concat, op::Split, op::Slice, op::StridedSlice, op::Tile, op::Expand,
                    op::Gather, op::GatherND, op::tflite::Pack, op::tflite::Unpack>(op.operation, request);
  return moves ? std::move(moves) : prepare_table(request);
}

inline MaybeRoutine prepare(const op::Quantize& op, const Request& request) {
  if (!request[0].is_f32() || !has_one_scale_of_bytes(request.result())) return prepare_table(request);
  const float scale = op.quantization.scales[0], zero = static_cast<float>(op.quantization.zero_points[0]);
  return with_byte_type(request.result(), [&]<class T> {
    return mapping<T, float>(request, [=](float real) {
      const float level = std::round(real / scale) + zero;
      return static_cast<T>(std::isnan(level) ? 0
                                              : std::clamp<float>(level, std::numeric_limits<T>::min(),
                                                                  std::numeric_limits<T>::max()));
    });
  });
}

inline MaybeRoutine prepare(const op::Dequantize&, const Request& request) {
  if (!has_one_scale_of_bytes(request[0])) return {};
  const std::array levels{all_levels(request[0], {256})};
  const std::vector<float> reals =
      request.machine.evaluators.run(request.call, levels).at(0).to_vector<float>();
  return mapping<float, std::uint8_t>(request, [reals](std::uint8_t level) { return reals[level]; });
}

}  // namespace graft::detail::fast
