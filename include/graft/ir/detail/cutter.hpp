#pragma once

// The part of a graph that lies between named values.

#include <graft/ir/claimed_type.hpp>
#include <graft/ir/clone.hpp>
#include <graft/ir/find_value.hpp>
#include <graft/ir/manager.hpp>
#include <unordered_set>

namespace graft::detail::ir {

class Cutter {
 public:
  Cutter(const Model& model, std::span<const std::string> inputs, std::span<const std::string> outputs)
      : model_(model), graph_(model.graph()), inputs_(named(inputs)), outputs_(named(outputs)) {
    for (std::size_t i = 0; outputs.empty() && i < graph_.outputs().size(); ++i)
      outputs_.emplace_back(graph_.outputs()[i], graph_.output_names()[i]);
    mark_needed();
    for (const Output& input : inputs_) {
      if (!needed_.contains(input.value) && !input.value.is<Parameter>())
        fail("no output depends on ", quote(input.name));
    }
    for (const Parameter old : graph_.parameters()) {
      if (needed_.contains(old) && !is_input(old)) inputs_.emplace_back(old, std::string(old.name()));
    }
  }

  Model part() const {
    Model part = without_nodes(model_);
    part.graph().set_name(graph_.name());
    part.graph().user_data() = graph_.user_data();
    Builder builder(part.graph());
    std::vector<std::pair<Node, Node>> parameters;
    parameters.reserve(inputs_.size());
    for (const auto& [value, name] : inputs_) {
      const auto old = value.as<Parameter>();
      parameters.emplace_back(value,
                              builder.parameter(name, value.type(), old ? old.default_value() : Tensor()));
    }
    std::vector<Node> nodes = graph_.nodes();
    std::erase_if(nodes, [&](Node node) { return !needed_.contains(node) || is_input(node); });
    Cloner cloner;
    cloner.copy_part(graph_, parameters, nodes, builder);
    std::vector<Output> outputs = outputs_;
    for (Output& output : outputs) output.value = cloner.copy_of(output.value);
    builder.outputs(outputs);
    Transaction retyping = FuncGraphManager::manage(part.graph()).transact();
    for (const auto& [value, copy] : parameters) {
      if (!value.is<Parameter>()) retyping.set_type(copy.as<Parameter>(), type_as_input(value));
    }
    retyping.commit();
    return part;
  }

 private:
  std::vector<Output> named(std::span<const std::string> names) const {
    std::vector<Output> values;
    for (const std::string& name : names) {
      const Node value = find_value(graph_, name);
      if (!value) fail("there is no value ", quote(name));
      if (std::count(names.begin(), names.end(), name) > 1) fail(quote(name), " is named twice");
      values.emplace_back(value, name);
    }
    return values;
  }

  bool is_input(Node node) const {
    return std::any_of(inputs_.begin(), inputs_.end(),
                       [&](const Output& input) { return input.value == node; });
  }

  void mark_needed() {
    std::vector<Node> pending(outputs_.size());
    std::transform(outputs_.begin(), outputs_.end(), pending.begin(),
                   [](const Output& one) { return one.value; });
    while (!pending.empty()) {
      const Node node = pending.back();
      pending.pop_back();
      if (!node || !needed_.insert(node).second || is_input(node)) continue;
      const std::vector<Node> more =
          node.is<Body>() ? (*node.as<Body>()).free_variables() : node.inputs().to_vector();
      pending.insert(pending.end(), more.begin(), more.end());
    }
  }

  /// Nothing is known of an input's elements, and no file can declare a size that is computed from others.
  static Type type_as_input(Node value) {
    const Type& type = value.shape().has_rank() ? value.type() : claimed_type(value);
    if (type.element_type() == ElementType::unknown)
      fail(quote(value.name()), " cannot be an input, since its element type is not known");
    std::vector<Dim> dims = type.shape().dims();
    for (Dim& size : dims) size = size.is_constant() || !size.symbol_name().empty() ? size : Dim();
    const Shape shape = type.shape().has_rank() ? Shape(std::move(dims)) : Shape::unranked();
    return Type(type.element_type(), shape).quantized(type.quantization());
  }

  const Model& model_;
  FuncGraph graph_;
  std::vector<Output> inputs_;
  std::vector<Output> outputs_;
  std::unordered_set<Node> needed_;
};

}  // namespace graft::detail::ir
