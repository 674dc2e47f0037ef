#pragma once

#include <functional>
#include <graft/ir/builder.hpp>
#include <graft/ir/model.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

namespace graft {
namespace detail::ir {

class Cloner {
 public:
  void copy_graph(FuncGraph source, Builder& builder) {
    const GraphData& from = Access::live(source);
    std::vector<Node>& copies = copies_[&from] = std::vector<Node>(from.nodes.size());
    builder.graph().set_name(source.name());
    builder.graph().user_data() = source.user_data();
    for (const Parameter parameter : source.parameters()) {
      copies[Access::raw(parameter)->position] =
          builder.parameter({}, parameter.type(), parameter.default_value());
    }
    for (const Node node : source.nodes()) {
      Node& copy = copies[Access::raw(node)->position];
      if (!copy) copy = copy_node(node, builder);
      copy_annotations(node, copy);
    }
    Access::live(builder.graph()).output_names = source.output_names();
  }

  /// The nodes alone, with `arguments` for the parameters. Gives the outputs. A `substitute` may give
  /// something else in place of a node's copy, so with one the types are inferred again.
  std::vector<Node> copy_in_place(FuncGraph source, std::span<const Node> arguments, Builder& builder,
                                  const std::function<Node(Node)>& substitute = {}) {
    keeps_types_ = !substitute;
    const GraphData& from = Access::live(source);
    if (arguments.size() != from.parameters.size())
      fail("graph ", quote(from.name), " takes ", from.parameters.size(), " arguments, not ",
           arguments.size());
    std::vector<Node>& copies = copies_[&from] = std::vector<Node>(from.nodes.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) copies[from.parameters[i]->position] = arguments[i];
    for (const Node node : source.nodes()) {
      if (node.is<Parameter>() || node.is<op::Return>()) continue;
      Node& copy = copies[Access::raw(node)->position];
      if (substitute) copy = substitute(node);
      if (!copy) copy_annotations(node, copy = copy_node(node, builder));
    }
    std::vector<Node> outputs = source.outputs().to_vector();
    for (Node& output : outputs) output = copy_of(output);
    return outputs;
  }

  /// Just some nodes of a graph, in their order. `known` are the copies of the values that they start from.
  void copy_part(FuncGraph source, std::span<const std::pair<Node, Node>> known, std::span<const Node> nodes,
                 Builder& builder) {
    const GraphData& from = Access::live(source);
    std::vector<Node>& copies = copies_[&from] = std::vector<Node>(from.nodes.size());
    for (const auto& [node, copy] : known) {
      copies[Access::raw(node)->position] = copy;
      if (node.is<Parameter>()) copy_annotations(node, copy);
    }
    for (const Node node : nodes)
      copy_annotations(node, copies[Access::raw(node)->position] = copy_node(node, builder));
  }

  void link_interpreted_nodes() const {
    for (const auto& [copy, original_link] : links_) copy.set_interpreted_node(copy_of(original_link));
  }

  /// A value from outside what is being copied stands for itself.
  Node copy_of(Node node) const {
    const auto found = node ? copies_.find(Access::raw(node)->graph) : copies_.end();
    return found == copies_.end() ? node : found->second[Access::raw(node)->position];
  }

  void copy_annotations(Node node, Node copy) {
    const NodeData& from = Access::live(node);
    NodeData& to = Access::live(copy);
    copy.set_name(node.name());
    copy.set_label(node.label());
    if (from.spelling != 0) copy.set_spelling(node.spelling());
    to.origin = from.origin;
    to.outdated = from.outdated;
    to.interpret = from.interpret;
    to.interpret_internal_type = from.interpret_internal_type;
    to.interpret_special_type = from.interpret_special_type;
    if (from.extras == nullptr) return;
    Extras& extras = to.ensure_extras() = *from.extras;
    extras.interpreted_node = nullptr;
    if (extras.debug_info) extras.debug_info->trace.push_back(cat("copied from #", from.id));
    if (node.interpreted_node()) links_.emplace_back(copy, node.interpreted_node());
  }

 private:
  Node copy_node(Node node, Builder& builder) {
    if (const auto constant = node.as<Constant>())
      return builder.constant(*constant, node.type().quantization());
    if (const auto body = node.as<Body>())
      return builder.body([&](Builder& inner) { copy_graph(*body, inner); });
    operands_.clear();
    for (const Node input : node.inputs()) operands_.push_back(copy_of(input));
    const Node copy = builder.call_erased(node.op(), Access::raw(node)->payload, operands_,
                                          keeps_types_ ? &node.type() : nullptr);
    if (node.is<op::Return>()) Access::live(builder.graph()).return_node = Access::raw(copy);
    return copy;
  }

  std::unordered_map<const GraphData*, std::vector<Node>> copies_;
  std::vector<std::pair<Node, Node>> links_;
  std::vector<Node> operands_;
  bool keeps_types_ = true;
};

/// What a copy starts from.
inline Model without_nodes(const Model& model) {
  Model copy;
  copy.set_target(model.target());
  copy.user_data() = model.user_data();
  const Store& store = *Access::live(model.graph()).store;
  Access::live(copy.graph()).store->first_origin = store.first_origin + store.next_id;
  return copy;
}

}  // namespace detail::ir

/// An independent model with the same graph, annotations, target and user data. The weights are shared.
[[nodiscard]] inline Model clone(const Model& model) {
  Model copy = detail::ir::without_nodes(model);
  Builder builder(copy.graph());
  detail::ir::Cloner cloner;
  cloner.copy_graph(model.graph(), builder);
  cloner.link_interpreted_nodes();
  return copy;
}

/// A copy of `graph` as a new body in the builder's graph, which must be able to see its free variables.
inline Body clone(FuncGraph graph, Builder& builder) {
  detail::ir::Cloner cloner;
  const Body body = builder.body([&](Builder& inner) { cloner.copy_graph(graph, inner); });
  cloner.link_interpreted_nodes();
  return body;
}

/// Copies `graph`'s nodes into the builder's graph itself, with `arguments` for its parameters, and gives its
/// outputs.
inline std::vector<Node> inline_graph(FuncGraph graph, std::span<const Node> arguments, Builder& builder) {
  detail::ir::Cloner cloner;
  std::vector<Node> outputs = cloner.copy_in_place(graph, arguments, builder);
  cloner.link_interpreted_nodes();
  return outputs;
}

}  // namespace graft
