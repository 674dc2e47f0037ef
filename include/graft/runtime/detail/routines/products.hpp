#pragma once

// Products of two values that are known only in the run, and recurrent layers.

#include <cmath>
#include <graft/runtime/detail/forms/products.hpp>

namespace graft::detail::fast {

inline MaybeRoutine prepare(const op::MatMul&, const Request& request) {
  if (!request.result().is_f32()) return {};
  const MatrixProducts form(request);
  const Index k = form.k, n = form.n, m = form.m, all_rows = request.result().size() / n;
  const Walk& items = form.items;
  const bool by_columns = all_rows == m && n > m;
  const Index tasks =
      request.machine.tasks_for(times(all_rows, n, k) / 16, by_columns ? n / widest_vector : all_rows);
  const auto run = [=, &engine = request.machine.engine](const Frame& frame) {
    const auto work = [&](Range share, Index) {
      const Range columns = by_columns ? share : Range{0, n};
      for_each_band(by_columns ? Range{0, m} : share, m, m, [&](Index item, Range rows) {
        const Index line = item / items.columns();
        const auto place = [&](std::size_t array) {
          return items.offset(array, line / items.rows(), line % items.rows(), item % items.columns());
        };
        engine.multiply(
            gemm::Matrix{frame.operand(0) + (place(0) * m + rows.begin) * k, rows.size(), k},
            gemm::Matrix{frame.operand(1) + place(1) * k * n + columns.begin, k, columns.size(), n},
            gemm::Matrix{frame.result() + (item * m + rows.begin) * n + columns.begin, rows.size(),
                         columns.size(), n});
      });
    };
    frame.split(by_columns ? n : all_rows, tasks, work, by_columns ? widest_vector : 1);
  };
  const gemm::Choice choice = request.machine.engine.choose({m, n, k});
  return Routine{.kernel = to_string(choice),
                 .run = run,
                 .flops = 2 * times(all_rows, n, k),
                 .fallback = explain_fallback(choice)};
}

/// The states are kept in the results that give the last of them. Each direction is a task.
class Recurrence {
 public:
  Recurrence(const RecurrentSteps& op, const Request& request)
      : op_(&op),
        machine_(&request.machine),
        steps_(request[0].extents[0]),
        batch_(request[0].extents[1]),
        gates_(op.filters->packed.columns()),
        state_size_(batch_ * op.size),
        tasks_(machine_->tasks_for(flops() / 8, op.directions)) {}

  double flops() const { return 2 * times(steps_ * op_->directions, state_size_, gates_); }
  Index scratch_bytes() const { return op_->directions * in_whole_lines(batch_ * gates_) * float_size; }
  gemm::Choice choice() const {
    return machine_->engine.choose(gemm::Matrix<const float>{nullptr, batch_, op_->size},
                                   op_->filters->packed.item(0));
  }

  void operator()(const Frame& frame) const {
    for (Index sample = 0; sample < batch_; ++sample) {
      const Index length = length_of(frame, sample);
      if (length < 0 || length > steps_) fail("a length of ", length, " does not fit ", steps_, " steps");
    }
    frame.split(op_->directions, tasks_, [&](Range directions, Index) {
      for (Index direction = directions.begin; direction < directions.end; ++direction)
        run_direction(frame, direction);
    });
  }

 private:
  Index length_of(const Frame& frame, Index sample) const {
    const auto* lengths = frame.operand<std::int64_t>(3);
    return lengths != nullptr ? lengths[sample] : steps_;
  }

  /// A sample of no steps gives zeros.
  float* start_state(const Frame& frame, std::size_t index, Index direction) const {
    for (Index sample = 0; sample < batch_; ++sample) {
      const Index place = direction * state_size_ + sample * op_->size;
      if (frame.operand(index) != nullptr && length_of(frame, sample) > 0) {
        std::copy_n(frame.operand(index) + place, op_->size, frame.result(index) + place);
      } else {
        std::fill_n(frame.result(index) + place, op_->size, 0.0F);
      }
    }
    return frame.result(index) + direction * state_size_;
  }

  /// The hidden state has been computed from the cell as it was.
  void clip_cell(float* hidden, float* cell) const {
    const float limit = op_->cell_clip, squashed = std::tanh(limit);
    for (Index i = 0; i < op_->size; ++i) {
      if (!(std::abs(cell[i]) > limit)) continue;
      if (squashed < 1) hidden[i] *= squashed / std::tanh(std::abs(cell[i]));
      cell[i] = std::copysign(limit, cell[i]);
    }
  }

  void run_direction(const Frame& frame, Index direction) const {
    const Index size = op_->size;
    float* hidden = start_state(frame, 1, direction);
    float* cell = op_->is_lstm ? start_state(frame, 2, direction) : hidden;
    float* sums = frame.scratch_floats(direction * in_whole_lines(batch_ * gates_));
    const gemm::PackedB<float> weights = op_->filters->packed.item(direction);
    const std::span bias(op_->filters->bias.data() + direction * gates_, static_cast<std::size_t>(gates_));
    const VectorKernel<CellJob> advance = op_->is_lstm ? machine_->kernels.lstm : machine_->kernels.gru;
    for (Index i = 0; i < steps_; ++i) {
      machine_->engine.multiply(gemm::Matrix{hidden, batch_, size}, weights,
                                gemm::Matrix{sums, batch_, gates_}, {.column_bias = bias});
      for (Index sample = 0; sample < batch_; ++sample) {
        const Index length = length_of(frame, sample);
        const Index step = i < length && (direction == 1 || op_->is_reversed) ? length - 1 - i : i;
        float* result = frame.result() + (step * op_->directions + direction) * state_size_ + sample * size;
        if (i >= length) {
          std::fill_n(result, size, 0.0F);
          continue;
        }
        const float* inputs =
            frame.operand(0) + ((step * batch_ + sample) * op_->directions + direction) * gates_;
        advance({size, inputs, sums + sample * gates_, hidden + sample * size, cell + sample * size});
        if (op_->cell_clip > 0) clip_cell(hidden + sample * size, cell + sample * size);
        std::copy_n(hidden + sample * size, size, result);
      }
    }
  }

  const RecurrentSteps* op_;
  const Machine* machine_;
  Index steps_, batch_, gates_, state_size_, tasks_;
};

inline MaybeRoutine prepare(const RecurrentSteps& op, const Request& request) {
  const Recurrence recurrence(op, request);
  const gemm::Choice choice = recurrence.choice();
  return Routine{cat(choice, " recurrent"), recurrence, recurrence.scratch_bytes(), recurrence.flops(),
                 explain_fallback(choice)};
}

}  // namespace graft::detail::fast
