#pragma once

// A value without elements hides every mistake that was made on the way to it.

#include <graft/ops/movement.hpp>
#include <graft/testing/detail/made_up_results.hpp>
#include <map>

namespace graft::testing::detail {

/// Follows the calls that turn something into nothing, over all runs of one model.
class EmptinessWatch {
 public:
  /// Gives whether the call did that because of its operands' sizes, so that larger inputs may help.
  bool vanishes_by_size(Node call, std::span<const Tensor> operands, std::span<const Tensor> results) {
    if (operands.empty() || operands[0].size() == 0 || results.empty() || !results[0]) return false;
    if (std::any_of(results.begin(), results.end(), [](const Tensor& one) { return one.size() != 0; })) {
      filled_.resize(std::max<std::size_t>(filled_.size(), call.id() + std::size_t{1}));
      filled_[call.id()] = true;
      return false;
    }
    if (hides_nothing(call, operands[0], results[0])) return false;
    emptied_.emplace(call.id(), call);
    // A loop's slice may well start out empty, and NonZero's size depends on values.
    return !call.graph().parent() && type_on(call, operands).shape().is_static();
  }

  /// The first such call that never gave an element.
  Node always_empty() const {
    for (const auto& [id, call] : emptied_) {
      if (id >= filled_.size() || !filled_[id]) return call;
    }
    return {};
  }

 private:
  static bool hides_nothing(Node call, const Tensor& operand, const Tensor& result) {
    const bool is_list_of_sizes =
        operand.rank() <= 1 && result.rank() == 1 && is_integral(result.element_type());
    const std::vector<Use> uses = call.users();
    return is_list_of_sizes || call.shape().element_count().is(0) ||
           std::all_of(uses.begin(), uses.end(), [](const Use& use) { return use.user.is<op::Concat>(); });
  }

  /// Both by node id.
  std::map<std::uint32_t, Node> emptied_;
  std::vector<bool> filled_;
};

}  // namespace graft::testing::detail
