#pragma once

// If and Loop as IF and WHILE. A subgraph sees nothing but its inputs, so what a body captures is passed in.

#include <deque>
#include <graft/formats/tflite/detail/encoding.hpp>
#include <graft/ir/clone.hpp>

namespace graft::tflite::detail {

inline bool has_bodies(Node call) { return call.is<op::If>() || call.is<op::Loop>(); }

/// Those of all its bodies, but for constants, which each subgraph has itself.
inline std::vector<Node> computed_captures(Node call) {
  std::vector<Node> captures;
  for (const Node operand : call.inputs()) {
    if (!operand.is<Body>()) continue;
    for (const Node value : (*operand.as<Body>()).free_variables()) {
      need(!value.type().is_tuple(), "bodies that capture no tuple");
      if (!value.is<Constant>() && std::ranges::count(captures, value) == 0) captures.push_back(value);
    }
  }
  return captures;
}

/// All but its subgraphs' numbers. A WHILE gives back all its inputs, of which the first is the condition.
inline Encoding encode_control(Node call) {
  Encoding encoding{"IF", {call.input(0)}};
  if (call.is<op::Loop>()) {
    const FuncGraph body = *call.input(0).as<Body>();
    need(!call.input(1) && call.input(2) && body.parameters()[0].use_count() == 0 &&
             body.outputs().size() + 1 == body.parameters().size(),
         "a condition alone, and no scanned value");
    encoding = {"WHILE", {}};
    for (const Node carried : call.inputs().after(2)) encoding.inputs.emplace_back(carried);
  }
  for (const Node value : computed_captures(call)) encoding.inputs.emplace_back(value);
  for (const EncodedInput& input : encoding.inputs) type_number(input.value.element_type());
  return encoding;
}

/// The subgraphs that are still to be written, each as a model.
class Bodies {
 public:
  explicit Bodies(std::size_t first_number) : next_number_(static_cast<Bits>(first_number)) {}

  /// Adds the call's two, and gives its options.
  std::vector<EncodedOption> add(Node call) {
    const std::vector<Node> captures = computed_captures(call);
    if (call.is<op::If>())
      return {{"then_subgraph_index", add(*call.input(1).as<Body>(), captures, false)},
              {"else_subgraph_index", add(*call.input(2).as<Body>(), captures, false)}};
    const Bits body = add(*call.input(0).as<Body>(), captures, true);
    const std::vector<Parameter> inputs = waiting_.back().graph().parameters();
    Builder builder(waiting_.emplace_back().graph());
    for (const Parameter input : inputs) builder.parameter(input.name(), input.type());
    builder.outputs({builder.call<op::Identity>(builder.graph().parameters().front())});
    return {{"body_subgraph_index", body}, {"cond_subgraph_index", next_number_++}};
  }

  /// In the order of their numbers.
  std::optional<Model> take() {
    if (waiting_.empty()) return {};
    Model next = std::move(waiting_.front());
    waiting_.pop_front();
    return next;
  }

 private:
  Bits add(FuncGraph body, const std::vector<Node>& captures, bool repeats) {
    Builder builder(waiting_.emplace_back().graph());
    builder.graph().set_name(body.name());
    std::unordered_map<Node, Node> copies;
    const std::vector<Parameter> own = body.parameters();
    for (const Node value : std::span(own).subspan(repeats ? 1 : 0))
      copies[value] = builder.parameter(value.name(), value.type());
    for (const Node value : captures)
      copies[value] = builder.parameter(value.name(), value.type().without_values());
    std::vector<Output> outputs = copy_nodes(body, builder, copies);
    for (std::size_t i = 0; repeats && i < captures.size(); ++i) outputs.emplace_back(copies.at(captures[i]));
    builder.outputs(outputs);
    return next_number_++;
  }

  /// Gives the outputs.
  static std::vector<Output> copy_nodes(FuncGraph graph, Builder& builder,
                                        std::unordered_map<Node, Node>& copies) {
    const auto copy_of = [&](Node value) {
      return value.is<Constant>() ? Node(builder.constant(*value.as<Constant>(), value.type().quantization()))
             : value              ? copies.at(value)
                                  : Node();
    };
    for (const Node node : graph.nodes()) {
      if (const auto inner = node.as<Body>()) {
        copies[node] = builder.body([&](Builder& nested) {
          for (const Node value : (*inner).parameters())
            copies[value] = nested.parameter(value.name(), value.type());
          nested.outputs(copy_nodes(*inner, nested, copies));
        });
      } else if (node.kind() == NodeKind::call && !node.is<op::Return>()) {
        std::vector<Node> operands = node.inputs().to_vector();
        std::ranges::transform(operands, operands.begin(), copy_of);
        const Node copy = copies[node] = builder.call_erased(
            node.op(), graft::detail::ir::Access::live(node).payload, operands, &node.type());
        copy.set_name(node.name());
        if (is_fused(node)) mark_fused(copy);
      }
    }
    std::vector<Output> outputs;
    for (const Node output : graph.outputs()) outputs.emplace_back(copy_of(output));
    return outputs;
  }

  std::deque<Model> waiting_;
  Bits next_number_;
};

}  // namespace graft::tflite::detail
