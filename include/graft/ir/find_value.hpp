#pragma once

#include <graft/ir/input_names.hpp>

namespace graft {

/// The input, output or other value of that name, in this order of preference. Empty if there is none.
inline Node find_value(FuncGraph graph, std::string_view name) {
  if (name.empty()) return {};
  if (const Node input = find_input(graph, name)) return input;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    if (graph.output_names()[i] == name) return graph.outputs()[i];
  }
  for (const Node node : graph.nodes()) {
    if (node.name() == name && !node.type().is_tuple()) return node;
  }
  return {};
}

}  // namespace graft
