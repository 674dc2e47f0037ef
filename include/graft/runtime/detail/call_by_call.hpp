#pragma once

#include <graft/eval/detail/execution.hpp>
#include <graft/runtime/detail/schedule.hpp>
#include <graft/runtime/detail/single_call.hpp>

namespace graft::detail::fast {

/// Runs the part of a graph that has no schedule, and prepares each routine when its operands are there.
class CallByCall {
 public:
  /// `given` are the calls whose results a run brings along.
  CallByCall(FuncGraph graph, std::span<const Node> given, const Machine& machine, const Stopwatch& stopwatch)
      : plan_(eval::Planner::plan(
            graph, [&](Node call) { return kernel_for(call, machine, stopwatch); }, given)) {}

  void check_supported() const {
    if (plan_.unsupported) throw missing_evaluator(plan_.unsupported);
  }

  /// Takes the graph's arguments, and then the given results.
  std::vector<Tensor> run(std::vector<Tensor> values) const {
    Execution execution(plan_, {});
    execution.run(plan_.main, std::move(values));
    return execution.outputs(plan_.main);
  }

 private:
  static Kernel kernel_for(Node call, const Machine& machine, const Stopwatch& stopwatch) {
    if (!can_run(call, machine)) return {};
    return [&machine, call, stopwatch](std::span<const Tensor> operands) {
      const double start = stopwatch.now();
      MaybeRoutine used;
      std::vector<Tensor> results = run_call(call, operands, machine, used);
      stopwatch.record(call, used ? *used : Routine{plain_kernel_name}, start);
      return results;
    };
  }

  eval::Plan plan_;
};

}  // namespace graft::detail::fast
