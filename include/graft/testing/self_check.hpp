#pragma once

#include <graft/ir/clone.hpp>
#include <graft/ir/print.hpp>
#include <graft/ir/verify.hpp>
#include <graft/rewrite/matcher_pass.hpp>
#include <graft/testing/detail/sampler.hpp>
#include <graft/testing/equivalence.hpp>

namespace graft {
namespace testing {

/// Which graphs `self_check` builds.
struct SelfCheckOptions {
  /// How many graphs to build.
  std::size_t samples = 400;
  /// The shapes of the pattern's inputs, which also get shapes that broadcast against these. The cubes suit
  /// matrix products and convolutions.
  std::vector<Shape> shapes = {{}, {64}, {8, 8}, {2, 3, 16}, {3, 3, 3, 3}, {Dim::symbol("n"), 32}};
  /// Integers catch a rule that holds only for real numbers and does not ask for `is_float`.
  std::vector<ElementType> element_types = {ElementType::f32, ElementType::f32, ElementType::i32};
  /// Its seed also chooses the graphs.
  CompareOptions compare = {};
};

/// What `self_check` found. It converts to true if the rule passed.
struct SelfCheck {
  /// `incomplete` if the rule fired on no graph that could be compared.
  Verdict verdict = Verdict::incomplete;
  /// How many graphs the rule rewrote with the same results.
  std::size_t passed = 0;
  /// For `different`, it shows the graph before and after.
  std::string message;

  explicit operator bool() const { return verdict == Verdict::same; }
};

}  // namespace testing

namespace detail {

using SampleMaker = std::function<Node(Sampler&)>;

/// Builds a sample in `model` and gives its root, or no node if its operands do not fit.
inline Node build_sample(Model& model, const SampleMaker& make, const testing::SelfCheckOptions& options,
                         std::size_t number) {
  Builder builder(model.graph());
  const std::size_t shapes = options.shapes.size();
  Sampler sampler(builder, options.element_types[number / shapes % options.element_types.size()],
                  options.shapes[number % shapes], mix(options.compare.seed, number));
  try {
    const Node root = make(sampler);
    std::vector<Output> outputs;
    if (!root.type().is_tuple()) outputs.emplace_back(root);
    for (std::size_t i = 0; i < root.type().members().size(); ++i)
      outputs.emplace_back(builder.element(root, i));
    builder.outputs(outputs);
    return root;
  } catch (const Error&) {
    return {};
  }
}

inline testing::SelfCheck check_samples(const std::string& name, const SampleMaker& make,
                                        const std::function<bool(Node)>& apply, const Evaluators& evaluators,
                                        const testing::SelfCheckOptions& options) {
  using testing::Verdict;
  if (options.shapes.empty() || options.element_types.empty())
    fail("a self-check needs shapes and element types");
  std::size_t passed = 0;
  std::string unchecked = "it fired on none of the graphs built from its pattern";
  for (std::size_t number = 0; number < options.samples; ++number) {
    Model after;
    const Node root = build_sample(after, make, options, number);
    if (!root) continue;
    const Model before = clone(after);
    if (!apply(root)) continue;
    verify(after);
    testing::CompareOptions seeded = options.compare;
    seeded.seed += number;
    const testing::Comparison comparison = testing::compare(before, after, evaluators, seeded);
    if (comparison.verdict == Verdict::different) {
      return {Verdict::different, passed,
              cat(name, " changes a result: ", comparison.message, "\nbefore: ", before, "after: ", after)};
    }
    if (comparison.verdict == Verdict::same) ++passed;
    if (comparison.verdict == Verdict::incomplete) unchecked = comparison.message;
  }
  if (passed == 0) return {Verdict::incomplete, 0, cat(name, " was not checked: ", unchecked)};
  return {Verdict::same, passed, cat(name, " kept the results of ", passed, " graphs")};
}

}  // namespace detail

namespace testing {

/// Builds graphs from a rule's own pattern, over shapes, element types, attributes, alternatives and operand
/// orders, applies the rule, and compares results before and after.
template <Rule R>
[[nodiscard]] SelfCheck self_check(MatcherPass<R> pass, const Evaluators& evaluators,
                                   const SelfCheckOptions& options = {}) {
  return detail::check_samples(
      pass.name(), [&](detail::Sampler& sampler) { return sampler.make(pass.matcher()); },
      [&](Node root) { return pass.apply(root); }, evaluators, options);
}

/// The same for a rule type: `self_check<MyRule>(standard_evaluators())`.
template <Rule R>
[[nodiscard]] SelfCheck self_check(const Evaluators& evaluators, const SelfCheckOptions& options = {}) {
  return self_check(MatcherPass<R>(), evaluators, options);
}

}  // namespace testing
}  // namespace graft
