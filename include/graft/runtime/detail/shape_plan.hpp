#pragma once

#include <graft/runtime/detail/call_by_call.hpp>
#include <graft/runtime/detail/reshaper.hpp>
#include <graft/runtime/detail/scheduler.hpp>

namespace graft::detail::fast {

/// How a graph runs on inputs of certain sizes: a schedule, and then call by call whatever that leaves.
class ShapePlan {
 public:
  ShapePlan(FuncGraph graph, std::vector<Value> inputs, const Machine& machine) : inputs_(std::move(inputs)) {
    if (!succeeds([&] { derivation_ = Scheduler::derive(graph, inputs_, machine); }))
      derivation_.is_whole = false;
    if (!is_whole()) rest_.emplace(graph, border(), machine, Stopwatch(nullptr));
  }

  /// If it fails, the plan is of no use.
  bool reshape(std::span<const Value> inputs, const Machine& machine) {
    bool is_reshaped = false;
    inputs_.assign(inputs.begin(), inputs.end());
    return !derivation_.values.empty() &&
           succeeds([&] { is_reshaped = Reshaper::reshape(derivation_, inputs, machine); }) && is_reshaped;
  }

  bool serves(std::span<const Tensor* const> arguments) const {
    return std::equal(
        inputs_.begin(), inputs_.end(), arguments.begin(), [](const Value& value, const Tensor* x) {
          return value.type.element_type() == x->element_type() && value.extents == x->extents() &&
                 (!value.constant || value.constant.at<bool>(0) == x->at<bool>(0));
        });
  }

  bool is_whole() const { return derivation_.is_whole; }
  const Schedule& schedule() const { return derivation_.schedule; }
  /// Only if it is not whole.
  const std::optional<CallByCall>& rest() const { return rest_; }

  /// The nodes whose values are the schedule's outputs.
  std::vector<Node> border() const {
    std::vector<Node> nodes;
    nodes.reserve(derivation_.outputs.size());
    for (const ValueId id : derivation_.outputs) nodes.push_back(derivation_.values[id].node);
    return nodes;
  }

 private:
  /// Running call by call meets the same fault, and says where.
  static bool succeeds(const auto& action) {
    try {
      action();
      return true;
    } catch (const AcceleratorError&) {
      throw;
    } catch (const Error&) {
      return false;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  std::vector<Value> inputs_;
  Derivation derivation_;
  std::optional<CallByCall> rest_;
};

}  // namespace graft::detail::fast
