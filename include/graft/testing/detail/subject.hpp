#pragma once

#include <graft/eval/interpreter.hpp>
#include <unordered_map>

namespace graft::detail {

/// One of two models that are compared, and what can be told of it without running it.
class Subject {
 public:
  Subject(const Model& model, const Evaluators& evaluators)
      : graph_(model.graph()), interpreter_(model, [&](Node call) {
          if (!evaluators.has(call)) blockers_[call] = call;
          return plain_kernel(call, evaluators);
        }) {
    for_each_node(graph_, [&](Node node) { survey(node); });
  }

  FuncGraph graph() const { return graph_; }
  bool uses(ElementType type) const { return (element_types_ & bit_for(type)) != 0; }

  /// A call without an evaluator that the output depends on, if there is one.
  Node blocker(std::size_t output) const { return blocker_of(graph_.outputs()[output]); }

  std::vector<Interpreter::Outcome> attempt(std::span<const Tensor> inputs) const {
    // Made-up inputs may never meet a loop's condition.
    constexpr std::int64_t iteration_limit = 100'000;
    return interpreter_.attempt(inputs, iteration_limit);
  }

 private:
  static std::uint64_t bit_for(ElementType type) {
    return std::uint64_t{1} << (static_cast<unsigned>(type) % 64);
  }

  Node blocker_of(Node node) const {
    const auto found = blockers_.find(node);
    return found != blockers_.end() ? found->second : Node();
  }

  void survey(Node node) {
    element_types_ |= bit_for(node.element_type());
    const auto body = node.as<Body>();
    for (const Node operand : body ? (*body).outputs() : node.inputs()) {
      if (const Node blocker = blocker_of(operand)) blockers_.try_emplace(node, blocker);
    }
  }

  FuncGraph graph_;
  std::unordered_map<Node, Node> blockers_;
  std::uint64_t element_types_ = 0;
  Interpreter interpreter_;
};

}  // namespace graft::detail
