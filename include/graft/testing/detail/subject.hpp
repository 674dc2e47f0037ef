#pragma once

#include <graft/eval/interpreter.hpp>
#include <graft/ops/control.hpp>
#include <unordered_map>
#include <unordered_set>

namespace graft::detail {

/// One of two models that are compared, and what can be told of it without running it.
class Subject {
 public:
  Subject(const Model& model, const Evaluators& evaluators)
      : graph_(model.graph()), interpreter_(model, [&](Node call) {
          if (!evaluators.has(call)) blockers_[call] = call;
          return watched(call, plain_kernel(call, evaluators));
        }) {
    for_each_node(graph_, [&](Node node) { survey(node); });
  }

  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  FuncGraph graph() const { return graph_; }
  bool uses(ElementType type) const { return (element_types_ & bit_for(type)) != 0; }

  /// A call without an evaluator that the output depends on, if there is one.
  Node blocker(std::size_t output) const { return blocker_of(graph_.outputs()[output]); }

  bool has_bodies() const { return has_bodies_; }
  /// A call in a body that no attempt has reached, though one might.
  Node idle_call() const { return idle_.empty() ? Node() : idle_call_in(graph_); }

  std::vector<Interpreter::Outcome> attempt(std::span<const Tensor> inputs) const {
    // Made-up inputs may never meet a loop's condition.
    constexpr std::int64_t iteration_limit = 100'000;
    return interpreter_.attempt(inputs, iteration_limit);
  }

 private:
  static std::uint64_t bit_for(ElementType type) {
    return std::uint64_t{1} << (static_cast<unsigned>(type) % 64);
  }

  Kernel watched(Node call, Kernel kernel) {
    if (!kernel || !call.graph().parent()) return kernel;
    idle_.insert(call);
    return [this, call, kernel = std::move(kernel)](std::span<const Tensor> operands) {
      idle_.erase(call);
      return kernel(operands);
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

  Node blocker_of(Node node) const {
    const auto found = blockers_.find(node);
    return found != blockers_.end() ? found->second : Node();
  }

  void survey(Node node) {
    element_types_ |= bit_for(node.element_type());
    const auto body = node.as<Body>();
    has_bodies_ = has_bodies_ || body;
    for (const Node operand : body ? (*body).outputs() : node.inputs()) {
      if (const Node blocker = blocker_of(operand)) blockers_.try_emplace(node, blocker);
    }
  }

  FuncGraph graph_;
  std::unordered_map<Node, Node> blockers_;
  std::unordered_set<Node> idle_;
  std::uint64_t element_types_ = 0;
  bool has_bodies_ = false;
  Interpreter interpreter_;
};

}  // namespace graft::detail
