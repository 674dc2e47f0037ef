#pragma once

#include <graft/runtime/state.hpp>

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

/// A model that has been made ready to run. The Session simplifies a copy of the model, maps it onto vector
/// kernels, and packs its weights once. A call that has no such kernel runs on its evaluator, as does one
/// that is marked `interpret`. Several threads may run a Session at once, each in working memory of its own.
/// Copies of a Session share everything.
class Session {
 public:
  /// Prepares the model. Local functions are inlined, and operators with a definition, sequences and old
  /// opsets are expanded. Throws an Error that lists each operator with neither a kernel nor an evaluator in
  /// `Ops`, by default `op::All`, and why.
  template <class Ops = detail::fast::StandardOps>
  explicit Session(const Model& model, const SessionOptions& options = {}, Ops /*ops*/ = {})
      : program_(detail::fast::open_program(model, options, detail::fast::evaluators_for<Ops>(options))),
        variables_(detail::fast::variable_count(program_->model())),
        outputs_(program_->model().graph().output_names().size() - variables_) {}

  /// The Session's own copy of the model, as it runs. If its inputs have fixed shapes, each call's
  /// `kernel_info` names its kernel. A file's variables are its last inputs and outputs, which a run neither
  /// needs nor returns.
  const Model& model() const { return program_->model(); }

  /// How many of its outputs a run gives: all but the variables.
  std::size_t output_count() const { return outputs_; }

  /// Runs the model and returns its outputs. The inputs are in the order of the graph's parameters, and one
  /// that is empty or left off takes its default. An input of the wrong type or shape throws an Error that
  /// names it. Axes of one name may differ in size; if the run then fails, the Error names the two inputs.
  ///
  /// The memory of a tensor of 64 KB or more returns to the Session when the tensor is dropped, and is freed
  /// if the next two runs have no use for it.
  std::vector<Tensor> run(std::span<const Tensor> inputs) const { return perform({inputs}, nullptr); }

  /// The same, for `run({a, b})`.
  std::vector<Tensor> run(std::initializer_list<Tensor> inputs) const { return run(std::span(inputs)); }

  /// The same, adding an entry for each call to `profile`.
  std::vector<Tensor> run(std::span<const Tensor> inputs, Profile& profile) const {
    return perform({inputs, &profile}, nullptr);
  }

  /// Writes the outputs into the caller's memory, which must be aligned for their elements, be of exactly
  /// their size, and overlap neither an input nor each other.
  ///
  /// The Session keeps its plans for the last 16 sets of input shapes. For a further set it adapts the
  /// oldest, and prepares only the calls that the new sizes reach. Loop bodies are planned too, and an If
  /// whose sizes depend on an input condition has a plan for each value of it. On shapes that an earlier run
  /// has had, this function allocates nothing, except for:
  ///
  /// - A call that runs on its evaluator. Besides operators without a kernel, these are most calls that make
  ///   a result from an empty operand, and calls whose axes, pads or bounds are not constant.
  /// - Each call after a size that depends on values. It gets the usual kernel, but is prepared during the
  ///   run. Such sizes come from strings, NonZero, Compress, NonMaxSuppression, a shape that is an input, a
  ///   sequence of unknown length, branches whose results differ in size, and a Loop whose carried values
  ///   grow or whose stacked results have a computed length.
  /// - A run with a State or with a file's variables, which makes small descriptions of their new sizes.
  /// - A thread's first matrix product of each larger size, which needs room for packing.
  void run_into(std::span<const Tensor> inputs, std::span<const std::span<std::byte>> outputs) const {
    perform({inputs, nullptr, outputs}, nullptr);
  }

  /// Starts a sequence, in which each output named like `present.0.key` feeds the input named like
  /// `past_key_values.0.key` or `past.0.key`, and the file's variables keep their values. Throws an Error if
  /// the model has neither.
  State state() const {
    detail::fast::StateLinks links(model());
    links.add_usual();
    if (links.all().empty())
      detail::fail(
          "the model has no variables, and no output 'present...' with an input 'past...'; name the links");
    return {program_, links};
  }

  /// The same with these links in place of the usual names. With no links, the State has only the file's
  /// variables.
  State state(const std::vector<StateLink>& named) const {
    detail::fast::StateLinks links(model());
    for (const StateLink& link : named) links.add(link.output, link.input);
    return {program_, links};
  }

  /// Runs the next step of a sequence. A linked input that is empty or left off comes from the state, and one
  /// that is given replaces the state's value. Linked outputs go to the state, and are empty in the result. A
  /// run that fails leaves the state as it was.
  std::vector<Tensor> run(std::span<const Tensor> inputs, State& state) const {
    return perform({inputs}, &state);
  }

  /// The same, for `run({a, b}, state)`.
  std::vector<Tensor> run(std::initializer_list<Tensor> inputs, State& state) const {
    return run(std::span(inputs), state);
  }

  /// The same, adding an entry for each call to `profile`.
  std::vector<Tensor> run(std::span<const Tensor> inputs, State& state, Profile& profile) const {
    return perform({inputs, &profile}, &state);
  }

  /// The same into the caller's memory. That of linked outputs is not used, and may be empty.
  void run_into(std::span<const Tensor> inputs, std::span<const std::span<std::byte>> outputs,
                State& state) const {
    perform({inputs, nullptr, outputs}, &state);
  }

 private:
  std::vector<Tensor> perform(detail::fast::Run job, State* state) const {
    if (job.into && job.into->size() != outputs_)
      detail::fail(job.into->size(), " outputs were given, but the model has ", outputs_);
    std::optional<State> first;
    if (state == nullptr && variables_ > 0) state = &first.emplace(this->state({}));
    if (state == nullptr) return program_->run(job);
    if (state->program_ != program_) detail::fail("the state is another Session's");
    job.state = &state->values_;
    std::vector<Tensor> outputs;
    try {
      job.inputs = job.state->arguments(job.inputs);
      outputs = program_->run(job);
    } catch (...) {
      job.state->finish(false);
      throw;
    }
    job.state->finish(true);
    if (outputs.size() > outputs_) outputs.resize(outputs_);
    return outputs;
  }

  std::shared_ptr<const detail::fast::Program> program_;
  std::size_t variables_, outputs_;
};

}  // namespace graft
