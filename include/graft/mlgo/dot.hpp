#pragma once

#include <graft/core/detail/text.hpp>
#include <graft/mlgo/write.hpp>
#include <string>

namespace graft::mlgo {
namespace detail {

/// For the inside of a Graphviz string.
inline std::string dot_escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    if (c == '&') out += "amp;";
  }
  return out;
}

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
    text +=
        graft::detail::cat("  subgraph cluster_", tree.id, " {\n    label=\"",
                           detail::dot_escaped(tree.device), " ", tree.data_type, " ", tree.type, "\";\n");
    for (const Node& node : tree.nodes) text += detail::dot_lines(tree, node);
    text += "  }\n";
  }
  return text + "}\n";
}

}  // namespace graft::mlgo
