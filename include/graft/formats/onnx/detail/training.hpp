#pragma once

// What training steps have to do with the main graph. They are kept as bytes, and refer to its values by
// name.

#include <graft/formats/onnx/detail/node_message.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graft::onnx::detail {

/// The initializers that the steps assign to.
inline NameTable<bool> trained_names(std::span<const std::string> steps) {
  NameTable<bool> names;
  for (const std::string& step : steps) {
    for (Field field(step); field.next();) {
      if (field.is_any_of({TrainingField::initialization_binding, TrainingField::update_binding}))
        names.insert(bytes_field(field.bytes(), EntryField::key), true);
    }
  }
  return names;
}

/// A Gradient says in attributes what it differentiates, and with respect to what.
inline void append_gradient_names(const NodeMessage& gradient, std::vector<std::string_view>& names) {
  for (const std::string_view attribute : gradient.attributes) {
    for (Field field(attribute); field.next();) {
      if (field.is_any_of({AttributeField::text, AttributeField::texts})) names.push_back(field.bytes());
    }
  }
}

/// The names that a step uses or defines. Its algorithm shares one scope with the main graph.
inline std::vector<std::string_view> names_in_step(std::string_view step) {
  std::vector<std::string_view> names;
  for (const std::string_view entry : repeated_field(step, TrainingField::update_binding))
    names.push_back(bytes_field(entry, EntryField::value));
  const std::string_view algorithm = bytes_field(step, TrainingField::algorithm);
  append_free_names(algorithm, names, 1);
  NodeMessage node;
  for (Field field(algorithm); field.next();) {
    if (field.number() == GraphField::input) names.push_back(value_name(field.bytes()));
    if (field.is_any_of({GraphField::initializer, GraphField::sparse_initializer}))
      names.push_back(initializer_name(field));
    if (field.number() != GraphField::node) continue;
    node.parse(field.bytes());
    names.insert(names.end(), node.outputs.begin(), node.outputs.end());
    if (node.op_type == "Gradient") append_gradient_names(node, names);
  }
  return names;
}

}  // namespace graft::onnx::detail
