#pragma once

// Softmax, normalisation, sums and rotary embeddings, of f32.

#include <cmath>
#include <graft/ops/normalization.hpp>
#include <graft/runtime/detail/forms/rows.hpp>
#include <graft/runtime/detail/routines/indexing.hpp>

namespace graft::detail::fast {

/// `work(frame, rows)` on shares of the first operand's rows, each of which it may overwrite.
template <class Work>
Routine along_rows(const Request& request, std::string_view kind, Index length, Work work) {
  const Index rows = request[0].size() / length;
  const Index tasks = request.machine.tasks_for(times(rows, length), rows);
  const auto run = [=](const Frame& frame) {
    frame.split(rows, tasks, [&](Range share, Index) { work(frame, share); });
  };
  return {.kernel = request.machine.kernel_name(kind), .run = run, .may_overwrite = 0};
}

inline void log_softmax(const float* from, float* to, Index length) {
  const float largest = *std::max_element(from, from + length);
  double sum = 0;
  for (Index i = 0; i < length; ++i) sum += std::exp(from[i] - largest);
  const auto shift = static_cast<float>(std::log(sum));
  for (Index i = 0; i < length; ++i) to[i] = from[i] - largest - shift;
}

inline MaybeRoutine prepare_softmax(const Request& request, std::int64_t axis, bool is_log, bool is_flat) {
  const std::optional<Index> found = softmax_length(request[0], axis, is_flat);
  if (!found) return {};
  const Index length = *found;
  const auto work = [=, softmax = request.machine.kernels.softmax](const Frame& frame, Range rows) {
    const float* from = frame.operand(0) + rows.begin * length;
    float* to = frame.result() + rows.begin * length;
    if (!is_log) return softmax({rows.size(), length, length, from, to});
    for (Index row = 0; row < rows.size(); ++row) log_softmax(from + row * length, to + row * length, length);
  };
  Routine routine = along_rows(request, "softmax", length, work);
  if (is_log) routine.kernel = "scalar";
  return routine;
}

template <bool Log, bool Flat>
MaybeRoutine prepare(const op::BasicSoftmax<Log, Flat>& op, const Request& request) {
  return prepare_softmax(request, op.axis, Log, Flat);
}

inline MaybeRoutine prepare_normalizing(const Request& request, std::int64_t axis, float epsilon,
                                        bool subtracts_mean) {
  const std::optional<Normalizing> form = Normalizing::of(request, axis);
  if (!form) return {};
  const Index length = form->length;
  const bool scales = form->scales;
  return along_rows(request, "normalization", length,
                    [=, kernel = request.machine.kernels.normalize](const Frame& frame, Range rows) {
                      kernel({rows.size(), length, frame.operand(0) + rows.begin * length,
                              frame.result() + rows.begin * length, scales ? frame.operand(1) : nullptr,
                              frame.operand(2), epsilon, subtracts_mean});
                    });
}

inline MaybeRoutine prepare(const op::LayerNormalization& op, const Request& request) {
  return prepare_normalizing(request, op.axis, op.epsilon, true);
}

inline MaybeRoutine prepare(const op::RMSNormalization& op, const Request& request) {
  return prepare_normalizing(request, op.axis, op.epsilon, false);
}

/// Such as the squares of a complex number's parts, which would leave a vector almost empty.
inline void sum_pairs(const float* from, float* to, Range pairs, float factor) {
  for (Index i = pairs.begin; i < pairs.end; ++i) to[i] = (from[2 * i] + from[2 * i + 1]) * factor;
}

template <op::Reducer Kind>
  requires(Kind == op::Reducer::mean || Kind == op::Reducer::sum)
MaybeRoutine prepare(const op::Reduce<Kind>& /*op*/, const Request& request) {
  const std::optional<ReducedRun> form = request[0].is_f32() ? ReducedRun::of(request) : std::nullopt;
  if (!form) return {};
  const Index outer = form->outer, count = form->count, inner = form->inner;
  const float factor = Kind == op::Reducer::mean ? 1 / static_cast<float>(count) : 1;
  const Index tasks =
      request.machine.tasks_for(times(outer, count, inner) / 8, outer * divide_up(inner, widest_vector));
  const auto run = [=, sum = request.machine.kernels.sum](const Frame& frame) {
    frame.split(
        outer * inner, tasks,
        [&](Range share, Index) {
          if (inner == 1 && count == 2) return sum_pairs(frame.operand(0), frame.result(), share, factor);
          if (inner == 1)
            return sum({count, share.size(), 1, frame.operand(0) + share.begin * count,
                        frame.result() + share.begin, factor});
          for_each_band(share, inner, inner, [&](Index plane, Range columns) {
            sum({count, columns.size(), inner, frame.operand(0) + plane * count * inner + columns.begin,
                 frame.result() + plane * inner + columns.begin, factor});
          });
        },
        inner == 1 ? 1 : widest_vector);
  };
  return Routine{request.machine.kernel_name("sum"), run};
}

inline void rotate_neighbors(const RotateJob& job) {
  for (Index start = 0; start < job.heads * job.head_size; start += job.head_size) {
    const float* from = job.from + start;
    float* to = job.to + start;
    for (Index i = 0; i < job.pairs; ++i) {
      const float first = from[2 * i], second = from[2 * i + 1];
      to[2 * i] = job.cosines[i] * first - job.sines[i] * second;
      to[2 * i + 1] = job.sines[i] * first + job.cosines[i] * second;
    }
    for (Index at = 2 * job.pairs; at < job.head_size; ++at) to[at] = from[at];
  }
}

inline MaybeRoutine prepare(const op::RotaryEmbedding& op, const Request& request) {
  const std::optional<Rotating> form = Rotating::of(op, request);
  if (!form) return {};
  const Index heads = form->heads, sequence = form->sequence, head_size = form->head_size,
              pairs = form->pairs;
  const Index row_heads = form->row_heads, choices = form->choices, length = row_heads * head_size;
  const Value& positions = request[3];
  const VectorKernel<RotateJob> rotate = op.interleaved ? rotate_neighbors : request.machine.kernels.rotate;
  Routine routine = along_rows(request, "rotary", length, [=](const Frame& frame, Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      Index place = row_heads == heads ? row : row / sequence / heads * sequence + row % sequence;
      if (const auto* given = frame.operand<std::int64_t>(3))
        place = given[place] + (given[place] < 0 ? choices : 0);
      rotate({row_heads, head_size, pairs, frame.operand(0) + row * length, frame.operand(1) + place * pairs,
              frame.operand(2) + place * pairs, frame.result() + row * length});
    }
  });
  if (!positions) return routine;
  routine.run = [run = std::move(routine.run), choices, count = positions.size()](const Frame& frame) {
    for (Index i = 0; i < count; ++i) read_index(frame.operand<std::byte>(3), true, i, choices);
    run(frame);
  };
  return routine;
}

}  // namespace graft::detail::fast
