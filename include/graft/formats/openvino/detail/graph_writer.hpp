#pragma once

#include <graft/formats/openvino/detail/declared_types.hpp>
#include <graft/formats/openvino/detail/layer_list.hpp>
#include <graft/formats/openvino/detail/plan.hpp>
#include <graft/formats/openvino/detail/port_maps.hpp>
#include <graft/formats/openvino/detail/weights.hpp>

namespace graft::openvino::detail {

class GraphWriter {
 public:
  /// Writes the model's own graph into `net`.
  static void write_model(const GraphPlan& plan, Element net, Weights& weights, int file_version) {
    GraphWriter(plan, net, weights, false).write(nullptr, file_version < 11);
  }

 private:
  /// With `keeps_ids`, Parameters and Results have their old ids, which an unknown layer's XML refers to.
  GraphWriter(const GraphPlan& plan, Element element, Weights& weights, bool keeps_ids)
      : plan_(plan),
        graph_(plan.graph()),
        element_(element),
        weights_(weights),
        record_(graph_.user_data().get<GraphRecord>()),
        keeps_ids_(keeps_ids),
        list_(element, keeps_ids ? first_free_id() : 0) {}

  std::int64_t first_free_id() const {
    if (record_ == nullptr || !plan_.captures().empty() ||
        record_->parameter_ids.size() != graph_.parameters().size() ||
        record_->outputs.size() != graph_.outputs().size())
      fail("the inputs and outputs of its body have changed");
    std::int64_t highest = 0;
    for (const std::int64_t id : record_->parameter_ids) highest = std::max(highest, id);
    for (const OutputRecord& output : record_->outputs) highest = std::max(highest, output.id);
    if (highest > INT32_MAX) fail("its body has a layer id of ", highest);
    return highest + 1;
  }

  /// Without a port map every parameter is written.
  BodyIds write(const PortMap* port_map, bool outputs_go_by_layer) {
    if (record_ != nullptr && !record_->unkept.empty()) fail("the ", record_->unkept, " would be lost");
    write_parameters(port_map);
    for (const GraphPlan::Step& step : plan_.steps()) write_step(step);
    const std::vector<Socket> results = write_layers(plan_.ending(), {});
    if (results.empty() && graph_.outputs().empty()) fail("OpenVINO IR needs at least one output");
    for (std::size_t i = 0; i < results.size(); ++i) write_result(i, results[i], outputs_go_by_layer);
    for (const Node node : graph_.nodes()) name_tensor(node);
    list_.finish();
    if (record_ != nullptr) restore_remains(element_, record_->remains);
    return std::move(ids_);
  }

  static std::string layer_name(Node node) {
    return std::string(node.label().empty() ? node.name() : node.label());
  }

  static bool is_fed(const PortMap& map, std::size_t parameter) {
    return map.iteration == parameter ||
           std::any_of(map.inputs.begin(), map.inputs.end(),
                       [&](const auto& input) { return input.parameter == parameter; });
  }

  void write_parameters(const PortMap* port_map) {
    for (const Node parameter : graph_.parameters()) {
      const std::size_t index = ids_.parameters.size();
      if (parameter.as<Parameter>().default_value())
        throw Error(to_string(parameter), "OpenVINO IR has no default values of inputs");
      if (port_map != nullptr && !is_fed(*port_map, index)) {
        if (plan_.is_needed(parameter)) fail("nothing feeds ", parameter, " of its body");
        ids_.parameters.push_back(-1);
        continue;
      }
      const Element layer = keeps_ids_ ? write_parameter(parameter, record_->parameter_ids[index])
                                       : write_parameter(parameter, {});
      write_metadata(layer, parameter.metadata());
      restore_layer(layer, parameter);
      list_.name_layer(layer, layer_name(parameter));
      name_tensor(parameter);
    }
    for (const Node capture : plan_.captures()) write_parameter(capture, {});
  }

  Element write_parameter(Node node, std::optional<std::int64_t> id) {
    const ValueRecord* record = ValueRecord::of(node);
    const ElementType type = node.element_type();
    if (!is_writable(type)) throw Error(to_string(node), cat("OpenVINO IR has no element type ", type));
    if (node.type().is_quantized()) throw Error(to_string(node), "OpenVINO IR has no quantised types");
    const EndRecord* inlined = record_ != nullptr ? take(record_->inlined_parameters, node) : nullptr;
    Element layer =
        list_.add("Parameter", "opset1", inlined != nullptr ? inlined->name : layer_name(node), id);
    const Element data = layer.append_child("data");
    set_text(data, "shape", shape_text(node));
    const bool has_old_name =
        type == ElementType::unknown && record != nullptr && !record->element_type.empty();
    set_text(data, "element_type", has_old_name ? record->element_type : format_value(type));
    const auto [producer, index] = value_of(node);
    std::vector<Socket>& sockets = sockets_[producer];
    sockets.resize(std::max(sockets.size(), index + 1));
    sockets[index] = list_.connect(layer, {}, std::span(&node.type(), 1))[0];
    if (inlined != nullptr) restore_end(layer, *inlined);
    ids_.parameters.push_back(layer.attribute("id").as_llong());
    return layer;
  }

  /// `origin` is the node that the tensor comes from, and `old` the layer that it replaces. Either may be
  /// missing.
  Socket write_constant(const Tensor& tensor, Node origin, const EndRecord* old = nullptr) {
    if (!is_writable(tensor)) fail("OpenVINO IR cannot hold a constant of ", tensor.describe());
    if (origin && origin.type().is_quantized()) fail("OpenVINO IR cannot hold a constant of ", origin.type());
    Element layer = list_.add("Const", "opset1",
                              old != nullptr ? old->name
                              : origin       ? layer_name(origin)
                                             : "");
    const Element data = layer.append_child("data");
    set_text(data, "element_type", format_value(tensor.element_type()));
    set_text(data, "shape", format_value(tensor.extents()));
    weights_.place(data, tensor);
    if (origin) write_metadata(layer, origin.metadata());
    const Type type = Type::of(tensor);
    Socket socket = list_.connect(layer, {}, std::span(&type, 1))[0];
    restore_layer(layer, origin);
    if (old != nullptr) restore_end(layer, *old);
    return socket;
  }

  /// `earlier` holds the outputs of the same node's layers. `old` is the Const that fed this input, if any.
  Socket socket_for(const Input& input, const std::vector<std::vector<Socket>>& earlier,
                    const EndRecord* old = nullptr) {
    if (input.tensor_) return write_constant(input.tensor_, input.node_, old);
    if (old != nullptr && input.node_.is<Constant>() && input.node_.label().empty() &&
        input.node_.use_count() == 1)
      return write_constant(*input.node_.as<Constant>(), input.node_, old);
    if (!input.node_) return earlier.at(input.layer_).at(input.port_);
    const auto [producer, index] = value_of(input.node_);
    std::vector<Socket>& sockets = sockets_[producer];
    if (sockets.empty() && producer.is<Constant>())
      sockets = {write_constant(*producer.as<Constant>(), producer)};
    // A sink may have no output.
    if (sockets.empty() && is_kept_layer(producer)) return {};
    if (index >= sockets.size()) fail("no layer gives result ", index, " of ", producer);
    return sockets[index];
  }

  void write_step(const GraphPlan::Step& step) {
    const Node node = step.encoding.node();
    try {
      if (step.is_missing) fail("OpenVINO IR has no layer that means the same");
      std::vector<Socket> results = write_layers(step.encoding, step.bodies);
      sockets_[node] = std::move(results);
    } catch (const Error& error) {
      throw error.within(to_string(node));
    }
  }

  /// Gives the node's results.
  std::vector<Socket> write_layers(const NodeLayers& encoding, std::span<const GraphPlan> bodies) {
    std::vector<std::vector<Socket>> outputs;
    for (const Layer& layer : encoding.layers()) {
      const Node node = encoding.node();
      const LayerRecord* record = LayerRecord::of(node, layer.type);
      const std::vector<const PortRecord*> ports = input_records(layer, record);
      const bool is_same_layer = record != nullptr && record->label == node.label();
      std::vector<Socket> inputs(ports.size());
      for (std::size_t i = 0; i < ports.size(); ++i) {
        const bool had_constant = is_same_layer && ports[i] != nullptr && ports[i]->constant;
        inputs[i] = socket_for(layer.inputs[i], outputs, had_constant ? &*ports[i]->constant : nullptr);
      }
      const Element element = start_layer(layer, node, &layer == &encoding.layers().back());
      outputs.push_back(list_.connect(element, inputs, layer.outputs));
      restore_layer(element, node, ports);
      for (std::size_t i = 0; i < layer.bodies.size(); ++i)
        write_body(element, layer, layer.bodies[i], bodies[i], is_kept_layer(encoding.node()));
      bodies = bodies.subspan(layer.bodies.size());
    }
    std::vector<Socket> results(encoding.result_count());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = socket_for(encoding.result(i), outputs);
    return results;
  }

  /// A node's last layer takes its name and notes.
  Element start_layer(const Layer& layer, Node node, bool is_last) {
    std::string name = layer_name(node);
    if (!is_last && !name.empty()) name += "/" + layer.type;
    Element element =
        list_.add(layer.type, layer.domain.empty() ? cat("opset", layer.version) : layer.domain, name);
    const Element data = layer.data.entries().empty() ? Element() : element.append_child("data");
    for (const auto& [key, text] : layer.data.entries()) set_text(data, key.c_str(), text);
    if (is_kept_layer(node)) {
      element.remove_attribute("version");
      restore_remains(element, node.as<op::Opaque>()->encoded);
    }
    if (is_last) write_metadata(element, node.metadata());
    return element;
  }

  /// For each of the layer's inputs, its record or null.
  static std::vector<const PortRecord*> input_records(const Layer& layer, const LayerRecord* record) {
    std::vector<const PortRecord*> ports(layer.inputs.size());
    if (record == nullptr) return ports;
    for (const PortRecord& port : record->inputs) {
      std::size_t i = port.source.empty() ? port.position : 0;
      const auto is_other = [&](Node value) { return !value || lasting_name(value) != port.source; };
      while (!port.source.empty() && i < ports.size() &&
             (ports[i] != nullptr || is_other(layer.inputs[i].node_)))
        ++i;
      if (i < ports.size()) ports[i] = &port;
    }
    return ports;
  }

  /// The next record for a value that has not been taken yet, or null.
  const EndRecord* take(const std::multimap<std::string, EndRecord>& records, Node value) {
    if (records.empty()) return nullptr;
    for (auto [entry, end] = records.equal_range(lasting_name(value)); entry != end; ++entry) {
      if (taken_.insert(&entry->second).second) return &entry->second;
    }
    return nullptr;
  }

  void restore_remains(Element element, std::string_view remains) {
    if (remains.empty()) return;
    pugi::xml_document kept;
    append_xml(kept, remains);
    weights_.relocate(kept);
    restore(element, kept.first_child());
  }

  void restore_own_parts(Element layer, std::string_view remains, std::string_view data) {
    if (!data.empty() && layer.child("data").empty()) layer.prepend_child("data");
    restore_remains(layer.child("data"), data);
    restore_remains(layer, remains);
  }

  void restore_end(Element layer, const EndRecord& record) {
    restore_own_parts(layer, record.layer, record.data);
    list_.restore_port(only_port(layer), record.port);
  }

  /// Once the layer has its ports. `inputs` has a record or null for each.
  void restore_layer(Element layer, Node node, std::span<const PortRecord* const> inputs = {}) {
    const LayerRecord* record = LayerRecord::of(node, text_at(layer, "type"));
    if (record == nullptr) return;
    restore_own_parts(layer, record->layer, record->data);
    Element port = layer.child("input").first_child();
    for (const PortRecord* input : inputs) {
      if (input != nullptr) list_.restore_port(port, input->remains);
      port = port.next_sibling();
    }
    const std::vector<Element> outputs = children_of(layer.child("output"), "port");
    for (const PortRecord& output : record->outputs) {
      if (record->label == node.label() && output.position < outputs.size())
        list_.restore_port(outputs[output.position], output.remains);
    }
  }

  void write_body(Element element, const Layer& layer, const LayerBody& body, const GraphPlan& plan,
                  bool is_kept) {
    GraphWriter writer(plan, element.append_child(body.name.c_str()), weights_, is_kept);
    const BodyIds ids = writer.write(is_kept ? nullptr : &body.port_map, false);
    if (!is_kept) write_port_map(element, body.name, body.port_map, ids, layer.inputs.size());
  }

  void write_result(std::size_t index, const Socket& source, bool goes_by_layer) {
    const OutputRecord* record = GraphRecord::output(graph_, index);
    if (record != nullptr && record->is_sink) return;
    const std::string& name = graph_.output_names()[index];
    const EndRecord* old = record != nullptr ? &record->result : inlined_result(graph_.outputs()[index]);
    const Element layer = list_.add("Result", "opset1", old != nullptr ? old->name : "",
                                    keeps_ids_ ? std::optional(record->id) : std::nullopt);
    ids_.results.push_back(layer.attribute("id").as_llong());
    list_.connect(layer, std::span(&source, 1), {});
    if (old != nullptr) restore_end(layer, *old);
    // The outputs of a body that was read inline go by their values' names.
    if (record_ != nullptr && !record_->inlined_results.empty()) return;
    if (record != nullptr) {
      list_.name_tensor(source, record->tensor_names, record->port_notes);
    } else {
      list_.name_tensor(source, std::span(&name, 1), {});
    }
    const bool has_several = source.port.parent().first_child() != source.port.parent().last_child();
    if (goes_by_layer) list_.name_layer(source.layer(), has_several ? name.substr(0, name.rfind('.')) : name);
    outputs_.insert(source.port.internal_object());
  }

  /// A stacked output is a Squeeze of what its Result took.
  const EndRecord* inlined_result(Node output) {
    if (record_ == nullptr) return nullptr;
    const EndRecord* found = take(record_->inlined_results, output);
    return found == nullptr && output.is<op::Squeeze>() ? take(record_->inlined_results, output.input(0))
                                                        : found;
  }

  /// An input or an output keeps just the names that it had, whatever has come to compute it.
  void name_tensor(Node node) {
    if (node.type().is_tuple()) return;
    const auto [producer, index] = value_of(node);
    const auto found = sockets_.find(producer);
    if (found == sockets_.end() || index >= found->second.size()) return;
    const Socket& socket = found->second[index];
    if (outputs_.contains(socket.port.internal_object())) return;
    const std::string name(node.name());
    const ValueRecord* record = ValueRecord::of(node);
    if (record == nullptr) return list_.name_tensor(socket, std::span(&name, 1), {});
    list_.name_tensor(socket, record->tensor_names, record->notes);
  }

  const GraphPlan& plan_;
  FuncGraph graph_;
  Element element_;
  Weights& weights_;
  const GraphRecord* record_;
  bool keeps_ids_;
  LayerList list_;
  BodyIds ids_;
  std::unordered_map<Node, std::vector<Socket>> sockets_;
  std::unordered_set<const void*> outputs_;
  std::unordered_set<const EndRecord*> taken_;
};

}  // namespace graft::openvino::detail
