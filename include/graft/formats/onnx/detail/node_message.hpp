#pragma once

// NodeProto taken apart, and the walks that need no graph to be built.

#include <graft/formats/onnx/detail/name_table.hpp>
#include <graft/formats/onnx/detail/value_info.hpp>
#include <graft/ir/annotations.hpp>

namespace graft::onnx::detail {

/// Of a NodeProto.
inline constexpr std::uint32_t device_configurations_field = 10;

inline std::string_view attribute_name(std::string_view attribute) {
  return bytes_field(attribute, AttributeField::name);
}

inline bool is_graph_field(const Field& field) {
  return field.is_any_of({AttributeField::graph, AttributeField::graphs});
}

/// Parsing into the same object again reuses its memory.
struct NodeMessage {
  std::string_view whole;
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;
  std::string_view doc;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<std::string_view> attributes;
  std::vector<std::string_view> properties;
  /// Those of all attributes, in order.
  std::vector<std::string_view> graphs;
  bool is_overload = false;
  bool is_sharded = false;
  /// Whether a Node holds all that the message says.
  bool is_plain = true;

  void parse(std::string_view message) {
    whole = message;
    name = op_type = domain = doc = {};
    for (auto* list : {&inputs, &outputs, &attributes, &properties, &graphs}) list->clear();
    is_overload = is_sharded = false;
    is_plain = true;
    for (Field field(message); field.next();) take(field);
  }

  /// Without omitted ones at the end.
  std::size_t output_count() const {
    std::size_t count = outputs.size();
    while (count > 0 && outputs[count - 1].empty()) --count;
    return count;
  }

  Metadata metadata() const {
    Metadata notes{std::string(doc), {}};
    notes.properties.reserve(properties.size());
    for (const std::string_view entry : properties) {
      notes.properties.push_back({std::string(bytes_field(entry, EntryField::key)),
                                  std::string(bytes_field(entry, EntryField::value))});
    }
    return notes;
  }

  /// "Conv 'stem/conv1'"
  [[gnu::cold]] std::string place() const {
    const std::string type = quote(op_type.empty() ? "node" : op_type);
    return cat(type.substr(1, type.size() - 2), " ",
               quote(name.empty() && !outputs.empty() ? outputs[0] : name));
  }

 private:
  void take(const Field& field) {
    switch (field.number()) {
      case NodeField::input: return inputs.push_back(field.bytes());
      case NodeField::output: return outputs.push_back(unless_empty(field));
      case NodeField::metadata_props: return properties.push_back(field.bytes());
      case NodeField::name: name = unless_empty(field); return;
      case NodeField::op_type: op_type = field.bytes(); return;
      case NodeField::doc_string: doc = unless_empty(field); return;
      case NodeField::domain: domain = field.bytes(); break;
      case NodeField::overload: is_overload = !field.bytes().empty(); break;
      case device_configurations_field: is_sharded = true; break;
      case NodeField::attribute: take_attribute(field.bytes()); break;
      default: break;
    }
    is_plain = false;
  }

  std::string_view unless_empty(const Field& field) {
    is_plain = is_plain && !field.bytes().empty();
    return field.bytes();
  }

  void take_attribute(std::string_view attribute) {
    attributes.push_back(attribute);
    for (Field field(attribute); field.next();) {
      if (is_graph_field(field)) graphs.push_back(field.bytes());
    }
  }
};

/// Of a graph's `initializer` or `sparse_initializer` field.
inline std::string_view initializer_name(const Field& field) {
  const bool sparse = field.number() == GraphField::sparse_initializer;
  return bytes_field(sparse ? bytes_field(field.bytes(), SparseField::values) : field.bytes(),
                     TensorField::name);
}

/// Appends the names that a graph takes from the graphs around it.
inline void append_free_names(std::string_view graph, std::vector<std::string_view>& free_names, int depth) {
  check_nesting(depth);
  NameTable<bool> defined;
  std::vector<std::string_view> used;
  NodeMessage node;
  for (Field field(graph); field.next();) {
    if (field.number() == GraphField::input) defined.insert(value_name(field.bytes()), true);
    if (field.number() == GraphField::output) used.push_back(value_name(field.bytes()));
    if (field.is_any_of({GraphField::initializer, GraphField::sparse_initializer}))
      defined.insert(initializer_name(field), true);
    if (field.number() != GraphField::node) continue;
    node.parse(field.bytes());
    used.insert(used.end(), node.inputs.begin(), node.inputs.end());
    for (const std::string_view inner : node.graphs) append_free_names(inner, used, depth + 1);
    for (const std::string_view output : node.outputs) defined.insert(output, true);
  }
  for (const std::string_view name : used) {
    if (!name.empty() && defined.insert(name, true).second) free_names.push_back(name);
  }
}

}  // namespace graft::onnx::detail
