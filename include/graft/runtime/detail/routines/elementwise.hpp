#pragma once

#include <graft/ops/conversion.hpp>
#include <graft/ops/logic.hpp>
#include <graft/runtime/detail/routines/copies.hpp>

namespace graft::detail::fast {

/// A chain of stages on a walk whose last array is the result. A block goes through all of them while it is
/// in the cache.
class Chain {
 public:
  Chain(std::vector<Stage> stages, Walk walk, const Request& request)
      : stages_(std::move(stages)),
        walk_(std::move(walk)),
        kernels_(&request.machine.kernels),
        result_(request.operands.size()) {}

  const Walk& walk() const { return walk_; }
  std::size_t size() const { return stages_.size(); }

  /// Where a block starts in the result, and in whatever is laid out as that is.
  Index offset(Index plane, Index row, Index column) const {
    return walk_.offset(result_, plane, row, column);
  }

  /// `from` and `to` are the block's corners, and may be the same. The first `skipped` stages are left out.
  void apply(const Frame& frame, const float* from, float* to, Index plane, Range rows, Range columns,
             std::size_t skipped = 0) const {
    const Index stride = walk_.row_stride(result_);
    const Index height =
        size() - skipped > 1 ? std::max<Index>(1, cached_floats / columns.size()) : rows.size();
    for (Index row = rows.begin; row < rows.end; row += height) {
      const Index offset = (row - rows.begin) * stride;
      StageJob job{nullptr,        rows.piece(row, height).size(),
                   columns.size(), from + offset,
                   to + offset,    stride,
                   nullptr,        0,
                   false};
      for (const Stage& stage : std::span(stages_).subspan(skipped)) {
        job.stage = &stage;
        if (stage.is_binary()) {
          job.other = frame.operand(stage.operand) + walk_.offset(stage.operand, plane, row, columns.begin);
          job.other_stride = walk_.row_stride(stage.operand);
          job.other_is_column = walk_.column_stride(stage.operand) == 0;
        }
        kernels_->stages[static_cast<std::size_t>(stage.operation)](job);
        job.from = job.to;
      }
    }
  }

  static constexpr Index cached_floats = 2048;

 private:
  std::vector<Stage> stages_;
  Walk walk_;
  const VectorKernels* kernels_;
  std::size_t result_;
};

inline MaybeRoutine prepare(const Elementwise& op, const Request& request) {
  const Value& result = request.result();
  const Chain chain(op.stages, broadcasting_walk(request), request);
  std::optional<StridedCopy> widening;
  if (request[0].size() != result.size())
    widening.emplace(result.extents, broadcast_layout(request[0].extents, result.extents.size()),
                     dense_layout(result), float_size);
  const Index tasks =
      request.machine.tasks_for(times(result.size(), std::ssize(op.stages)) / 2, result.size());
  const auto run = [chain, widening, tasks](const Frame& frame) {
    if (widening) widening->run(frame.operand<std::byte>(0), frame.result<std::byte>());
    const float* from = widening ? frame.result() : frame.operand(0);
    split_walk(frame, chain.walk(), tasks, chain.walk().rows(),
               [&](Index plane, Range rows, Range columns, Index) {
                 for (Index column = columns.begin; column < columns.end; column += Chain::cached_floats) {
                   const Index corner = chain.offset(plane, rows.begin, column);
                   chain.apply(frame, from + corner, frame.result() + corner, plane, rows,
                               columns.piece(column, Chain::cached_floats));
                 }
               });
  };
  return Routine{.kernel = request.machine.kernel_name("elementwise"), .run = run, .may_overwrite = 0};
}

// What masks are made with.

/// `function(elements...)` for each element of the result. It may refer to `kept`.
template <class Result, class... Sources, class Function>
Routine mapping(const Request& request, Function function, const Tensor& kept = {}) {
  const Index size = request.result().size(), tasks = request.tasks_for(times(size, 1), size);
  // Arguments are copies, which no store to the result can change.
  const auto map = []<std::size_t... Position>(Function apply, const Frame& frame, const Walk& walk,
                                               Index plane, Range rows, Range columns,
                                               std::index_sequence<Position...>) {
    const Index strides[]{walk.column_stride(Position)...}, row_strides[]{walk.row_stride(Position)...};
    const void* starts[]{frame.operand<Sources>(Position) + walk.offset(Position, plane, 0)...};
    Result* to = frame.result<Result>() + (plane * walk.rows() + rows.begin) * walk.columns();
    for (Index row = rows.begin, width = walk.columns(); row < rows.end; ++row, to += width) {
      const void* from[]{static_cast<const Sources*>(starts[Position]) + row * row_strides[Position]...};
      if (((strides[Position] == 1) && ...)) {
        for (Index i = columns.begin; i < columns.end; ++i)
          to[i] = apply(static_cast<const Sources*>(from[Position])[i]...);
      } else {
        for (Index i = columns.begin; i < columns.end; ++i)
          to[i] = apply(static_cast<const Sources*>(from[Position])[i * strides[Position]]...);
      }
    }
  };
  return {"scalar", [=, walk = broadcasting_walk(request), owner = kept.owner()](const Frame& frame) {
            split_walk(frame, walk, tasks, walk.rows(), [&](Index plane, Range rows, Range columns, Index) {
              map(function, frame, walk, plane, rows, columns, std::index_sequence_for<Sources...>());
            });
          }};
}

/// A boolean as it is stored: any byte but zero is true.
using Flag = std::uint8_t;

inline MaybeRoutine prepare(const op::Where&, const Request& request) {
  MaybeRoutine routine;
  if (!has_usual_width(request.result())) return routine;
  with_width(request.result().width(), [&]<class T> {
    using Bits = std::conditional_t<sizeof(T) == sizeof(float), float, T>;
    routine = mapping<Bits, Flag, Bits, Bits>(request,
                                              [](Flag holds, Bits a, Bits b) { return holds != 0 ? a : b; });
  });
  return routine;
}

inline MaybeRoutine prepare(const op::Equal&, const Request& request) {
  const auto is_equal = [](auto a, auto b) { return static_cast<Flag>(a == b); };
  if (request[0].is_f32()) return mapping<Flag, float, float>(request, is_equal);
  if (request[0].type.element_type() != ElementType::i64) return {};
  return mapping<Flag, std::int64_t, std::int64_t>(request, is_equal);
}

inline MaybeRoutine prepare(const op::Greater&, const Request& request) {
  if (!request[0].is_f32()) return {};
  return mapping<Flag, float, float>(request, [](float a, float b) { return static_cast<Flag>(a > b); });
}

inline MaybeRoutine prepare(const op::And&, const Request& request) {
  return mapping<Flag, Flag, Flag>(request,
                                   [](Flag a, Flag b) { return static_cast<Flag>(std::min(a, b) != 0); });
}

inline MaybeRoutine prepare(const op::Cast& op, const Request& request) {
  if (request[0].is_f32() && op.to == ElementType::bf16) {
    const Index size = request[0].size(), tasks = request.tasks_for(times(size, 1) / 4, size);
    return Routine{request.machine.kernel_name("round"),
                   [=, round = request.machine.kernels.round](const Frame& frame) {
                     frame.split(size, tasks, [&](Range share, Index) {
                       round({1, share.size(), frame.operand(0) + share.begin, 0,
                              frame.result<BFloat16>() + share.begin, 0});
                     });
                   }};
  }
  if (request[0].type.element_type() != ElementType::i64) return {};
  if (op.to == ElementType::boolean)
    return mapping<Flag, std::int64_t>(request, [](std::int64_t x) { return static_cast<Flag>(x != 0); });
  if (op.to != ElementType::f32) return {};
  return mapping<float, std::int64_t>(request, [](std::int64_t x) { return static_cast<float>(x); });
}

}  // namespace graft::detail::fast
