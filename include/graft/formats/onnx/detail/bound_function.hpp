#pragma once

// A model-local function as the graph that one call of it stands for.

#include <graft/formats/onnx/detail/node_message.hpp>

namespace graft::onnx::detail {

class BoundFunction {
 public:
  /// `given` says for each of the call's inputs whether it is there.
  BoundFunction(std::string_view function, const NodeMessage& call, const std::vector<char>& given)
      : function_(function) {
    for (const std::string_view attribute : call.attributes)
      attributes_.insert(attribute_name(attribute), attribute);
    for (const std::string_view attribute : repeated_field(function, FunctionField::default_attribute))
      attributes_.insert(attribute_name(attribute), attribute);
    std::size_t index = 0;
    for (const std::string_view input : repeated_field(function, FunctionField::input)) {
      if (index >= given.size() || given[index] == 0) omitted_.insert(input, true);
      ++index;
    }
  }

  /// A GraphProto with the function's nodes, and neither inputs nor outputs.
  Message graph() const {
    Message out;
    for (Field field(function_); field.next();) {
      if (field.number() == FunctionField::node)
        out.add_message(GraphField::node, bound_node(field.bytes(), 0));
      if (field.number() == FunctionField::value_info) out.add_bytes(GraphField::value_info, field.bytes());
    }
    return out;
  }

 private:
  Message bound_node(std::string_view node, int depth) const {
    Message out;
    for (Field field(node); field.next();) {
      if (field.number() == NodeField::attribute) {
        add_bound_attribute(out, field.bytes(), depth);
      } else if (field.number() == NodeField::input && omitted_.find(field.bytes()) != nullptr) {
        out.add_bytes(NodeField::input, {});
      } else {
        out.borrow(field.whole());
      }
    }
    return out;
  }

  /// One that refers to an attribute without a value is left out.
  void add_bound_attribute(Message& node, std::string_view attribute, int depth) const {
    Message out;
    if (const std::string_view reference = bytes_field(attribute, AttributeField::reference);
        !reference.empty()) {
      const std::string_view* value = attributes_.find(reference);
      if (value == nullptr) return;
      out.add_bytes(AttributeField::name, attribute_name(attribute));
      out.borrow_except(*value, {AttributeField::name});
      return node.add_message(NodeField::attribute, out);
    }
    for (Field field(attribute); field.next();) {
      if (is_graph_field(field)) {
        out.add_message(field.number(), bound_graph(field.bytes(), depth + 1));
      } else {
        out.borrow(field.whole());
      }
    }
    node.add_message(NodeField::attribute, out);
  }

  Message bound_graph(std::string_view graph, int depth) const {
    check_nesting(depth);
    Message out;
    out.borrow_except(graph, {GraphField::node});
    for (const std::string_view node : repeated_field(graph, GraphField::node))
      out.add_message(GraphField::node, bound_node(node, depth));
    return out;
  }

  std::string_view function_;
  /// The call's, and then the defaults.
  NameTable<std::string_view> attributes_;
  NameTable<bool> omitted_;
};

}  // namespace graft::onnx::detail
