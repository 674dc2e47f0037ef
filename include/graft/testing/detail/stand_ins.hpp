#pragma once

// Calls that cannot be evaluated. In the first model's run each gets seeded results. In the second's, the
// same operator on the same operands gets those results again.

#include <graft/eval/evaluators.hpp>
#include <graft/ir/detail/opaque_settings.hpp>
#include <graft/testing/detail/judge.hpp>
#include <graft/testing/detail/made_up_results.hpp>
#include <list>
#include <optional>

namespace graft::testing::detail {

/// Of two calls of one operator.
inline bool have_same_settings(Node a, Node b) {
  if (a.inputs().size() != b.inputs().size() || a.attributes() != b.attributes()) return false;
  if (!a.is<op::Opaque>() || !b.is<op::Opaque>()) return true;
  const auto* first = a.user_data<OpaqueSettings>();
  const auto* second = b.user_data<OpaqueSettings>();
  return first != nullptr && second != nullptr ? first->hash == second->hash
                                               : a.as<op::Opaque>()->encoded == b.as<op::Opaque>()->encoded;
}

class StandIns {
 public:
  StandIns(ResultMaker maker, double tolerance) : maker_(std::move(maker)), tolerance_(tolerance) {}

  std::vector<Tensor> record(Node call, std::span<const Tensor> operands) {
    std::vector<Tensor> results = as_call(call, [&] { return maker_.results_of(call, operands); });
    waiting_[operator_name(call)].push_back({call, {operands.begin(), operands.end()}, results});
    return results;
  }

  /// Throws if the first model had no such call.
  std::vector<Tensor> replay(Node call, std::span<const Tensor> operands) {
    std::list<Encounter>& waiting = waiting_[operator_name(call)];
    const std::string name = name_of(call);
    const auto is_namesake = [&](const Encounter& met) { return !name.empty() && name_of(met.call) == name; };
    const auto agrees = [&](const Encounter& met) { return judged(met, call, operands).fault.empty(); };
    // Names come first, since two draws of random numbers may differ in nothing else.
    const auto namesake = std::find_if(waiting.begin(), waiting.end(), is_namesake);
    const auto found = namesake != waiting.end() && agrees(*namesake)
                           ? namesake
                           : std::find_if(waiting.begin(), waiting.end(), agrees);
    if (found == waiting.end()) {
      if (waiting.empty()) throw Error(to_string(call), "the original makes no such call");
      const Judgement judgement =
          judged(namesake != waiting.end() ? *namesake : waiting.front(), call, operands);
      if (namesake != waiting.end() && !mismatch_) mismatch_ = {namesake->call, call, judgement};
      throw Error(judgement.fault);
    }
    largest_difference_ = std::max(largest_difference_, judged(*found, call, operands).difference);
    std::vector<Tensor> results = std::move(found->results);
    waiting.erase(found);
    return results;
  }

  struct Mismatch {
    Node before;
    Node after;
    Judgement judgement;
  };

  bool is_empty() const { return waiting_.empty(); }
  /// The first call that disagreed with the one of its name.
  const std::optional<Mismatch>& mismatch() const { return mismatch_; }
  /// Among the calls that agreed.
  double largest_difference() const { return largest_difference_; }

 private:
  struct Encounter {
    Node call;
    std::vector<Tensor> operands;
    std::vector<Tensor> results;
  };

  /// A call of several results may have no name but theirs.
  static std::string name_of(Node call) {
    if (call.label().empty() && call.name().empty()) return std::string(first_result_name(call));
    return std::string(call.label().empty() ? call.name() : call.label());
  }

  Judgement judged(const Encounter& met, Node call, std::span<const Tensor> operands) const {
    if (!have_same_settings(met.call, call))
      return {HUGE_VAL, cat(call, " has other attributes or operands")};
    Judgement worst;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!met.operands[i] && !operands[i]) continue;
      const Judgement next =
          judge(met.operands[i], operands[i], met.call.input(i), call.input(i), tolerance_);
      if (!next.fault.empty()) return {next.difference, cat("operand ", i, " of ", call, " ", next.fault)};
      worst.difference = std::max(worst.difference, next.difference);
    }
    return worst;
  }

  ResultMaker maker_;
  double tolerance_;
  /// By operator, in the order of the first run.
  std::map<std::string, std::list<Encounter>> waiting_;
  std::optional<Mismatch> mismatch_;
  double largest_difference_ = 0;
};

}  // namespace graft::testing::detail
