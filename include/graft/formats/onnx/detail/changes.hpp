#pragma once

// How a model compares with the file that it was read from, which says how far that file's declarations hold.

#include <algorithm>
#include <graft/formats/onnx/detail/name_table.hpp>
#include <graft/formats/onnx/detail/source.hpp>
#include <graft/formats/onnx/detail/value_info.hpp>
#include <graft/ops/scan.hpp>
#include <vector>

namespace graft::onnx::detail {

/// Those that stand for parameters, in order.
inline std::vector<const Declaration*> parameter_declarations(FuncGraph graph) {
  std::vector<const Declaration*> found;
  if (const auto* source = graph.user_data().get<GraphSource>()) {
    for (const Declaration& input : source->inputs) {
      if (!input.is_weight) found.push_back(&input);
    }
  }
  found.resize(std::min(found.size(), graph.parameters().size()));
  return found;
}

/// ONNX holds what a Scan's body declares against the Scan's operands.
inline bool refutes_body(Call<op::Scan> scan) {
  const FuncGraph body = *scan.input(0).as<Body>();
  const std::vector<const Declaration*> inputs = parameter_declarations(body);
  try {
    const op::ov::TensorIterator iterator = as_iterator(*scan, body);
    for (std::size_t i = 0; i < inputs.size() && scan.input(i + 1); ++i) {
      const Type given = scanned_element_type(iterator.inputs[i], scan.input(i + 1).type());
      if (!compatible(declared_type(inputs[i]->message), given)) return true;
    }
  } catch (const Error&) {
    return true;
  }
  return false;
}

/// Whether inference contradicts anything that the graph, or a body within it, declares.
inline bool has_refuted_declaration(FuncGraph graph) {
  NameTable<std::string_view> declarations;
  if (const auto* source = graph.user_data().get<GraphSource>()) {
    for (const Declaration& one : source->value_info)
      declarations.insert(value_name(one.message), one.message);
    for (const std::string_view output : source->outputs) declarations.insert(value_name(output), output);
  }
  const std::vector<Node> nodes = graph.nodes();
  return std::any_of(nodes.begin(), nodes.end(), [&](Node node) {
    if (node.is<Body>()) return has_refuted_declaration(*node.as<Body>());
    if (node.is<op::Scan>()) return refutes_body(node.as<op::Scan>());
    const std::string_view* found = declarations.find(node.name());
    return found != nullptr && !compatible(declared_type(*found), node.type());
  });
}

inline InputChange input_change(FuncGraph graph) {
  InputChange change = InputChange::none;
  const std::vector<Parameter> parameters = graph.parameters();
  const std::vector<const Declaration*> inputs = parameter_declarations(graph);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    change = std::max(change, change_between(inputs[i]->type, parameters[i].type()));
  // If one declaration dates from other input sizes, so may those that inference cannot judge.
  return change == InputChange::narrowed && has_refuted_declaration(graph) ? InputChange::contradicted
                                                                           : change;
}

/// Whether it was read from ONNX, and has the same nodes and input types still.
inline bool is_as_read(const Model& model) {
  const auto* source = model.user_data().get<ModelSource>();
  return source != nullptr && source->as_read == Census::of(model.graph()) &&
         input_change(model.graph()) == InputChange::none;
}

}  // namespace graft::onnx::detail
