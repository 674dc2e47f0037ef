#pragma once

#include <graft/rewrite/detail/group.hpp>
#include <graft/rewrite/detail/sweep.hpp>

namespace graft {
namespace detail::rewrites {

template <class Pass>
Report run_model_pass(Pass& pass, Model& model, const PassConfig& config) {
  constexpr PassInfo info = pass_info<Pass>;
  constexpr bool nests = requires { pass.run(model, config); };
  static_assert(
      nests || requires { pass.run(model); },
      "graft: a step of a pipeline needs a `pattern`, or a `run(Model&)`");
  Report report;
  if (!config.is_enabled(info)) return report;
  if constexpr (nests) {
    report = pass.run(model, config);
  } else {
    report.add({std::string(info.name), static_cast<std::size_t>(pass.run(model))});
  }
  if (report.changed() && config.observer() != nullptr) (*config.observer())(info);
  return report;
}

template <class Step>
Report run_step(Step& step, Model& model, const PassConfig& config) {
  if constexpr (Composite<Step>) {
    return step.run(model, config);
  } else if constexpr (Rule<Step>) {
    return sweep(step, Direction::forward, model, config);
  } else {
    return run_model_pass(step, model, config);
  }
}

template <class... Passes>
struct Inverses {
  template <class Pass>
  static constexpr bool includes_inverse_of() {
    if constexpr (requires { typename Pass::Inverse; }) {
      return (std::is_same_v<typename Pass::Inverse, Passes> || ...);
    } else {
      return false;
    }
  }

  static constexpr bool meet = (includes_inverse_of<Passes>() || ...);
};

}  // namespace detail::rewrites

/// Runs each step once, in order. A step is a rule, a MatcherPass, a GraphRewrite, a Fixpoint, another
/// Pipeline, or a whole-model pass: a struct whose `run(Model&)` returns how many changes it made. One that
/// runs passes of its own has `Report run(Model&, const PassConfig&)` instead.
template <class... Steps>
struct Pipeline : detail::rewrites::Group<Steps...> {
  using detail::rewrites::Group<Steps...>::Group;

  /// Runs the steps on the model, and reports what each pass did.
  Report run(Model& model, const PassConfig& config = {}) {
    Report report;
    this->for_each_member([&](auto& step) { report += detail::rewrites::run_step(step, model, config); });
    return report;
  }
};

/// Runs the steps round and round until none changes anything. After `max_rounds` it gives up, with the graph
/// valid, and the report names the passes still firing. A pass that undoes another says `using Inverse =
/// Other;`, and then the two cannot share a Fixpoint.
template <class... Steps>
struct Fixpoint : detail::rewrites::Group<Steps...> {
  static_assert(
      !Apply<detail::rewrites::Inverses, PassesOf<Steps...>>::meet,
      "graft: a pass and its Inverse are in the same Fixpoint, where they would undo each other for ever");

  using detail::rewrites::Group<Steps...>::Group;

  /// How often the steps may run before it gives up.
  std::size_t max_rounds = 32;

  /// Runs the rounds on the model, and reports what each pass did.
  Report run(Model& model, const PassConfig& config = {}) {
    Report total;
    Report last_rounds;
    std::size_t quiet_steps = 0;
    for (std::size_t round = 1; round <= max_rounds && quiet_steps < sizeof...(Steps) && total.converged();
         ++round) {
      this->for_each_member([&](auto& step) {
        if (quiet_steps == sizeof...(Steps)) return;
        const Report report = detail::rewrites::run_step(step, model, config);
        quiet_steps = report.changed() ? 0 : quiet_steps + 1;
        total += report;
        // Passes that undo each other may fire in alternate rounds.
        if (round + 1 >= max_rounds) last_rounds += report;
      });
    }
    for (const Report::Entry& entry : last_rounds.entries()) {
      if (quiet_steps < sizeof...(Steps) && entry.count != 0) total.add({entry.pass, 0, 0, true});
    }
    return total;
  }
};

template <class... Steps>
Pipeline(Steps...) -> Pipeline<Steps...>;
template <class... Steps>
Fixpoint(Steps...) -> Fixpoint<Steps...>;

}  // namespace graft
