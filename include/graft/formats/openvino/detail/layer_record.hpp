#pragma once

// What a layer's XML has beyond what its node says.

#include <graft/formats/openvino/detail/element_types.hpp>
#include <graft/formats/openvino/detail/remains.hpp>
#include <graft/ir/basic_ops.hpp>

namespace graft::openvino::detail {

/// One result of a node.
struct Value {
  Node producer;
  std::size_t index = 0;

  friend bool operator==(const Value&, const Value&) = default;
};

/// Looks through tuples.
inline Value value_of(Node node) {
  while (const auto item = node.as<op::TupleGetItem>()) {
    const auto index = static_cast<std::size_t>(item->index);
    if (!item.input(0).is<op::MakeTuple>()) return {item.input(0), index};
    node = item.input(0).input(index);
  }
  return {node};
}

/// A name for a value that its replacements have too.
inline std::string lasting_name(Node node) {
  const auto [producer, index] = value_of(node);
  return cat(producer.label(), ":", index);
}

/// With `is_named`, the port's value holds its names and rt_info.
inline std::string port_remains(Element port, bool is_named = false) {
  const bool has_known_type = element_type_named(text_at(port, "precision")) != ElementType::unknown;
  return remains_of(port, [&](std::string_view name) {
    return is_among(name, {"id", "dim"}) || (name == "precision" && has_known_type) ||
           (is_named && is_among(name, {"names", "rt_info"}));
  });
}

inline Element only_port(Element layer) {
  return layer.child(layer.child("output").child("port").empty() ? "input" : "output").child("port");
}

/// A layer of one port that no node stands for: a Result, a Const that became an attribute, or a Parameter of
/// a body that takes its argument as a free variable.
struct EndRecord {
  std::string name = {};
  std::string layer = {};
  std::string data = {};
  std::string port = {};

  static EndRecord of(Element layer) {
    return {std::string(text_at(layer, "name")),
            remains_of(layer, {"id", "name", "type", "version", "data", "input", "output"}),
            remains_of(layer.child("data"), {"element_type", "shape", "offset", "size"}),
            port_remains(only_port(layer))};
  }
};

struct PortRecord {
  /// Among the inputs or the outputs that are written.
  std::size_t position = 0;
  std::string remains = {};
  /// For an input of a layer with bodies, whose order changes: the `lasting_name` of what fed it.
  std::string source = {};
  /// The Const that fed an input, if it is not an operand.
  std::optional<EndRecord> constant = {};
};

/// In a node's user data, under the layer's type in lower case, so a rewrite hands it on to a layer of that
/// type.
struct LayerRecord {
  /// The outputs and the constants hold only for the node that has this label.
  std::string label = {};
  std::string layer = {};
  std::string data = {};
  std::vector<PortRecord> inputs = {};
  std::vector<PortRecord> outputs = {};

  static const LayerRecord* of(Node node, std::string_view type) {
    return node ? node.user_data<LayerRecord>(lower_case(type)) : nullptr;
  }

  /// Unless it is empty.
  void attach_to(Node node, std::string_view type) && {
    if (layer.empty() && data.empty() && inputs.empty() && outputs.empty()) return;
    label = node.label();
    node.set_user_data(std::move(*this), lower_case(type));
  }
};

}  // namespace graft::openvino::detail
