#pragma once

#include <graft/ir/clone.hpp>
#include <graft/ir/print.hpp>
#include <graft/ir/verify.hpp>
#include <graft/rewrite/matcher_pass.hpp>
#include <graft/testing/detail/sampler.hpp>
#include <graft/testing/equivalence.hpp>

namespace graft {
namespace testing {

/// Which graphs `self_check` builds. If a check is incomplete, give it the inputs that the rule needs:
///
///     self_check<MyRule>(standard_evaluators(), {.shapes = {{1, 8, 16, 16}}});
struct SelfCheckOptions {
  /// How many graphs the rule should rewrite. Up to twenty times as many are built to find them.
  std::size_t samples = 400;
  /// The shapes of the pattern's first input. Its other operands get shapes that suit it.
  std::vector<Shape> shapes = {{},
                               {64},
                               {8, 8},
                               {4, 6},
                               {2, 4, 6},
                               {2, 1, 8},
                               {2, 4, 5, 6},
                               {4, 4, 4, 4},
                               {1, 2, 7, 8},
                               {Dim::symbol("n"), 32},
                               {Dim::symbol("n"), 4, 6, Dim::symbol("w")}};
  /// The element types to choose from; one that is listed twice is chosen twice as often. The integer type
  /// catches a rule that holds only for real numbers but does not ask for `is_float`.
  std::vector<ElementType> element_types = {ElementType::f32, ElementType::f32, ElementType::i32};
  /// How results are compared, such as the `tolerance`. Its `seed` also chooses the graphs.
  CompareOptions compare = {};
  /// The check is incomplete if fewer graphs than this were rewritten and compared. If `samples` is smaller,
  /// that is the limit.
  std::size_t min_samples = 25;
};

/// What `self_check` found. It converts to true if the rule passed.
struct SelfCheck {
  /// `different` also if the rule throws, or its replacement has another type or shape or cannot be built.
  /// `incomplete` if it fired on too few graphs that could be compared.
  Verdict verdict = Verdict::incomplete;
  /// How many graphs the rule rewrote with the same results.
  std::size_t passed = 0;
  /// What was found. For `different`, it shows the graph before and after.
  std::string message;

  explicit operator bool() const { return verdict == Verdict::same; }
};

namespace detail {

/// A graph that a pattern describes, in a model that holds nothing else.
struct Sample {
  Model model;
  /// Empty if no operands were found to fit.
  Node root;
};

/// A few numbers, such as a Resize's sizes, can ask for far more elements than the inputs have.
inline bool is_too_large(std::span<const Node> nodes) {
  double inputs = 0, largest = 0;
  for (const Node node : nodes) {
    const Operands x = node.inputs();
    const bool has_random_sizes =
        x.size() > 1 && std::any_of(std::next(x.begin()), x.end(), [](Node operand) {
          return operand.is<Parameter>() && !is_floating(operand.element_type());
        });
    double size = 1;
    for (const Dim& dim : node.shape().has_rank() ? node.shape().dims() : std::vector<Dim>())
      size *= static_cast<double>(dim.constant().value_or(has_random_sizes ? 32 : 4));
    inputs += node.is<Parameter>() ? size : 0;
    largest = std::max(largest, size);
  }
  return largest > 0x1p14 + 32 * inputs;
}

inline Sample build_sample(const Outline& outline, Choices& choices, const SelfCheckOptions& options) try {
  const Model scratch;
  const std::vector<Node> values =
      Sampler(scratch.graph(), choices, options.shapes, options.element_types).outputs_for(outline);
  Sample sample;
  Builder builder(sample.model.graph());
  std::vector<Node> nodes = new_nodes_under(values, 0);
  if (is_too_large(nodes)) return {};
  std::vector<std::pair<Node, Node>> inputs;
  for (const Node node : nodes) {
    if (!node.is<Parameter>()) continue;
    if (node.name().empty()) node.set_name(cat("input", inputs.size()));
    inputs.emplace_back(node, builder.parameter("", node.type()));
  }
  std::erase_if(nodes, [](Node node) { return node.is<Parameter>(); });
  Cloner cloner;
  cloner.copy_part(scratch.graph(), inputs, nodes, builder);
  std::vector<Output> outputs;
  for (const Node value : values) {
    const Node copy = cloner.copy_of(value);
    if (!sample.root) sample.root = copy;
    if (!copy.type().is_tuple()) outputs.emplace_back(copy);
    // Some rules want the further results unused.
    const std::size_t count = std::min(copy.type().members().size(), choices.one_in(2) ? 1 : SIZE_MAX);
    for (std::size_t i = 0; i < count; ++i) outputs.emplace_back(builder.element(copy, i));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].name = cat("output", i);
  builder.outputs(outputs);
  return sample;
} catch (const Error&) {
  return {};
}

/// Whether it fired at the root. `fault` is why a replacement was refused for its type, or what the rule
/// threw.
using Application = std::function<bool(Node root, std::string& fault)>;

inline Application application_of(ActiveRule rule) {
  return [rule](Node root, std::string& fault) mutable {
    Attempt attempt;
    attempt.watch(fault);
    try {
      return is_in_use(Access::live(root)) && attempt.run(rule, Access::live(root));
    } catch (const Error& error) {
      fault = error.cause();
      return false;
    }
  };
}

inline SelfCheck check_samples(const std::string& name, const Outline& outline, const Application& apply,
                               const Evaluators& evaluators, const SelfCheckOptions& options) {
  if (options.shapes.empty() || options.element_types.empty())
    fail("a self-check needs shapes and element types");
  std::size_t passed = 0;
  std::string unchecked = "it fired on none of the graphs built from its pattern";
  // Where the rule seldom fires, the graphs on which it did show the way to more.
  std::vector<std::vector<std::uint32_t>> fruitful;
  for (std::size_t number = 0; number < 20 * options.samples && passed < options.samples; ++number) {
    const bool imitates = !fruitful.empty() && number % 2 == 0 && 4 * passed < number;
    Choices choices(mix(options.compare.seed, number),
                    imitates ? fruitful[number / 2 % fruitful.size()] : std::vector<std::uint32_t>());
    const auto [after, root] = build_sample(outline, choices, options);
    if (!root) continue;
    const Model before = clone(after);
    std::string fault;
    if (!apply(root, fault) && fault.empty()) continue;
    verify(after);
    CompareOptions seeded = options.compare;
    seeded.seed += number;
    const Comparison comparison = compare(before, after, evaluators, seeded);
    if (comparison.verdict == Verdict::different)
      return {Verdict::different, passed,
              cat(name, " changes a result: ", comparison.message, "\nbefore: ", before, "after: ", after)};
    if (comparison.verdict == Verdict::incomplete) {
      unchecked = comparison.message;
      continue;
    }
    if (!fault.empty())
      return {Verdict::different, passed, cat(name, " fails: ", fault, "\nbefore: ", before)};
    ++passed;
    fruitful.push_back(choices.made());
  }
  if (passed == 0) return {Verdict::incomplete, 0, cat(name, " was not checked: ", unchecked)};
  if (passed < std::min(options.min_samples, options.samples))
    return {Verdict::incomplete, passed,
            cat(name, " was not checked enough: it rewrote only ", passed, " graphs that could be compared")};
  return {Verdict::same, passed, cat(name, " kept the results of ", passed, " graphs")};
}

}  // namespace detail

/// Tests a rule's maths. It builds random graphs that fit the rule's pattern and predicates, applies the
/// rule, and compares the results before and after. The graphs vary in shapes, dynamic sizes, element types,
/// alternatives, operand orders, and attributes such as strides, pads and scales. A pattern ignores
/// attributes and a replacement has the defaults, so a forgotten attribute shows.
///
/// `evaluators` is `standard_evaluators()` from `<graft/eval.hpp>`, or `Evaluators::of<Ops>()` if you have
/// node types of your own. The check knows only the pattern. If the callback walks the graph itself, or the
/// pattern has a body, it seldom finds a graph to fire on: use `run_checked` on a real model then.
template <Rule R>
[[nodiscard]] SelfCheck self_check(MatcherPass<R> pass, const Evaluators& evaluators,
                                   const SelfCheckOptions& options = {}) {
  return detail::check_samples(
      pass.name(), detail::Outliner<std::remove_cvref_t<decltype(pass.matcher())>>::of(pass.matcher()),
      detail::application_of(detail::activate(pass.rule(), pass.info())), evaluators, options);
}

/// Tests a rule that is given as a type: `self_check<MyRule>(standard_evaluators())`.
template <Rule R>
[[nodiscard]] SelfCheck self_check(const Evaluators& evaluators, const SelfCheckOptions& options = {}) {
  return self_check(MatcherPass<R>(), evaluators, options);
}

}  // namespace testing
}  // namespace graft
