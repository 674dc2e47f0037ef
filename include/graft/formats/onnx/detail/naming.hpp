#pragma once

// Gives each value that is written a name of its own.

#include <deque>
#include <graft/formats/onnx/detail/dialect.hpp>

namespace graft::onnx::detail {

/// Names that differ from one another. Those it is given must outlive it.
class UniqueNames {
 public:
  void reserve(std::size_t count) { holders_.reserve(count); }

  /// Empty if the name is free.
  Node holder(std::string_view name) const {
    const Node* found = holders_.find(name);
    return found != nullptr ? *found : Node();
  }

  /// With `scoped`, a name may be taken over from a graph that the holder's cannot see.
  bool claim(std::string_view name, Node holder, bool scoped = false) {
    if (name.empty()) return false;
    const auto [known, is_new] = holders_.insert(name, holder);
    if (!is_new && (!scoped || Access::live(holder.graph()).sees(Access::raw(*known)->graph))) return false;
    *known = holder;
    return true;
  }

  std::string_view invent(std::string_view stem, Node holder) {
    std::string& name = invented_.emplace_back();
    do {
      name.assign(stem).append("_").append(text_of(++counter_));
    } while (!claim(name, holder));
    return name;
  }

 private:
  NameTable<Node> holders_;
  std::deque<std::string> invented_;
  std::size_t counter_ = 0;
};

inline std::size_t result_count(Node node) {
  return node.type().is_tuple() ? node.type().members().size() : 1;
}

/// A graph is named before the bodies within it, and its interface before the rest.
class Naming {
 public:
  /// An untouched model keeps any names that its sibling bodies share.
  Naming(FuncGraph graph, bool is_untouched)
      : first_name_(Access::live(graph).store->next_id), is_untouched_(is_untouched) {
    unique_.reserve(graph.node_count());
    names_.reserve(graph.node_count() + 1);
    names_.emplace_back();
  }

  std::string_view of(const Value& value) const {
    return names_[first_name_[value.producer.id()] + value.index];
  }
  std::string_view of(Node operand) const { return operand ? of(resolve(operand)) : ""; }

  /// The node that has this name in the graph named last, or in one named earlier.
  Node holder(std::string_view name) const { return unique_.holder(name); }
  bool claim(std::string_view name, Node holder) { return unique_.claim(name, holder, is_untouched_); }

  /// Names the values of `producers`, and gives the names of the graph's outputs.
  std::vector<std::string_view> name_graph(FuncGraph graph, std::span<const Node> producers,
                                           std::span<const OutputRoute> routes) {
    for (const Node node : producers) {
      first_name_[node.id()] = static_cast<std::uint32_t>(names_.size());
      names_.resize(names_.size() + result_count(node));
    }
    for (const Node parameter : graph.parameters()) offer({parameter}, parameter.name(), parameter);
    std::vector<std::string_view> outputs(routes.size());
    for (std::size_t i = 0; i < routes.size(); ++i) {
      const std::string& wanted = graph.output_names()[i];
      if (routes[i] == OutputRoute::direct) offer(resolve(graph.outputs()[i]), wanted, graph.outputs()[i]);
      if (routes[i] == OutputRoute::copied && claim(wanted, graph.return_node())) outputs[i] = wanted;
    }
    for (const Node node : producers) offer_own_names(node);
    for (const Node node : producers) invent_missing_names(node);
    for (std::size_t i = 0; i < routes.size(); ++i) {
      if (routes[i] != OutputRoute::copied) outputs[i] = of(graph.outputs()[i]);
      if (outputs[i].empty()) outputs[i] = unique_.invent("output", graph.return_node());
    }
    return outputs;
  }

 private:
  std::string_view& name_of(const Value& value) {
    return names_[first_name_[value.producer.id()] + value.index];
  }

  void offer(const Value& value, std::string_view name, Node holder) {
    if (holder.graph() != value.producer.graph()) holder = value.producer;
    if (name_of(value).empty() && claim(name, holder)) name_of(value) = name;
  }

  void offer_own_names(Node node) {
    if (!node.type().is_tuple()) return offer({node}, node.name(), node);
    for_each_use(Access::live(node), [&](const Edge& use) {
      if (const auto item = Access::handle(use.user).as<op::TupleGetItem>())
        offer({node, static_cast<std::size_t>(item->index)}, item.name(), item);
    });
  }

  void invent_missing_names(Node node) {
    for (std::size_t i = 0; i < result_count(node); ++i) {
      if (name_of({node, i}).empty())
        name_of({node, i}) = unique_.invent(node.name().empty() ? node.op().name : node.name(), node);
    }
  }

  UniqueNames unique_;
  /// By node id: where its results' names start.
  std::vector<std::uint32_t> first_name_;
  std::vector<std::string_view> names_;
  bool is_untouched_;
};

}  // namespace graft::onnx::detail
