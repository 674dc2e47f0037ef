#pragma once

// All steps of an LSTM or a GRU in one launch. A work-group takes one sample in one direction.

#include <graft/runtime/detail/opencl/finishing.hpp>

namespace graft::detail::fast::on_opencl {

inline MaybeRoutine routine_for(const RecurrentSteps& op, const Request& request, const Target& target) {
  const Index steps = request[0].extents[0], batch = request[0].extents[1], gates = op.is_lstm ? 4 : 3;
  if (steps == 0) return {};
  const bool is_cpu = target.facts().is_cpu;
  const Index team = is_cpu ? 1 : std::min({round_up(op.size, 32), target.facts().largest_group, Index{256}});
  KernelText kernel(target, is_cpu ? target.lanes() : 1);
  kernel.define("TEAM", team).define("GATES", gates).define("HAS_LENGTHS", bool(request[3]));
  kernel.define("HAS_HIDDEN", bool(request[1])).define("HAS_CELL", bool(request[2]));
  kernel.operand("inputs", 0)
      .operand("first_hidden", 1)
      .operand("first_cell", 2)
      .operand("lengths", 3, "int2");
  kernel.operand("weights", 4).operand("bias", 5).faults();
  kernel.result("to").result("hidden", 1).result("cell", op.is_lstm ? 2 : 1);
  kernel.number("steps", steps)
      .number("batch", batch)
      .number("directions", op.directions)
      .number("size", op.size);
  kernel.number("is_reversed", op.is_reversed ? 1 : 0)
      .real("limit", op.cell_clip > 0 ? op.cell_clip : infinity);
  kernel.declare(cat("INLINE Floats logistic(Floats x) { return ", formula_of(op::Sigmoid()), "; }"));
  const Launch launch = kernel.on({team, batch, op.directions}, R"cl(
#define EACH_UNIT \
  for (int unit = get_global_id(0) * W, count = size - unit; unit < size; unit += TEAM * W, count -= TEAM * W)
#define EACH_GATE UNROLL for (int gate = 0; gate < GATES; ++gate)
#define RESULT_OF(step) (to + (((step) * directions + direction) * batch + sample) * size)
  const int sample = get_global_id(1), direction = get_global_id(2), state = (direction * batch + sample) * size;
  if (TEAM == 1 && sample >= batch) return;
  const int length = HAS_LENGTHS ? clamp(saturated(lengths[sample]), 0, steps) : steps;
  if (HAS_LENGTHS && length != saturated(lengths[sample])) REPORT(lengths[sample]);
  weights += direction * size * GATES * size;
  EACH_UNIT {
    store_some(HAS_HIDDEN && length > 0 ? load_some(first_hidden + state + unit, count) : 0, hidden + state + unit, count);
    if (GATES == 4)
      store_some(HAS_CELL && length > 0 ? load_some(first_cell + state + unit, count) : 0, cell + state + unit, count);
    for (int step = length; step < steps; ++step) store_some(0, RESULT_OF(step) + unit, count);
  }
  global const float* previous = hidden + state;
  for (int i = 0; i < length; ++i) {
    if (TEAM > 1) barrier(CLK_GLOBAL_MEM_FENCE);
    const int step = direction == 1 || is_reversed ? length - 1 - i : i;
    EACH_UNIT {
      Floats sums[4], given[4], x;
      EACH_GATE {
        sums[gate] = load_some(bias + (direction * GATES + gate) * size + unit, count);
        given[gate] = load_some(inputs + (((step * batch + sample) * directions + direction) * GATES + gate) * size + unit, count);
      }
      for (int j = 0; j < size; ++j)
        EACH_GATE sums[gate] += previous[j] * load_some(weights + (j * GATES + gate) * size + unit, count);
      const Floats first = logistic(given[0] + sums[0]), second = logistic(given[1] + sums[1]);
      if (GATES == 4) {
        x = logistic(given[2] + sums[2]) * load_some(cell + state + unit, count) + first * tanh(given[3] + sums[3]);
        x = at_most(at_least(x, -limit), limit);
        store_some(x, cell + state + unit, count);
        x = second * tanh(x);
      } else {
        x = tanh(given[2] + second * sums[2]);
        x += first * (load_some(previous + unit, count) - x);
      }
      store_some(x, RESULT_OF(step) + unit, count);
    }
    previous = RESULT_OF(step);
  }
  if (TEAM > 1) barrier(CLK_GLOBAL_MEM_FENCE);
  EACH_UNIT store_some(load_some(previous + unit, count), hidden + state + unit, count);)cl",
                                  team);
  Routine routine = launching("recurrent", {launch}, {.flops = 2 * times(request[0].size(), op.size)});
  if (request[3])
    routine.describe_fault = [steps](std::int64_t length) {
      return cat("a length of ", length, " does not fit ", steps, " steps");
    };
  return routine;
}

}  // namespace graft::detail::fast::on_opencl
