#pragma once

#include <graft/eval/detail/arguments.hpp>
#include <graft/eval/detail/execution.hpp>
#include <graft/eval/kernel.hpp>
#include <graft/ir/model.hpp>

namespace graft {

/// Runs a model node by node, tuples and bodies included, and frees each value after its last use. Nodes
/// that no output depends on are skipped. The model must outlive it, unedited. Several threads may run it at
/// once if its kernels allow that, as the plain ones do.
class Interpreter {
 public:
  /// An output, or why there is none.
  struct Outcome {
    Tensor tensor;
    std::string failure;
  };

  /// Runs each call on its `plain_kernel`.
  Interpreter(const Model& model, const Evaluators& evaluators)
      : Interpreter(model, [&](Node call) { return plain_kernel(call, evaluators); }) {}

  /// Asks `choose` now for the kernel of each call, last to first. It may give a faster one than
  /// `plain_kernel`, or wrap one to time it.
  Interpreter(const Model& model, const KernelChooser& choose)
      : graph_(model.graph()), plan_(detail::eval::Planner::plan(graph_, choose)) {}

  /// A temporary model would be gone before the first run.
  Interpreter(const Model&&, const auto&) = delete;

  /// Throws an Error that lists the calls without a kernel, if there are any.
  void check_supported() const {
    if (plan_.unsupported) throw detail::eval::missing_evaluator(plan_.unsupported);
  }

  /// The outputs, aligned. Inputs are in the order of the parameters, and one that is empty or left off takes
  /// its default. Inputs that do not fit and calls without a kernel throw before anything is computed.
  std::vector<Tensor> run(std::span<const Tensor> inputs) const {
    check_supported();
    detail::eval::Execution execution(plan_, {});
    execution.run(plan_.main, detail::eval::checked_arguments(graph_, inputs));
    return execution.outputs(plan_.main);
  }

  /// Like `run`, but a call that fails or has no kernel spoils only the outputs that depend on it, and so
  /// does a Loop that goes past `iteration_limit`.
  std::vector<Outcome> attempt(std::span<const Tensor> inputs,
                               std::int64_t iteration_limit = INT64_MAX) const {
    detail::eval::Execution execution(plan_, {.keep_going = true, .iteration_limit = iteration_limit});
    execution.run(plan_.main, detail::eval::checked_arguments(graph_, inputs));
    std::vector<Outcome> outcomes(plan_.main.outputs.size());
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      try {
        outcomes[i].tensor = execution.tensor(plan_.main.outputs[i]).aligned();
      } catch (const Error& error) {
        outcomes[i].failure = error.what();
      }
    }
    return outcomes;
  }

 private:
  FuncGraph graph_;
  detail::eval::Plan plan_;
};

/// Runs a model once. See `Interpreter::run`.
inline std::vector<Tensor> interpret(const Model& model, std::span<const Tensor> inputs,
                                     const Evaluators& evaluators) {
  return Interpreter(model, evaluators).run(inputs);
}

}  // namespace graft
