#pragma once

// A loop's body declares the shapes of its parameters, so they do not follow the loop's operands by
// inference.

#include <graft/ir/manager.hpp>
#include <graft/ops/scan.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <vector>

namespace graft::passes::detail {

/// A parameter of the body of a Loop, Scan or TensorIterator, as it was before the model's inputs changed.
class LoopParameter {
 public:
  static bool is_loop(Node node) {
    return node.is<op::Loop>() || node.is<op::Scan>() || node.is<op::ov::TensorIterator>();
  }

  /// Those of a graph and of the bodies within it, each after all that its operand may depend on.
  static void collect(FuncGraph graph, std::vector<LoopParameter>& found) {
    for (const Node node : graph.nodes()) {
      if (is_loop(node)) {
        // A Loop's first two count iterations and say whether to go on.
        const std::vector<Parameter> parameters = (*node.input(0).as<Body>()).parameters();
        for (std::size_t i = node.is<op::Loop>() ? 2 : 0; i < parameters.size(); ++i)
          found.push_back({node, i, parameters[i]});
      }
      for (const Node operand : node.inputs()) {
        if (operand && operand.is<Body>()) collect(*operand.as<Body>(), found);
      }
    }
  }

  Node loop() const { return loop_; }
  Parameter parameter() const { return parameter_; }
  const Type& declared() const { return declared_; }

  /// What fits any operand.
  Type loosened() const { return {declared_.element_type(), Shape::unranked()}; }

  /// The declared type, with the sizes that have changed in the operand. A carried value's size that was
  /// open stays so, since it may grow from one iteration to the next.
  Type refitted() const {
    const Shape now = given();
    const Shape& declared = declared_.shape();
    if (now == old_given_ || !declared.has_rank()) return declared_;
    if (!now.has_rank(declared.rank())) return loosened();
    std::vector<Dim> dims = declared.dims();
    for (std::int64_t axis = 0; axis < std::ssize(dims); ++axis) {
      if (now[axis] == old_given_[axis]) continue;
      const bool is_fixed = now[axis].is_constant() && (declared[axis].is_constant() || !back_edge());
      if (is_fixed || declared[axis].is_constant())
        dims[static_cast<std::size_t>(axis)] = is_fixed ? now[axis] : Dim();
    }
    return {declared_.element_type(), std::move(dims)};
  }

  /// What it gets from the second iteration on, if it is carried.
  Node back_edge() const {
    const auto output = input().back_edge;
    return output ? parameter_.graph().outputs()[*output] : Node();
  }

 private:
  LoopParameter(Node loop, std::size_t index, Parameter parameter)
      : loop_(loop), index_(index), parameter_(parameter), declared_(parameter.type()), old_given_(given()) {}

  Shape given() const {
    const Type& operand = loop_.input(1 + index_).type();
    return (loop_.is<op::Scan>() ? scanned_element_type(input(), operand) : iterated_type(input(), operand))
        .shape();
  }

  op::ov::TensorIterator::Input input() const {
    if (const auto iterator = loop_.as<op::ov::TensorIterator>()) return iterator->inputs[index_];
    if (const auto scan = loop_.as<op::Scan>()) return as_iterator(*scan, parameter_.graph()).inputs[index_];
    return {.back_edge = index_ - 1};
  }

  Node loop_;
  std::size_t index_;
  Parameter parameter_;
  Type declared_;
  Shape old_given_;
};

}  // namespace graft::passes::detail
