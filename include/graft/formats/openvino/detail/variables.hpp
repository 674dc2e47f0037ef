#pragma once

// ReadValue and Assign as inputs and outputs, for a Session.

#include <graft/formats/detail/variable.hpp>
#include <graft/formats/openvino/detail/declared_types.hpp>
#include <graft/ir/manager.hpp>
#include <graft/ir/model.hpp>
#include <map>

namespace graft::openvino::detail {

inline bool is_opaque_layer(Node node, std::string_view type) {
  const auto opaque = node.as<op::Opaque>();
  return opaque && opaque->domain.empty() && same_word(opaque->op_type, type);
}

/// Of a ReadValue or an Assign. Nothing if the layer lacks it.
inline std::optional<std::string> variable_attribute(Node layer, const char* name) {
  pugi::xml_document document;
  append_xml(document, layer.as<op::Opaque>()->encoded);
  const pugi::xml_attribute found = document.child("layer").child("data").attribute(name);
  return found.empty() ? std::nullopt : std::optional<std::string>(found.value());
}

/// What a ReadValue declares, or in older files what its input is, with room for what is assigned.
inline Type variable_type(Node read, Node assigned) {
  const Node initial = read.input(0);
  Shape shape = initial ? initial.shape() : read.shape();
  if (const auto text = variable_attribute(read, "variable_shape"); text && *text != "...") {
    std::vector<Dim> dims;
    for (const std::string_view size : list_entries(*text)) dims.push_back(declared_size(size));
    shape = std::move(dims);
  } else if (assigned.shape().has_rank()) {
    shape = graft::detail::ops::either_type({read.element_type(), shape}, assigned.type()).shape();
  }
  return {(initial ? initial : read).element_type(), shape};
}

/// A variable that has other than one ReadValue and one Assign stays as it is.
inline std::size_t expose_variables(Model& model) {
  using graft::detail::formats::Variable;
  const FuncGraph graph = model.graph();
  std::map<std::string, std::vector<Node>> reads, assigns;
  std::vector<std::string> names;
  for (const Node node : graph.nodes()) {
    const bool is_read = is_opaque_layer(node, "ReadValue") && node.inputs().size() <= 1;
    if (!is_read && !(is_opaque_layer(node, "Assign") && node.inputs().size() == 1)) continue;
    const std::string name = variable_attribute(node, "variable_id").value_or("");
    (is_read ? reads : assigns)[name].push_back(node);
    if (is_read) names.push_back(name);
  }
  std::erase_if(names,
                [&](const auto& name) { return reads[name].size() != 1 || assigns[name].size() != 1; });
  if (names.empty()) return 0;

  // The sinks follow the Results, which may give the same values.
  const auto* record = graph.user_data().get<GraphRecord>();
  std::vector<bool> goes(graph.outputs().size());
  for (std::size_t i = 0; record != nullptr && i < std::min(goes.size(), record->outputs.size()); ++i) {
    const Node output = graph.outputs()[i];
    goes[i] = record->outputs[i].is_sink && std::any_of(names.begin(), names.end(), [&](const auto& name) {
                return output == reads[name][0] || output == assigns[name][0];
              });
  }

  Builder builder(graph);
  const FuncGraphManager manager = FuncGraphManager::manage(graph);
  std::vector<Variable> variables;
  for (const std::string& name : names) {
    const Node read = reads[name][0];
    const Type type = variable_type(read, assigns[name][0].input(0));
    const Node initial = read.input(0) ? read.input(0) : builder.constant(Variable::least_tensor(type));
    manager.replace(read, variables.emplace_back(builder, name, type, initial).start());
  }
  std::vector<std::string> endings;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Node assign = assigns[names[i]][0];
    const Output ending = variables[i].ending_as(builder, assign.input(0));
    manager.add_edge(graph.return_node(), ending.value);
    manager.replace(assign, assign.input(0));
    endings.push_back(ending.name);
  }

  std::vector<Output> outputs;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    if (i < goes.size() && goes[i]) continue;
    outputs.emplace_back(graph.outputs()[i],
                         i < goes.size() ? graph.output_names()[i] : endings[i - goes.size()]);
  }
  graft::detail::ir::unmake(*std::exchange(graft::detail::ir::Access::live(graph).return_node, nullptr));
  builder.outputs(outputs);
  manager.drop_dead_nodes();
  return names.size();
}

}  // namespace graft::openvino::detail
