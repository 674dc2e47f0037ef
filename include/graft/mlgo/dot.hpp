#pragma once

#include <graft/core/detail/dot_string.hpp>
#include <graft/mlgo/write.hpp>
#include <string>

namespace graft::mlgo {
namespace detail {

inline std::string dot_lines(const Tree& tree, const Node& node) {
  using graft::detail::cat;
  const auto name = [&](const Node& one) { return cat("t", tree.id, "n", one.id); };
  if (node.is_leaf) return cat("    ", name(node), " [shape=box, label=\"", node.answer, "\"];\n");
  const Condition& test = node.condition;
  return cat("    ", name(node), " [label=\"", test.feature, " ", test.comparison, " ",
             threshold_text(test.threshold), "\"];\n") +
         cat("    ", name(node), " -> ", name(tree.nodes[node.if_true]), " [label=yes];\n") +
         cat("    ", name(node), " -> ", name(tree.nodes[node.if_false]), " [label=no];\n");
}

}  // namespace detail

/// The trees in Graphviz's language, each as a cluster.
inline std::string to_dot(const TableView& table) {
  std::string text = "digraph {\n";
  for (const Tree& tree : table.trees()) {
    const std::string title = graft::detail::cat(tree.device, " ", tree.data_type, " ", tree.type);
    text += graft::detail::cat("  subgraph cluster_", tree.id,
                               " {\n    label=", graft::detail::dot_string(title), ";\n");
    for (const Node& node : tree.nodes) text += detail::dot_lines(tree, node);
    text += "  }\n";
  }
  return text + "}\n";
}

}  // namespace graft::mlgo
