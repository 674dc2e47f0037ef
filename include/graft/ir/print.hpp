#pragma once

#include <cstdio>
#include <graft/ir/detail/value_text.hpp>
#include <graft/ir/model.hpp>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace graft {
namespace detail::ir {

/// "{axis=1, perm=[0,2,1]}", without those that are unset or empty.
inline std::string attribute_text(Node node) {
  std::vector<std::string> shown;
  for (const Attribute& attribute : node.attributes()) {
    const std::string value = attribute_value_text(attribute.value);
    if (!value.empty()) shown.push_back(cat(attribute.name, "=", value));
  }
  return shown.empty() ? "" : cat("{", join(shown), "}");
}

class Printer {
 public:
  std::string print(FuncGraph graph) {
    print_graph(graph, graph.name().empty() ? "graph" : "graph " + spelled(graph.name()), "");
    return std::move(text_);
  }

 private:
  static std::string spelled(std::string_view name) {
    const std::string quoted = quote(name);
    const bool plain =
        quoted.size() == name.size() + 2 && name.find_first_of(" ,()'") == std::string_view::npos;
    return plain ? std::string(name) : quoted;
  }

  /// Small constants appear in place. Unnamed nodes are numbered in order, so that equal graphs print alike.
  std::string reference(Node node) {
    if (!node) return "_";
    if (is_inline(node)) return summary_of(*node.as<Constant>());
    const auto [entry, is_new] = names_.try_emplace(node);
    if (is_new) {
      entry->second = cat("%", spelled(node.name()));
      while (entry->second == "%" || !taken_.insert(entry->second).second)
        entry->second = cat("%", next_number_++);
    }
    return entry->second;
  }

  static bool is_inline(Node node) {
    const auto constant = node.as<Constant>();
    return constant && summary_of(*constant) != constant->describe();
  }

  std::string references(Operands operands) {
    std::vector<std::string> names;
    for (const Node operand : operands) names.push_back(reference(operand));
    return join(names);
  }

  /// Dimensions and attributes can hold any text too.
  void add_line(std::string_view line) { text_.append(printable(line)) += '\n'; }

  void print_graph(FuncGraph graph, const std::string& title, const std::string& indent) {
    std::vector<std::string> parameters;
    for (const Node parameter : graph.parameters())
      parameters.push_back(cat(reference(parameter), ": ", parameter.type()));
    add_line(cat(indent, title, "(", join(parameters), ") {"));
    const std::string inner = indent + "  ";
    for (const Node node : graph.nodes()) {
      if (node.is<Parameter>() || node.is<op::Return>() || is_inline(node)) continue;
      const std::string start = cat(reference(node), " = ", node.op().name);
      if (node.is<Body>()) {
        print_graph(*node.as<Body>(), start, inner);
      } else if (node.is<Constant>()) {
        add_line(cat(inner, start, " : ", node.type()));
      } else {
        add_line(
            cat(inner, start, attribute_text(node), "(", references(node.inputs()), ") : ", node.type()));
      }
    }
    text_ += cat(inner, "return ", references(graph.outputs()), "\n", indent, "}\n");
  }

  std::string text_;
  std::unordered_map<Node, std::string> names_;
  std::unordered_set<std::string> taken_;
  std::size_t next_number_ = 0;
};

}  // namespace detail::ir

/// A listing with one line for each node.
inline std::string to_string(FuncGraph graph) { return detail::ir::Printer().print(graph); }
/// The listing of the model's graph.
inline std::string to_string(const Model& model) { return to_string(model.graph()); }

/// A node as an expression, such as "Mul(x, Relu(y))", down to operands that are `depth` calls away. At 0 a
/// call is its name alone.
inline std::string debug_string(Node node, int depth = 1) {
  if (!node) return "_";
  if (const auto constant = node.as<Constant>()) return detail::ir::summary_of(*constant);
  if (node.kind() != NodeKind::call || depth <= 0) return node.full_name();
  std::vector<std::string> operands;
  for (const Node input : node.inputs()) operands.push_back(debug_string(input, depth - 1));
  return detail::cat(operator_name(node), "(", detail::join(operands), ")");
}

/// Prints a node's name, `debug_string` and type on standard output, for use in a debugger.
inline void dump(Node node, int depth = 1) {
  std::puts(detail::cat(node.full_name(), " = ", debug_string(node, depth), " : ", node.type()).c_str());
}

}  // namespace graft
