#pragma once

// A graph as the file lists it: layers, and the edges between their ports.

#include <graft/formats/openvino/detail/xml.hpp>
#include <graft/ir/node.hpp>
#include <unordered_map>

namespace graft::openvino::detail {

struct FileLayer {
  /// An output of another layer, by position.
  struct Source {
    std::size_t layer = SIZE_MAX;
    std::size_t port = 0;
  };

  Element element;
  std::int64_t id = 0;
  std::vector<Element> input_ports;
  std::vector<Element> output_ports;
  std::vector<Source> sources;
  /// For each output, whether an edge starts there.
  std::vector<char> is_used;

  std::string_view type() const { return text_at(element, "type"); }
  std::string_view name() const { return text_at(element, "name"); }
  bool is(std::string_view wanted) const { return same_word(type(), wanted); }

  /// It must stay though no Result depends on it.
  bool is_sink() const { return is("Assign") || is("ReadValue") || (output_ports.empty() && !is("Result")); }

  /// "Add 'sum'"
  std::string place() const {
    const std::string quoted_type = quote(type().empty() ? "layer" : type());
    return cat(quoted_type.substr(1, quoted_type.size() - 2), " ",
               name().empty() ? cat("with id ", quote(text_at(element, "id"))) : quote(name()));
  }
};

/// `action()`, with any error placed at the layer.
template <class Action>
decltype(auto) at_layer(const FileLayer& layer, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.within(layer.place());
  }
}

class Wiring {
 public:
  /// `graph` is the net or a body.
  explicit Wiring(Element graph) {
    if (graph.child("layers").empty()) fail("<", graph.name(), "> has no <layers>");
    for (const Element element : graph.child("layers").children("layer")) add_layer(element);
    for (const Element edge : graph.child("edges").children("edge")) add_edge(edge);
  }

  const std::vector<FileLayer>& layers() const { return layers_; }

  /// The positions of the layers of one type, in the file's order.
  std::vector<std::size_t> all(std::string_view type) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      if (layers_[i].is(type)) found.push_back(i);
    }
    return found;
  }

  /// The layers that Results and sinks depend on, each after those that feed it.
  std::vector<std::size_t> needed_in_order() const {
    std::vector<std::size_t> order;
    std::vector<Visit> visits(layers_.size(), Visit::not_yet);
    for (std::size_t root = 0; root < layers_.size(); ++root) {
      if (visits[root] == Visit::not_yet && (layers_[root].is("Result") || layers_[root].is_sink()))
        append_ancestors(root, visits, order);
    }
    return order;
  }

 private:
  enum class Visit : std::uint8_t { not_yet, open, done };

  void append_ancestors(std::size_t root, std::vector<Visit>& visits, std::vector<std::size_t>& order) const {
    std::vector<std::pair<std::size_t, std::size_t>> path{{root, 0}};
    while (!path.empty()) {
      const std::size_t index = path.back().first;
      const std::size_t input = path.back().second++;
      const FileLayer& layer = layers_[index];
      visits[index] = input < layer.sources.size() ? Visit::open : Visit::done;
      if (visits[index] == Visit::done) {
        order.push_back(index);
        path.pop_back();
        continue;
      }
      const std::size_t source = layer.sources[input].layer;
      if (source == SIZE_MAX) throw Error(layer.place(), cat("no edge leads to input ", input));
      if (visits[source] == Visit::open) throw Error(layer.place(), "it is part of a cycle");
      if (visits[source] == Visit::not_yet) path.emplace_back(source, 0);
    }
  }

  void add_layer(Element element) {
    FileLayer& layer = layers_.emplace_back();
    layer.element = element;
    at_layer(layer, [&] {
      layer.id = required_integer(text_at(element, "id"), "its id");
      if (layer.type().empty()) fail("it has no type");
      if (!by_id_.emplace(layer.id, layers_.size() - 1).second)
        fail("another layer has id ", layer.id, " too");
    });
    layer.input_ports = children_of(element.child("input"), "port");
    layer.output_ports = children_of(element.child("output"), "port");
    layer.sources.resize(layer.input_ports.size());
    layer.is_used.resize(layer.output_ports.size());
  }

  void add_edge(Element edge) {
    const std::size_t from = end_of(edge, "from-layer");
    FileLayer& to = layers_[end_of(edge, "to-layer")];
    const std::size_t output = port_of(layers_[from], edge, true);
    const std::size_t input = port_of(to, edge, false);
    if (to.sources[input].layer != SIZE_MAX) throw Error(to.place(), cat("two edges lead to input ", input));
    to.sources[input] = {from, output};
    layers_[from].is_used[output] = 1;
  }

  std::size_t end_of(Element edge, const char* attribute) const {
    const std::int64_t id = required_integer(text_at(edge, attribute), cat("an edge's ", attribute));
    const auto found = by_id_.find(id);
    if (found == by_id_.end()) fail("an edge's ", attribute, " is ", id, ", but no layer has that id");
    return found->second;
  }

  static std::size_t port_of(const FileLayer& layer, Element edge, bool is_output) {
    const std::vector<Element>& ports = is_output ? layer.output_ports : layer.input_ports;
    const std::string_view wanted = text_at(edge, is_output ? "from-port" : "to-port");
    const auto id = to_number<std::size_t>(wanted);
    // Starting where writers put it keeps a layer with many ports from taking quadratic time.
    const std::size_t usual = id.value_or(0) - (is_output ? layer.input_ports.size() : 0);
    for (std::size_t i = 0; id && i < ports.size(); ++i) {
      const std::size_t index = (usual % ports.size() + i) % ports.size();
      if (to_number<std::size_t>(text_at(ports[index], "id")) == id) return index;
    }
    throw Error(layer.place(), cat("an edge names ", is_output ? "output" : "input", " port ", quote(wanted),
                                   ", which it lacks"));
  }

  std::vector<FileLayer> layers_;
  std::unordered_map<std::int64_t, std::size_t> by_id_;
};

}  // namespace graft::openvino::detail
