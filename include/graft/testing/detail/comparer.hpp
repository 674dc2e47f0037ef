#pragma once

#include <graft/testing/comparison.hpp>
#include <graft/testing/detail/sizes.hpp>
#include <graft/testing/detail/subject.hpp>
#include <graft/testing/difference.hpp>
#include <utility>

namespace graft::detail {

/// Tried in order until each output has been compared twice. The large ones are for networks that halve an
/// image several times.
inline constexpr std::array<Sizing, 8> trial_sizings{
    {{3, 2}, {2, 7}, {1, 0}, {8, 4}, {16, 16, 1}, {32, 32, 2}, {64, 32, 1}, {224, 32, 1}}};

inline bool is_all_nan(const Tensor& tensor) {
  if (!is_floating(tensor.element_type())) return false;
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (!std::isnan(tensor.at(i))) return false;
  }
  return tensor.size() > 0;
}

inline bool is_within_one_level(const Tensor& a, const Tensor& b) {
  for (std::size_t i = 0; is_integral(a.element_type()) && i < a.size(); ++i) {
    if (std::abs(a.at(i) - b.at(i)) > 1) return false;
  }
  return is_integral(a.element_type());
}

/// "1.2e-07"
inline std::string rounded_text(double value) {
  std::array<char, 32> digits{};
  return {
      digits.data(),
      std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::general, 2).ptr};
}

class Comparer {
 public:
  Comparer(const Model& before, const Model& after, const Evaluators& evaluators,
           const testing::CompareOptions& options)
      : before_(before, evaluators),
        after_(after, evaluators),
        options_(options),
        records_(before.graph().outputs().size()) {}

  testing::Comparison compare() {
    check_interfaces();
    if (mismatch_.empty()) note_blocked_outputs();
    try {
      for (const Sizing& sizing : trial_sizings) try_sizing(sizing);
      try_other_branches();
    } catch (const Error& error) {
      return {testing::Verdict::incomplete, largest_, cat("the comparison could not be run: ", error.what())};
    }
    if (!mismatch_.empty()) return {testing::Verdict::different, largest_, mismatch_};
    return summary();
  }

 private:
  struct Record {
    /// At how many sizes the output has been compared, and the last of them, counted from 1.
    std::size_t size_count = 0;
    std::size_t last_size = 0;
    bool is_blocked = false;
    /// The first reason why it could not be compared.
    std::string obstacle;
  };

  void differ(std::string message, double difference = HUGE_VAL) {
    largest_ = std::max(largest_, difference);
    if (mismatch_.empty()) mismatch_ = std::move(message);
  }

  std::string output_name(std::size_t output) const {
    const std::string& name = before_.graph().output_names()[output];
    return cat("output ", name.empty() ? cat(output) : quote(name));
  }

  void check_interfaces() {
    const std::array inputs{before_.graph().parameters().size(), after_.graph().parameters().size()};
    const std::array outputs{records_.size(), after_.graph().outputs().size()};
    if (inputs[0] != inputs[1])
      differ(cat("the number of inputs changed from ", inputs[0], " to ", inputs[1]));
    if (outputs[0] != outputs[1])
      differ(cat("the number of outputs changed from ", outputs[0], " to ", outputs[1]));
  }

  void note_blocked_outputs() {
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (const Node blocker = before_.blocker(i) ? before_.blocker(i) : after_.blocker(i))
        records_[i] = {.is_blocked = true, .obstacle = missing_evaluator(blocker).what()};
    }
  }

  /// Whether there is no use in another run at the sizes last tried, or with `at_any_size` at all.
  bool is_settled(bool at_any_size) const {
    return !mismatch_.empty() || std::all_of(records_.begin(), records_.end(), [&](const Record& record) {
      return record.is_blocked || record.size_count >= wanted_sizes_ ||
             (!at_any_size && record.last_size == tried_.size());
    });
  }

  /// Dimensions share sizes, and values are tamed, only as far as the original needs it.
  void try_sizing(Sizing sizing) {
    if (is_settled(true)) return;
    for (const Sharing sharing : {Sharing::none, Sharing::by_axis, Sharing::all}) {
      sizing.sharing = sharing;
      const InputPlan plan(before_.graph(), options_.given, sizing);
      if (std::find(tried_.begin(), tried_.end(), plan.extents()) != tried_.end() || is_excessive(plan))
        continue;
      tried_.push_back(plan.extents());
      wanted_sizes_ = plan.is_dynamic() ? 2 : 1;
      if (has_only_integers()) try_values(plan, SeededValues::wide_integers);
      if (!is_settled(false)) try_values(plan, SeededValues::usual);
      if (!is_settled(false)) try_values(plan, SeededValues::positive);
      if (is_settled(false)) return;
    }
  }

  /// The original's count too, since a branch may have lost all of its calls.
  Node idle_call() const {
    const Node call = after_.idle_call();
    return call || !after_.has_bodies() ? call : before_.idle_call();
  }

  /// More values at small sizes, while some body has not run. These runs count as no further size.
  void try_other_branches() {
    constexpr std::size_t most_rounds = 9;
    constexpr std::size_t small_sizings = 3;
    const std::vector<Record> records = records_;
    for (std::size_t round = 0; round < most_rounds && mismatch_.empty() && idle_call(); ++round) {
      const InputPlan plan(before_.graph(), options_.given, trial_sizings[round % small_sizings]);
      tried_.push_back(plan.extents());
      try_values(plan, SeededValues::switches);
    }
    records_ = records;
  }

  /// Whether the search for sizes that work has made an input far larger than it first was.
  bool is_excessive(const InputPlan& plan) const {
    constexpr std::size_t most_elements = std::size_t{1} << 22;
    for (std::size_t i = 0; !tried_.empty() && i < tried_[0].size(); ++i) {
      if (element_count(plan.extents()[i]) > std::max(most_elements, 16 * element_count(tried_[0][i])))
        return true;
    }
    return false;
  }

  bool has_only_integers() const {
    using enum ElementType;
    return !before_.uses(f32) && !before_.uses(f64) && !before_.uses(f16) && !before_.uses(bf16);
  }

  double tolerance() const {
    return options_.tolerance.value_or(before_.uses(ElementType::bf16)  ? 5e-2
                                       : before_.uses(ElementType::f16) ? 1e-2
                                                                        : 1e-4);
  }

  void try_values(const InputPlan& plan, SeededValues values) {
    std::vector<Tensor> inputs = plan.generate(options_.seed + tried_.size() - 1, values);
    const std::vector<Parameter> parameters = before_.graph().parameters();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == parameters[i].default_value()) inputs[i] = {};  // so that each model uses its own
    }
    const std::vector<Interpreter::Outcome> expected = before_.attempt(inputs);
    std::vector<Interpreter::Outcome> actual;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (!is_comparable(i, expected[i])) continue;
      if (actual.empty()) actual = attempt_after(inputs);
      compare_output(i, expected[i].tensor, actual[i]);
    }
  }

  std::vector<Interpreter::Outcome> attempt_after(std::span<const Tensor> inputs) const {
    try {
      return after_.attempt(inputs);
    } catch (const Error& error) {
      return std::vector<Interpreter::Outcome>(records_.size(), {{}, error.what()});
    }
  }

  void note_obstacle(std::size_t output, const std::string& obstacle) {
    if (records_[output].obstacle.empty()) records_[output].obstacle = obstacle;
  }

  bool is_comparable(std::size_t output, const Interpreter::Outcome& expected) {
    const bool says_nothing = !expected.tensor || is_all_nan(expected.tensor);
    if (says_nothing)
      note_obstacle(output, expected.tensor ? "the original gives only NaN"
                                            : "the original fails: " + expected.failure);
    return !says_nothing && !records_[output].is_blocked;
  }

  void compare_output(std::size_t output, const Tensor& expected, const Interpreter::Outcome& actual) {
    if (!actual.tensor)
      return differ(cat(output_name(output), " can no longer be computed: ", actual.failure));
    if (Type::of(expected) != Type::of(actual.tensor))
      return differ(
          cat(output_name(output), " changed from ", expected.describe(), " to ", actual.tensor.describe()));
    // Rounding may put a float that has barely changed on the next level.
    const bool is_quantized = before_.graph().outputs()[output].type().is_quantized();
    const double difference = is_quantized && is_within_one_level(expected, actual.tensor)
                                  ? 0
                                  : testing::relative_difference(expected, actual.tensor);
    largest_ = std::max(largest_, difference);
    if (std::isinf(difference))
      return differ(cat(output_name(output), " differs in an integer, a NaN or an infinity"));
    if (!(difference <= tolerance())) {
      return differ(cat(output_name(output), " differs by ", rounded_text(difference),
                        " of its largest value, and ", rounded_text(tolerance()), " is allowed"),
                    difference);
    }
    const bool is_always_empty = before_.graph().outputs()[output].shape().element_count().is(0);
    if (expected.size() == 0 && !is_always_empty)
      return note_obstacle(output, "the original gives no elements");
    Record& record = records_[output];
    if (std::exchange(record.last_size, tried_.size()) != tried_.size()) ++record.size_count;
  }

  testing::Comparison summary() const {
    std::vector<std::string> unchecked;
    std::string reason;
    std::size_t fewest_sizes = wanted_sizes_;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (records_[i].size_count > 0) {
        fewest_sizes = std::min(fewest_sizes, records_[i].size_count);
        continue;
      }
      const bool repeats = std::exchange(reason, records_[i].obstacle) == records_[i].obstacle;
      unchecked.push_back(repeats ? cat(output_name(i), " (likewise)")
                                  : cat(output_name(i), " (", reason, ")"));
    }
    const std::size_t count = records_.size() - unchecked.size();
    if (const Node idle = count > 0 ? idle_call() : Node())
      unchecked.push_back(cat(idle, " (no input that was tried reaches its branch or loop)"));
    const char* sizes = wanted_sizes_ == 1  ? ""
                        : fewest_sizes == 1 ? " at the only input size found to work"
                                            : " at 2 input sizes";
    const std::string agreement = cat(count, count == 1 ? " output agrees" : " outputs agree", sizes,
                                      ", with a largest difference of ", rounded_text(largest_));
    if (unchecked.empty()) return {testing::Verdict::same, largest_, agreement};
    return {testing::Verdict::incomplete, largest_,
            cat("not checked: ", join(unchecked), count > 0 ? "; " + agreement : "")};
  }

  Subject before_;
  Subject after_;
  const testing::CompareOptions& options_;
  std::vector<Record> records_;
  /// The extents of the inputs, for each size tried.
  std::vector<std::vector<Extents>> tried_;
  std::size_t wanted_sizes_ = 1;
  double largest_ = 0;
  std::string mismatch_;
};

}  // namespace graft::detail
