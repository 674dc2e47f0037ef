#pragma once

#include <graft/core/detail/dot_string.hpp>
#include <graft/ir/print.hpp>
#include <string>

namespace graft {
namespace detail::ir {

inline std::string dot_label(Node node) {
  if (const auto constant = node.as<Constant>()) return summary_of(*constant);
  if (node.is<op::Return>()) return "return " + join(node.graph().output_names());
  const std::string name(node.label().empty() ? node.name() : node.label());
  return cat(operator_name(node), name.empty() ? "" : "\n", name, "\n", node.type());
}

/// Edges are kept apart, since naming an outer node inside a cluster would draw it there.
inline void append_dot(FuncGraph graph, std::string& nodes, std::string& edges) {
  for (const Node node : graph.nodes()) {
    if (const auto body = node.as<Body>()) {
      nodes += cat("  subgraph cluster_", node.id(), " {\n  label=", dot_string((*body).name()), ";\n");
      append_dot(*body, nodes, edges);
      nodes += "  }\n";
      continue;
    }
    const char* shape = node.is<Constant>()                             ? "plaintext"
                        : node.is<Parameter>() || node.is<op::Return>() ? "ellipse"
                                                                        : "box";
    nodes += cat("  n", node.id(), " [shape=", shape, ", label=", dot_string(dot_label(node)), "];\n");
    for (const Node input : node.inputs()) {
      if (input)
        edges += cat("  n", (input.is<Body>() ? (*input.as<Body>()).return_node() : input).id(), " -> n",
                     node.id(), ";\n");
    }
  }
}

}  // namespace detail::ir

/// The graph in Graphviz's language, with each body as a cluster.
inline std::string to_dot(FuncGraph graph) {
  std::string nodes;
  std::string edges;
  detail::ir::append_dot(graph, nodes, edges);
  return detail::cat("digraph {\n", nodes, edges, "}\n");
}

}  // namespace graft
