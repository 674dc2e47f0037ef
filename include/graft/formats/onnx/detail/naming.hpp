#pragma once

// Gives each value that is written a name of its own.

#include <deque>
#include <graft/formats/onnx/detail/dialect.hpp>

namespace graft::onnx::detail {

/// Names that differ from one another. Those it is given must outlive it.
class UniqueNames {
 public:
  void reserve(std::size_t count) { holders_.reserve(count); }

  void prefetch(std::string_view name) const { holders_.prefetch(name); }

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
    for (const Node parameter : graph.parameters()) offer({parameter}, parameter.name(), parameter);
    std::vector<std::string_view> outputs(routes.size());
    for (std::size_t i = 0; i < routes.size(); ++i) {
      const std::string& wanted = graph.output_names()[i];
      if (routes[i] == OutputRoute::direct) offer(resolve(graph.outputs()[i]), wanted, graph.outputs()[i]);
      if (routes[i] == OutputRoute::copied && claim(wanted, graph.return_node())) outputs[i] = wanted;
    }
    name_producers(producers);
    for (std::size_t i = 0; i < routes.size(); ++i) {
      if (routes[i] != OutputRoute::copied) outputs[i] = of(graph.outputs()[i]);
      if (outputs[i].empty()) outputs[i] = unique_.invent("output", graph.return_node());
    }
    return outputs;
  }

 private:
  std::string_view& name_of(const Value& value) {
    std::uint32_t& first = first_name_[value.producer.id()];
    if (first == 0) {
      first = static_cast<std::uint32_t>(names_.size());
      names_.resize(names_.size() + result_count(value.producer));
    }
    return names_[first + value.index];
  }

  /// Names are invented last, so that they take none that a value has.
  void name_producers(std::span<const Node> producers) {
    std::vector<Value> unnamed;
    for (std::size_t i = 0; i < producers.size(); ++i) {
      if (i + lookahead < producers.size()) unique_.prefetch(producers[i + lookahead].name());
      offer_own_names(producers[i]);
      for (Value value{producers[i]}; value.index < result_count(value.producer); ++value.index) {
        if (name_of(value).empty()) unnamed.push_back(value);
      }
    }
    for (const Value& value : unnamed) {
      const Node node = value.producer;
      name_of(value) = unique_.invent(node.name().empty() ? node.op().name : node.name(), node);
    }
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

  UniqueNames unique_;
  /// By node id: where its results' names start, or zero until it has any.
  std::vector<std::uint32_t> first_name_;
  std::vector<std::string_view> names_;
  bool is_untouched_;
};

}  // namespace graft::onnx::detail
