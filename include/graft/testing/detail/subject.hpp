#pragma once

#include <graft/eval/interpreter.hpp>
#include <graft/ops/control.hpp>
#include <graft/testing/detail/namespace.hpp>
#include <unordered_map>
#include <unordered_set>

namespace graft::testing::detail {

/// One of two models that are compared: what can be told of it without running it, and which calls have run.
class Subject {
 public:
  /// What a run does besides evaluating.
  struct Hooks {
    /// Gives the results of a call without an evaluator.
    std::function<std::vector<Tensor>(Node call, std::span<const Tensor> operands)> stand_in;
    std::function<void(Node call, std::span<const Tensor> operands, std::span<const Tensor> results)> observe;
  };

  Subject(const Model& model, const Evaluators& evaluators)
      : model_(model),
        interpreter_(model, [&](Node call) { return watched(call, plain_kernel(call, evaluators)); }) {
    std::reverse(unknown_calls_.begin(), unknown_calls_.end());
    for_each_node(graph(), [&](Node node) {
      element_types_ |= bit_for(node.element_type());
      has_bodies_ = has_bodies_ || node.is<Body>();
    });
  }

  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  FuncGraph graph() const { return model_.graph(); }
  const Target& format() const { return model_.format(); }
  bool uses(ElementType type) const { return (element_types_ & bit_for(type)) != 0; }
  std::size_t call_count() const { return call_count_; }
  /// Those without an evaluator, in order.
  const std::vector<Node>& unknown_calls() const { return unknown_calls_; }

  /// These unknown calls get no results, and so nothing that depends on them does.
  void block(const std::vector<Node>& calls) {
    if (calls.empty()) return;
    for (const Node call : calls) blockers_[call] = call;
    for_each_node(graph(), [&](Node node) {
      const auto body = node.as<Body>();
      for (const Node operand : body ? (*body).outputs() : node.inputs()) {
        if (const Node blocker = blocker_of(operand)) blockers_.try_emplace(node, blocker);
      }
    });
  }

  /// A blocked call that the value depends on, if there is one.
  Node blocker_of(Node value) const {
    const auto found = blockers_.find(value);
    return found != blockers_.end() ? found->second : Node();
  }

  bool has_bodies() const { return has_bodies_; }
  /// A call in a body that no attempt has reached, though one might.
  Node idle_call() const { return idle_.empty() ? Node() : idle_call_in(graph()); }

  std::vector<Interpreter::Outcome> attempt(std::span<const Tensor> inputs, const Hooks& hooks) {
    // Made-up inputs may never meet a loop's condition.
    constexpr std::int64_t iteration_limit = 100'000;
    hooks_ = &hooks;
    return interpreter_.attempt(inputs, iteration_limit);
  }

 private:
  static std::uint64_t bit_for(ElementType type) {
    return std::uint64_t{1} << (static_cast<unsigned>(type) % 64);
  }

  Kernel watched(Node call, Kernel kernel) {
    ++call_count_;
    if (!kernel) unknown_calls_.push_back(call);
    if (call.graph().parent()) idle_.insert(call);
    return [this, call, kernel = std::move(kernel)](std::span<const Tensor> operands) {
      idle_.erase(call);
      if (!kernel && blocker_of(call) == call) throw missing_evaluator(call);
      std::vector<Tensor> results = kernel ? kernel(operands) : hooks_->stand_in(call, operands);
      hooks_->observe(call, operands, results);
      return results;
    };
  }

  Node idle_call_in(FuncGraph graph) const {
    for (const Node node : graph.nodes()) {
      if (idle_.contains(node)) return node;
      const auto condition = node.is<op::If>() ? known_integers(node.input(0)) : std::nullopt;
      for (const Node operand : node.inputs()) {
        if (!operand.is<Body>() || (condition && operand != node.input(condition->front() != 0 ? 1 : 2)))
          continue;
        if (const Node call = idle_call_in(*operand.as<Body>())) return call;
      }
    }
    return {};
  }

  const Model& model_;
  std::vector<Node> unknown_calls_;
  std::unordered_map<Node, Node> blockers_;
  std::unordered_set<Node> idle_;
  std::size_t call_count_ = 0;
  std::uint64_t element_types_ = 0;
  bool has_bodies_ = false;
  /// Of the attempt that is under way.
  const Hooks* hooks_ = nullptr;
  Interpreter interpreter_;
};

}  // namespace graft::testing::detail
