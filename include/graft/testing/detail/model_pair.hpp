#pragma once

// Running two models on the same inputs.

#include <graft/testing/comparison.hpp>
#include <graft/testing/detail/pairing.hpp>
#include <graft/testing/detail/parting.hpp>
#include <graft/testing/detail/stand_ins.hpp>
#include <graft/testing/detail/subject.hpp>

namespace graft::testing::detail {

/// The first model's inputs, and the seed of all else that a run makes up.
struct Trial {
  std::vector<Tensor> inputs;
  std::uint64_t seed = 0;
  SeededValues values = SeededValues::usual;
};

class ModelPair {
 public:
  using Outcomes = std::vector<Interpreter::Outcome>;
  using Observer = decltype(Subject::Hooks::observe);

  /// Throws an Error that says how the interfaces differ.
  ModelPair(const Model& before, const Model& after, const Evaluators& evaluators,
            const CompareOptions& options)
      : pairing_(before.graph(), after.graph(), options.are_unrelated),
        before_(before, evaluators),
        after_(after, evaluators),
        options_(options) {
    before_.block(calls_alone_in(before_, after_));
    after_.block(calls_alone_in(after_, before_));
  }

  const Subject& before() const { return before_; }
  const Subject& after() const { return after_; }

  /// For the first model's inputs.
  std::vector<Shape> input_shapes() const {
    return options_.are_unrelated ? pairing_.narrowed(options_.shapes) : options_.shapes;
  }

  Node output_after(std::size_t output) const {
    return after_.graph().outputs()[pairing_.output_for(output)];
  }

  /// A call without an evaluator that the output depends on, and that the other model lacks.
  Node blocker(std::size_t output) const {
    const Node call = before_.blocker_of(before_.graph().outputs()[output]);
    return call ? call : after_.blocker_of(output_after(output));
  }

  double tolerance() const {
    return options_.tolerance.value_or(before_.uses(ElementType::bf16)  ? 5e-2
                                       : before_.uses(ElementType::f16) ? 1e-2
                                                                        : 1e-4);
  }

  StandIns stand_ins_for(const Trial& trial) const {
    return {ResultMaker(before_.graph(), trial.inputs, trial.seed, trial.values), tolerance()};
  }

  Outcomes run_before(const Trial& trial, StandIns& stand_ins, const Observer& observe) {
    return run(before_, trial.inputs, {std::bind_front(&StandIns::record, &stand_ins), observe});
  }

  /// In the order of the first model's outputs.
  Outcomes run_after(const Trial& trial, StandIns& stand_ins, const Observer& observe = {}) {
    Outcomes ordered(before_.graph().outputs().size());
    try {
      Outcomes outcomes = run(after_, pairing_.inputs_for(trial.inputs),
                              {std::bind_front(&StandIns::replay, &stand_ins), observe});
      for (std::size_t i = 0; i < ordered.size(); ++i)
        ordered[i] = std::move(outcomes[pairing_.output_for(i)]);
    } catch (const Error& error) {
      for (Interpreter::Outcome& outcome : ordered) outcome.failure = error.what();
    }
    return ordered;
  }

  /// Runs a trial again, and gives the node of each model at which they part on their way to these two.
  std::pair<Node, Node> parting(const Trial& trial, Node end_before, Node end_after) {
    Trace first;
    Trace second;
    const auto tracing = [](Trace& trace) {
      return [&trace](Node call, std::span<const Tensor> operands, std::span<const Tensor> results) {
        // What comes out of If and Loop is seen only where it is used.
        for (std::size_t i = 0; i < operands.size(); ++i)
          trace.add_once(call.input(i), operands.subspan(i, 1));
        trace.add_once(call, results);
      };
    };
    StandIns stand_ins = stand_ins_for(trial);
    run_before(trial, stand_ins, tracing(first));
    run_after(trial, stand_ins, tracing(second));
    // A difference in a few elements moves a sum by much less than it moves them.
    const Trace::Matching matching{tolerance() / 10, before_.format().format() != after_.format().format()};
    return {first.parting(end_before, second, matching), second.parting(end_after, first, matching)};
  }

 private:
  /// The unknown calls that nothing in `other` can stand beside. Across versions of a format an operator may
  /// say the same with other attributes, so there those prove no difference.
  static std::vector<Node> calls_alone_in(const Subject& subject, const Subject& other) {
    const bool is_same_version = subject.format().format() == other.format().format() &&
                                 subject.format().version() == other.format().version();
    std::unordered_map<std::string, std::vector<Node>> others;
    for (const Node call : other.unknown_calls()) others[operator_name(call)].push_back(call);
    std::vector<Node> alone;
    for (const Node call : subject.unknown_calls()) {
      const std::vector<Node>& alike = others[operator_name(call)];
      if (std::none_of(alike.begin(), alike.end(),
                       [&](Node one) { return is_same_version || have_same_settings(call, one); }))
        alone.push_back(call);
    }
    return alone;
  }

  Outcomes run(Subject& subject, std::span<const Tensor> inputs, Subject::Hooks hooks) {
    const ProductScope products(options_.multiply);
    ++run_count_;
    hooks.observe = [&, observe = std::move(hooks.observe), done = 0.0](
                        Node call, std::span<const Tensor> operands,
                        std::span<const Tensor> results) mutable {
      if (observe) observe(call, operands, results);
      if (options_.progress)
        options_.progress(run_count_, std::min(++done / static_cast<double>(subject.call_count()), 1.0));
    };
    return subject.attempt(inputs, hooks);
  }

  Pairing pairing_;
  Subject before_;
  Subject after_;
  const CompareOptions& options_;
  std::size_t run_count_ = 0;
};

}  // namespace graft::testing::detail
