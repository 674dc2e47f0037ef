#pragma once

#include <graft/runtime/detail/program.hpp>

#ifndef GRAFT_COMPILED
#include <graft/runtime/detail/opening.hpp>
#endif

namespace graft {
namespace detail::fast {

/// Stands for `op::All`, which takes seconds to read.
struct StandardOps {};

template <class Ops>
const Evaluators& evaluators_for(const SessionOptions& options) {
  if (options.evaluators != nullptr) return *options.evaluators;
  if constexpr (std::is_same_v<Ops, StandardOps>) {
    return standard_evaluators_and(nullptr);
  } else {
    return Evaluators::of<Ops>();
  }
}

}  // namespace detail::fast

/// A model made ready to run: a copy of it is simplified and lowered onto vector kernels, with its weights
/// packed once. What has no such kernel runs on the plain evaluators. Several threads may run it at once, and
/// copies share everything.
class Session {
 public:
  /// Local functions are inlined. Throws an Error that lists each operator with neither a kernel nor an
  /// evaluator in `Ops`, by default `op::All`, and why.
  template <class Ops = detail::fast::StandardOps>
  explicit Session(const Model& model, const SessionOptions& options = {}, Ops /*ops*/ = {})
      : program_(detail::fast::open_program(model, options, detail::fast::evaluators_for<Ops>(options))) {}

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
