#pragma once

// The layers and edges of one graph as XML, with ids and names that are unique.

#include <graft/formats/openvino/detail/element_types.hpp>
#include <graft/formats/openvino/detail/remains.hpp>
#include <graft/ir/type.hpp>
#include <unordered_map>
#include <unordered_set>

namespace graft::openvino::detail {

/// An output port that has been written.
struct Socket {
  Element port;
  Type type;

  Element layer() const { return port.parent().parent(); }
};

class LayerList {
 public:
  /// Ids from `first_free_id` on are given out in turn.
  LayerList(Element graph, std::int64_t first_free_id)
      : layers_(graph.append_child("layers")), edges_(graph.append_child("edges")), next_id_(first_free_id) {}

  /// The layer gets `name` in `finish`, with a number if that is taken.
  Element add(std::string_view type, const std::string& version, std::string name,
              std::optional<std::int64_t> id = {}) {
    Element layer = layers_.append_child("layer");
    layer.append_attribute("id") = id ? *id : next_id_++;
    layer.append_attribute("name");
    set_text(layer, "type", std::string(type));
    set_text(layer, "version", version);
    wanted_names_.emplace_back(layer, std::move(name));
    return layer;
  }

  /// Adds the layer's ports, and the edges that lead to it.
  std::vector<Socket> connect(Element layer, std::span<const Socket> inputs, std::span<const Type> outputs) {
    std::size_t id = 0;
    const Element input_list = inputs.empty() ? Element() : layer.append_child("input");
    for (const Socket& input : inputs) {
      Element edge = edges_.append_child("edge");
      edge.append_attribute("from-layer") = input.layer().attribute("id").value();
      edge.append_attribute("from-port") = input.port.attribute("id").value();
      edge.append_attribute("to-layer") = layer.attribute("id").value();
      edge.append_attribute("to-port") = id;
      add_port(input_list, id++, input.type);
    }
    std::vector<Socket> sockets;
    const Element output_list = outputs.empty() ? Element() : layer.append_child("output");
    for (const Type& type : outputs) sockets.push_back({add_port(output_list, id++, type), type});
    return sockets;
  }

  /// Names a layer now, ahead of those that only want a name. The first name that it is given stays.
  void name_layer(Element layer, const std::string& name) {
    if (!text_at(layer, "name").empty()) return;
    const std::string stem = name.empty() ? cat(text_at(layer, "type"), "_", text_at(layer, "id")) : name;
    std::string unique = stem;
    while (!layer_names_.insert(unique).second) unique = cat(stem, "_", ++last_suffix_[stem]);
    set_text(layer, "name", unique);
  }

  /// A name that another port has already is left out.
  void name_tensor(const Socket& socket, std::span<const std::string> names, std::string_view notes) {
    std::string list(text_at(socket.port, "names"));
    for (const std::string& name : names) {
      if (!name.empty() && tensor_names_.insert(name).second) append_name(list, name);
    }
    if (!list.empty()) set_text(socket.port, "names", list);
    if (socket.port.child("rt_info").empty()) append_xml(socket.port, notes);
  }

  /// The port gets them in `finish`, but for those that it has by then.
  void restore_port(Element port, std::string_view remains) {
    if (!remains.empty()) port_remains_.emplace_back(port, remains);
  }

  void finish() {
    for (const auto& [port, remains] : port_remains_) finish_port(port, remains);
    for (const auto& [layer, name] : wanted_names_) {
      if (!name.empty() && !layer_names_.contains(name)) name_layer(layer, name);
    }
    for (const auto& [layer, name] : wanted_names_) name_layer(layer, name);
  }

 private:
  void finish_port(Element port, std::string_view remains) {
    pugi::xml_document document;
    append_xml(document, remains);
    Element kept = document.first_child();
    // Only that of a type which graft lacks is kept.
    if (!kept.attribute("precision").empty() &&
        element_type_named(text_at(port, "precision")) == ElementType::unknown)
      set_text(port, "precision", std::string(text_at(kept, "precision")));
    if (std::string_view(port.parent().name()) == "output") {
      if (port.attribute("names").empty()) name_tensor({port, {}}, split_names(text_at(kept, "names")), {});
      kept.remove_attribute("names");
    }
    restore(port, kept);
  }

  static Element add_port(Element list, std::size_t id, const Type& type) {
    Element port = list.append_child("port");
    port.append_attribute("id") = id;
    set_text(port, "precision", std::string(names_of(type.element_type()).precision));
    for (const Dim& dim : type.shape().dims()) port.append_child("dim").text() = dim.constant().value_or(-1);
    return port;
  }

  Element layers_;
  Element edges_;
  std::int64_t next_id_;
  std::vector<std::pair<Element, std::string>> wanted_names_;
  std::vector<std::pair<Element, std::string_view>> port_remains_;
  std::unordered_set<std::string> layer_names_;
  std::unordered_set<std::string> tensor_names_;
  std::unordered_map<std::string, std::size_t> last_suffix_;
};

}  // namespace graft::openvino::detail
