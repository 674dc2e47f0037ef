#pragma once

#include <graft/runtime/detail/program.hpp>
#include <graft/runtime/detail/shared_names.hpp>
#include <graft/runtime/detail/simplified.hpp>

#ifndef GRAFT_EXTERN_RUNTIME
#include <graft/runtime/detail/scheduled_program.hpp>
#endif

namespace graft {

/// A model made ready to run: a copy of it is simplified and lowered onto vector kernels, with its weights
/// packed once. What has no such kernel runs on the plain evaluators. Several threads may run it at once, and
/// copies share everything.
class Session {
 public:
  /// Throws an Error that lists each operator with neither a kernel nor an evaluator in `Ops`, and why.
  template <class Ops = op::All>
  explicit Session(const Model& model, const SessionOptions& options = {}, Ops /*ops*/ = {})
      : program_(detail::fast::SharedNamesProgram::of(model, [options](const Model& source) {
          auto program = detail::fast::make_program(detail::fast::simplified<Ops>(source), options,
                                                    Evaluators::of<Ops>());
          detail::fast::release_mapped_weights(source);
          return program;
        })) {}

  /// The lowered copy. If its inputs have fixed shapes, each call's `kernel_info` names its kernel.
  const Model& model() const { return program_->model(); }

  /// The outputs, for inputs in the order of the parameters. One that is empty or left off takes its default.
  /// An input of the wrong type or shape throws an Error that names it. Axes of one name may differ in size.
  std::vector<Tensor> run(std::span<const Tensor> inputs) const { return program_->run(inputs, nullptr); }

  /// The same, for `run({a, b})`.
  std::vector<Tensor> run(std::initializer_list<Tensor> inputs) const { return run(std::span(inputs)); }

  /// The same, adding an entry for each call to `profile`.
  std::vector<Tensor> run(std::span<const Tensor> inputs, Profile& profile) const {
    return program_->run(inputs, &profile);
  }

  /// Writes the outputs into the caller's memory, which must be aligned for their elements, be of exactly
  /// their size, and overlap neither an input nor each other.
  void run_into(std::span<const Tensor> inputs, std::span<const std::span<std::byte>> outputs) const {
    program_->run_into(inputs, outputs);
  }

 private:
  std::shared_ptr<const detail::fast::Program> program_;
};

}  // namespace graft
