#pragma once

// Which layers a graph takes. Only what an output depends on through layers is planned, so a node that a row
// looks through, or turns into an attribute, is left out.

#include <graft/formats/openvino/detail/source.hpp>
#include <graft/formats/openvino/detail/target.hpp>
#include <graft/formats/openvino/detail/xml.hpp>
#include <unordered_set>

namespace graft::openvino::detail {

inline constexpr Row no_row{};

/// The layer that an Opaque was. The writer adds the XML that it has kept.
inline NodeLayers encode_kept_layer(Node node) {
  NodeLayers encoding(node, no_row);
  Layer& layer = encoding.add(node.as<op::Opaque>()->op_type, 1, {});
  for (const Node operand : node.inputs()) {
    if (const auto body = operand.as<Body>()) {
      layer.bodies.push_back({.graph = *body, .name = (*body).name()});
    } else {
      layer.inputs.emplace_back(operand);
    }
  }
  return encoding;
}

class GraphPlan {
 public:
  struct Step {
    NodeLayers encoding;
    /// Those of all its layers, in order.
    std::vector<GraphPlan> bodies = {};
    /// No layers mean the same, and the encoding is a placeholder.
    bool is_missing = false;
  };

  /// `port_map` is null for the model's own graph.
  GraphPlan(FuncGraph graph, const RowTable& table, int file_version, const PortMap* port_map)
      : graph_(graph), table_(&table), file_version_(file_version), ending_(graph.return_node(), no_row) {
    if (!graph.return_node()) fail("the graph has no outputs");
    for (const Node output : graph.outputs()) need(output);
    if (port_map != nullptr) end_body(*port_map);
    const std::vector<Node> nodes = graph.nodes();
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (node->kind() == NodeKind::call && needed_.contains(*node)) add_step(*node);
    }
    std::reverse(steps_.begin(), steps_.end());
    if (port_map == nullptr) end_model();
  }

  FuncGraph graph() const { return graph_; }
  const std::vector<Step>& steps() const { return steps_; }
  /// Its results are what the Results take.
  const NodeLayers& ending() const { return ending_; }
  /// The outer values that become further parameters. Outer constants are copied instead.
  const std::vector<Node>& captures() const { return captures_; }
  bool is_needed(Node node) const { return needed_.contains(node); }

 private:
  void need(Node node) {
    const Value value = value_of(node);
    if (value.producer.graph() == graph_ || value.producer.is<Constant>()) {
      needed_.insert(value.producer);
    } else if (std::none_of(captures_.begin(), captures_.end(),
                            [&](Node other) { return value_of(other) == value; })) {
      captures_.push_back(node);
    }
  }

  void need(const Input& input) {
    if (input.node_ && !input.tensor_) need(input.node_);
  }

  void add_step(Node node) {
    std::optional<NodeLayers> encoding = is_kept_layer(node) ? encode_kept_layer(node) : table_->encode(node);
    Step& step =
        steps_.emplace_back(Step{encoding ? std::move(*encoding) : NodeLayers(node, no_row), {}, !encoding});
    if (step.is_missing) {
      for (const Node operand : node.inputs()) {
        if (operand) need(operand);
      }
    }
    for (Layer& layer : step.encoding.layers()) {
      for (LayerBody& body : layer.bodies)
        feed_captures(layer, body,
                      step.bodies.emplace_back(body.graph, *table_, file_version_, &body.port_map));
      for (const Input& input : layer.inputs) need(input);
    }
    for (std::size_t i = 0; i < step.encoding.result_count(); ++i) need(step.encoding.result(i));
  }

  static void feed_captures(Layer& layer, LayerBody& body, const GraphPlan& plan) {
    std::size_t parameter = body.graph.parameters().size();
    // An If's first input is its condition, which runtimes do not hand to a body.
    const std::size_t first =
        std::min<std::size_t>(layer.type == "If" ? 1 : layer.inputs.size(), layer.inputs.size());
    for (const Node capture : plan.captures()) {
      std::size_t input = first;
      while (input < layer.inputs.size() && layer.inputs[input].node_ != capture) ++input;
      if (input == layer.inputs.size()) layer.inputs.emplace_back(capture);
      body.port_map.inputs.push_back({input, parameter++});
    }
  }

  void end_body(const PortMap& port_map) {
    const Operands outputs = graph_.outputs();
    std::vector<Input> results(outputs.size());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = outputs[i];
    for (const PortMap::Output& output : port_map.outputs) {
      if (output.is_stacked) results.at(output.result) = with_leading_axis(outputs[output.result]);
    }
    ending_.set_results(std::move(results));
  }

  Input with_leading_axis(Node value) {
    if (value.is<op::Squeeze>() && known_integers(value.input(1)) == Extents{0} && value.use_count() == 1) {
      needed_.erase(value);
      need(value.input(0));
      return value.input(0);
    }
    std::vector<Dim> dims = value.shape().dims();
    dims.insert(dims.begin(), 1);
    const Type type(value.element_type(), value.shape().has_rank() ? Shape(dims) : value.shape());
    return ending_.add("Unsqueeze", 1, {value, Tensor::list(Extents{0})}, type).output();
  }

  /// An output whose value goes by another name already gets a layer of its own that copies it.
  void end_model() {
    std::vector<Input> results;
    std::unordered_map<Node, std::vector<std::size_t>> outputs_of;
    for (const Node output : graph_.outputs()) {
      const std::size_t index = results.size();
      const OutputRecord* record = GraphRecord::output(graph_, index);
      std::vector<std::size_t>& earlier = outputs_of[value_of(output).producer];
      const bool is_sink = record != nullptr && record->is_sink;
      if (is_sink || can_take_name(index, earlier)) {
        results.emplace_back(output);
        if (!is_sink) earlier.push_back(index);
      } else {
        results.push_back(ending_.add("Convert", 1, {output}, output.type())
                              .set("destination_type", output.element_type())
                              .output());
      }
    }
    ending_.set_results(std::move(results));
  }

  /// `earlier` are the outputs that have named the same node.
  bool can_take_name(std::size_t index, const std::vector<std::size_t>& earlier) const {
    const OutputRecord* record = GraphRecord::output(graph_, index);
    const std::string& name = graph_.output_names()[index];
    const Value value = value_of(graph_.outputs()[index]);
    if (value.producer.is<Parameter>())
      return record != nullptr ? record->is_parameter : name.empty() || name == value.producer.name();
    for (const std::size_t other : earlier) {
      const OutputRecord* other_record = GraphRecord::output(graph_, other);
      if (value_of(graph_.outputs()[other]) != value) continue;
      return record != nullptr && other_record != nullptr ? record->port == other_record->port
                                                          : name == graph_.output_names()[other];
    }
    if (file_version_ >= 11 || !value.producer.type().is_tuple()) return true;
    // In version 10 these are all named after their one layer.
    const auto stem = [&](std::size_t output) {
      const std::string& full = graph_.output_names()[output];
      return full.substr(0, full.rfind('.'));
    };
    return name.ends_with(cat(".", value.index)) && (earlier.empty() || stem(earlier.front()) == stem(index));
  }

  FuncGraph graph_;
  const RowTable* table_;
  int file_version_;
  NodeLayers ending_;
  std::vector<Step> steps_;
  std::unordered_set<Node> needed_;
  std::vector<Node> captures_;
};

}  // namespace graft::openvino::detail
