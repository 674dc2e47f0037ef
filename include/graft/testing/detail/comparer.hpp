#pragma once

// The search for inputs on which two models can be compared, and the account of what was.

#include <graft/testing/detail/emptiness.hpp>
#include <graft/testing/detail/model_pair.hpp>
#include <graft/testing/detail/sizes.hpp>
#include <set>
#include <utility>

namespace graft::testing::detail {

/// Tried in order until each output has been compared twice.
inline constexpr std::array<Sizing, 8> trial_sizings{
    {{3, 2}, {2, 7}, {1, 0}, {8, 4}, {16, 16, 1}, {32, 32, 2}, {64, 32, 1}, {224, 32, 1}}};
/// Then these, for images and sound that a network halves many times. Tokens would cost too much attention.
inline constexpr std::array<Sizing, 3> signal_sizings{{{512, 64, 1}, {2048, 256, 1}, {16000, 400, 1}}};

inline bool is_all_nan(const Tensor& tensor) {
  if (!is_floating(tensor.element_type())) return false;
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (!std::isnan(tensor.at(i))) return false;
  }
  return tensor.size() > 0;
}

class Comparer {
 public:
  Comparer(ModelPair& pair, const CompareOptions& options)
      : pair_(pair),
        graph_(pair.before().graph()),
        options_(options),
        shapes_(pair.input_shapes()),
        records_(graph_.outputs().size()) {
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (const Node blocker = pair.blocker(i))
        records_[i] = {.is_blocked = true,
                       .obstacle = cat(missing_evaluator(blocker).what(), ", and the other model lacks it")};
    }
  }

  Comparison compare() {
    if (records_.empty()) return {Verdict::same, 0, "the model has no outputs"};
    try {
      search();
      try_other_branches();
    } catch (const Error& error) {
      result_.message = cat("the comparison could not be run: ", error.what());
      return result_;
    }
    if (!is_different()) summarize();
    return result_;
  }

 private:
  struct Record {
    /// The sizes at which the output has been compared, and which try the last was, counted from 1.
    std::vector<std::vector<Extents>> sizes = {};
    std::size_t last_size = 0;
    bool is_blocked = false;
    /// The first reason why it could not be compared.
    std::string obstacle;
  };

  bool is_different() const { return result_.verdict == Verdict::different; }

  std::string output_name(std::size_t output) const {
    const std::string& name = graph_.output_names()[output];
    return cat("output ", name.empty() ? cat(output) : quote(name));
  }

  InputPlan plan_for(const Sizing& sizing) const { return {graph_, options_.given, shapes_, sizing}; }

  /// Whether there is no use in another run at the sizes last tried, or with `at_any_size` at all.
  bool is_settled(bool at_any_size) const {
    const auto is_done = [&](const Record& record) {
      return record.is_blocked || record.sizes.size() >= wanted_sizes_ ||
             (!at_any_size && record.last_size == tried_.size());
    };
    return is_different() || (!tried_.empty() && std::all_of(records_.begin(), records_.end(), is_done));
  }

  void search() {
    // Where a batch of 3 is much work, 2 and 1 tell as much.
    constexpr std::size_t many_elements = std::size_t{1} << 16;
    const bool is_large = element_total(plan_for({}).extents()) >= many_elements;
    for (const Sizing& sizing : std::span(trial_sizings).subspan(is_large ? 1 : 0)) try_sizing(sizing);
    // Some decoders take only one token at a time once they have a past.
    for (const Sizing& sizing : trial_sizings) {
      Sizing step = sizing;
      step.is_one_step = true;
      if (!is_settled(true) && plan_for(step).extents() != plan_for(sizing).extents()) try_sizing(step);
    }
    const std::vector<Parameter> inputs = graph_.parameters();
    if (std::all_of(inputs.begin(), inputs.end(), [](Node input) {
          return is_floating(input.element_type()) || input.shape().is_static();
        })) {
      for (const Sizing& sizing : signal_sizings) try_sizing(sizing);
    }
    const auto is_unchecked = [](const Record& record) { return !record.is_blocked && record.sizes.empty(); };
    if (is_different() || !hollow_plan_ || std::none_of(records_.begin(), records_.end(), is_unchecked))
      return;
    // No size avoids an empty value, so what does not depend on it is all that can be compared.
    accepts_empty_values_ = true;
    for (Record& record : records_) {
      if (!record.is_blocked) record.obstacle.clear();
    }
    try_plan(*hollow_plan_);
  }

  /// Dimensions share sizes only as far as the original needs it.
  void try_sizing(Sizing sizing) {
    if (is_settled(true)) return;
    for (const Sharing sharing : {Sharing::none, Sharing::by_axis, Sharing::all}) {
      if (has_searched_enough()) return;
      sizing.sharing = sharing;
      const InputPlan plan = plan_for(sizing);
      if (std::find(tried_.begin(), tried_.end(), plan.extents()) != tried_.end() || is_excessive(plan))
        continue;
      try_plan(plan);
      if (is_settled(false)) return;
    }
  }

  bool is_given(std::size_t input) const { return input < options_.given.size() && options_.given[input]; }

  /// Among those that are made up.
  bool has_input(const auto& is_wanted) const {
    const std::vector<Parameter> inputs = graph_.parameters();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!is_given(i) && !inputs[i].default_value() && is_wanted(inputs[i])) return true;
    }
    return false;
  }

  /// A guess at what an unknown operator gives is seldom put right by other inputs, so that search ends
  /// sooner.
  bool has_searched_enough() const {
    return wasted_elements_ > std::size_t{1} << (pair_.before().unknown_calls().empty() ? 29 : 26);
  }

  /// Likewise, values are tamed.
  void try_plan(const InputPlan& plan) {
    tried_.push_back(plan.extents());
    wanted_sizes_ = plan.is_dynamic() ? 2 : 1;
    if (has_input(is_seeded_by_use) && !try_values(plan, SeededValues::by_use)) return;
    if (has_only_integers() && !is_different() && !try_values(plan, SeededValues::wide_integers)) return;
    if (!is_settled(false) && !try_values(plan, SeededValues::usual)) return;
    if (!is_settled(false) || (!is_different() && emptiness_.always_empty()))
      try_values(plan, SeededValues::positive);
  }

  /// The original's count too, since a branch may have lost all of its calls.
  Node idle_call() const {
    const Node call = pair_.after().idle_call();
    return call || !pair_.after().has_bodies() ? call : pair_.before().idle_call();
  }

  /// More values at small sizes, while some body has not run, or if a small model has flags. These runs count
  /// as no further size.
  void try_other_branches() {
    constexpr std::size_t most_rounds = 9;
    constexpr std::size_t small_sizings = 3;
    const std::vector<Record> records = records_;
    const std::vector<std::vector<Extents>> sizes = result_.sizes;
    const bool tries_flags =
        computed_elements_ < std::size_t{1} << 20 && has_input([](Node input) {
          return input.element_type() == ElementType::boolean && input.shape().element_count().is(1);
        });
    for (std::size_t round = 0;
         round < most_rounds && !is_different() && !has_searched_enough() && (tries_flags || idle_call());
         ++round) {
      // A model that needs large inputs gets those that worked.
      const bool needs_large = hollow_plan_ && working_plan_;
      const InputPlan plan = needs_large ? *working_plan_ : plan_for(trial_sizings[round % small_sizings]);
      tried_.push_back(plan.extents());
      try_values(plan, SeededValues::switches);
    }
    records_ = records;
    if (!is_different() && !sizes.empty()) result_.sizes = sizes;
  }

  static std::size_t element_total(const std::vector<Extents>& inputs) {
    std::size_t total = 0;
    for (const Extents& extents : inputs) total += element_count(extents);
    return total;
  }

  /// Whether the search for sizes that work has made an input far larger than it first was.
  bool is_excessive(const InputPlan& plan) const {
    constexpr std::size_t most_elements = std::size_t{1} << 22;
    for (std::size_t i = 0; !tried_.empty() && i < tried_[0].size(); ++i) {
      double count = 1;
      for (const std::int64_t extent : plan.extents()[i]) count *= static_cast<double>(extent);
      if (count > static_cast<double>(std::max(most_elements, 16 * element_count(tried_[0][i])))) return true;
    }
    return false;
  }

  bool has_only_integers() const {
    using enum ElementType;
    const Subject& before = pair_.before();
    return !before.uses(f32) && !before.uses(f64) && !before.uses(f16) && !before.uses(bf16);
  }

  Trial trial_for(const InputPlan& plan, SeededValues values) const {
    const std::uint64_t seed = options_.seed + tried_.size() - 1;
    Trial trial{plan.generate(seed, values), seed, values};
    const std::vector<Parameter> parameters = graph_.parameters();
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (!is_given(i) && parameters[i].default_value())
        trial.inputs[i] = {};  // so that each model uses its own
    }
    return trial;
  }

  /// False if these sizes leave a value empty.
  bool try_values(const InputPlan& plan, SeededValues values) {
    struct Hollow {};
    const Trial trial = trial_for(plan, values);
    StandIns stand_ins = pair_.stand_ins_for(trial);
    ModelPair::Outcomes expected;
    const std::size_t computed_before = computed_elements_;
    try {
      expected = pair_.run_before(trial, stand_ins, [&](Node call, auto operands, auto results) {
        for (const Tensor& result : results) computed_elements_ += result ? result.size() : 0;
        if (emptiness_.vanishes_by_size(call, operands, results) && plan.is_dynamic() &&
            !accepts_empty_values_)
          throw Hollow();
      });
    } catch (const Hollow&) {
      if (!hollow_plan_) hollow_plan_ = plan;
      return false;
    }
    std::vector<std::size_t> comparable;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (is_comparable(i, expected[i], !stand_ins.is_empty())) comparable.push_back(i);
    }
    if (comparable.empty()) wasted_elements_ += computed_elements_ - computed_before;
    if (comparable.empty() && stand_ins.is_empty()) return true;
    const ModelPair::Outcomes actual = pair_.run_after(trial, stand_ins);
    bool compared = false;
    result_.largest_difference = std::max(result_.largest_difference, stand_ins.largest_difference());
    if (const auto& mismatch = stand_ins.mismatch())
      differ(trial, mismatch->judgement, mismatch->before, mismatch->after);
    const std::string* failure = failure_among(expected);
    for (const std::size_t output : comparable) {
      // A runtime gives no output for such inputs, so it is no fault that a fused call gives fewer.
      if (failure != nullptr && !actual[output].tensor) {
        note_obstacle(output, "the original fails: " + *failure);
      } else {
        compared = compare_output(trial, output, expected[output].tensor, actual[output]) || compared;
      }
    }
    if (compared || is_different()) note_compared(plan);
    return true;
  }

  /// Why the original does not run to its end, or null. A missing evaluator says nothing of the inputs.
  const std::string* failure_among(const ModelPair::Outcomes& expected) const {
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (!expected[i].tensor && !records_[i].is_blocked) return &expected[i].failure;
    }
    return nullptr;
  }

  void note_compared(const InputPlan& plan) {
    result_.compared_any = true;
    if (!working_plan_) working_plan_ = plan;
    if (result_.sizes.empty() || result_.sizes.back() != plan.extents())
      result_.sizes.push_back(plan.extents());
  }

  void note_obstacle(std::size_t output, const std::string& obstacle) {
    if (records_[output].obstacle.empty()) records_[output].obstacle = obstacle;
  }

  bool is_comparable(std::size_t output, const Interpreter::Outcome& expected, bool has_guesses) {
    const bool says_nothing = !expected.tensor || is_all_nan(expected.tensor);
    const char* fails = has_guesses ? "with guessed results for unknown operators, the original fails: "
                                    : "the original fails: ";
    if (says_nothing)
      note_obstacle(output, expected.tensor ? "the original gives only NaN" : fails + expected.failure);
    return !says_nothing && !records_[output].is_blocked;
  }

  /// False if the output told nothing.
  bool compare_output(const Trial& trial, std::size_t output, const Tensor& expected,
                      const Interpreter::Outcome& actual) {
    const Node value = graph_.outputs()[output];
    Judgement judgement =
        actual.tensor ? judge(expected, actual.tensor, value, pair_.output_after(output), pair_.tolerance())
                      : Judgement{HUGE_VAL, "can no longer be computed: " + actual.failure};
    result_.largest_difference = std::max(result_.largest_difference, judgement.difference);
    if (!judgement.fault.empty()) {
      judgement.fault = cat(output_name(output), " ", judgement.fault);
      differ(trial, judgement, value, pair_.output_after(output));
      return true;
    }
    if (expected.size() == 0 && !value.shape().element_count().is(0)) {
      note_obstacle(output, "the original gives no elements");
      return false;
    }
    Record& record = records_[output];
    if (std::exchange(record.last_size, tried_.size()) != tried_.size())
      record.sizes.push_back(tried_.back());
    return true;
  }

  void differ(const Trial& trial, const Judgement& judgement, Node before, Node after) {
    result_.largest_difference = std::max(result_.largest_difference, judgement.difference);
    if (is_different()) return;
    result_.verdict = Verdict::different;
    result_.message = judgement.fault;
    if (!options_.finds_parting) return;
    const auto [first, second] = pair_.parting(trial, before, after);
    result_.parting_before = to_string(first);
    result_.parting_after = to_string(second);
  }

  /// What went unchecked although the outputs after it were compared.
  std::vector<std::string> gaps() const {
    std::vector<std::string> gaps;
    if (const Node idle = idle_call())
      gaps.push_back(cat(idle, " (no input that was tried reaches its branch or loop)"));
    if (const Node empty = emptiness_.always_empty())
      gaps.push_back(cat("what leads to ", empty, " (it is empty for each input that was tried)"));
    for (const Node call : pair_.after().unknown_calls()) {
      const Operands operands = call.inputs();
      if (std::none_of(operands.begin(), operands.end(), [](Node operand) { return operand.is<Body>(); }))
        continue;
      gaps.push_back(cat("the body of ", call, " (there is no evaluator to run it)"));
      break;
    }
    return gaps;
  }

  std::string seeded_operators() const {
    std::set<std::string> names;
    for (const Node call : pair_.before().unknown_calls()) {
      if (!pair_.before().blocker_of(call)) names.insert(quote(name_in_file(call)));
    }
    return names.empty()
               ? ""
               : cat("; the results of ", join(std::vector(names.begin(), names.end())), " were seeded");
  }

  void summarize() {
    std::vector<std::string> unchecked;
    std::string reason;
    std::size_t fewest_sizes = wanted_sizes_;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (const auto& own = records_[i].sizes; !own.empty()) {
        fewest_sizes = std::min(fewest_sizes, own.size());
        if (own.size() < result_.sizes.size()) result_.sizes = own;
        continue;
      }
      const bool repeats = std::exchange(reason, records_[i].obstacle) == records_[i].obstacle;
      unchecked.push_back(cat(output_name(i), " (", repeats ? "likewise" : reason, ")"));
    }
    const std::size_t count = records_.size() - unchecked.size();
    if (count > 0) {
      for (std::string& gap : gaps()) unchecked.push_back(std::move(gap));
    }
    const char* sizes = wanted_sizes_ == 1  ? ""
                        : fewest_sizes == 1 ? " at the only input size found to work"
                                            : " at 2 input sizes";
    const std::string agreement =
        cat(count, count == 1 ? " output agrees" : " outputs agree", sizes, ", with a largest difference of ",
            rounded_text(result_.largest_difference), seeded_operators());
    result_.verdict = unchecked.empty() ? Verdict::same : Verdict::incomplete;
    result_.message = unchecked.empty()
                          ? agreement
                          : cat("not checked: ", join(unchecked), count > 0 ? "; " + agreement : "");
  }

  ModelPair& pair_;
  FuncGraph graph_;
  const CompareOptions& options_;
  std::vector<Shape> shapes_;
  std::vector<Record> records_;
  /// The extents of the inputs, for each size tried.
  std::vector<std::vector<Extents>> tried_;
  std::size_t wanted_sizes_ = 1;
  /// What the first model's calls have given in all runs, and in those that gave nothing to compare.
  std::size_t computed_elements_ = 0;
  std::size_t wasted_elements_ = 0;
  EmptinessWatch emptiness_;
  /// The first sizes that left a value empty, and the first at which something was compared.
  std::optional<InputPlan> hollow_plan_;
  std::optional<InputPlan> working_plan_;
  bool accepts_empty_values_ = false;
  Comparison result_;
};

}  // namespace graft::testing::detail
