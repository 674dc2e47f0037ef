#pragma once

// One layer to one node: by a row if any fits, or else as an Opaque.

#include <graft/formats/openvino/detail/declared_shapes.hpp>
#include <graft/formats/openvino/detail/layer_recorder.hpp>
#include <graft/formats/openvino/detail/port_maps.hpp>
#include <graft/formats/openvino/detail/row_table.hpp>
#include <graft/ir/claimed_type.hpp>
#include <graft/ir/detail/opaque_settings.hpp>
#include <unordered_set>

namespace graft::openvino::detail {

/// What the readers of a model's graphs share.
struct Reading {
  const RowTable& table;
  const ModelRecord& record;
  /// Adds a body's nodes to a builder's graph, and gives its results. Without arguments, the graph gets the
  /// body's parameters and outputs too.
  std::vector<Node> (*read_body)(Reading&, Element, Builder&, std::optional<std::span<const Node>> arguments);
  /// Layers with bodies that no row has fitted. Trying again would double the work at each level of nesting.
  std::unordered_set<const void*>& passed_through;
  DeclaredShapes& shapes;
  int depth = 0;
  int highest_opset = 0;
};

class LayerReader final : public Decoding {
 public:
  /// Reads `layers[index]`. `made` is scratch.
  LayerReader(Reading& reading, FuncGraph graph, std::span<const FileLayer> layers, std::size_t index,
              std::vector<Node> inputs, std::vector<Node>& made)
      : Decoding(graph, made, data_of(layers[index].element.child("data")), std::move(inputs)),
        reading_(reading),
        layers_(layers),
        layer_(layers[index]),
        made_(made) {}

  /// A value for each output that is used. For a layer without outputs, its node.
  std::vector<Node> read() {
    const int opset = opset_named(text_at(layer_.element, "version"), layer_.type());
    reading_.highest_opset = std::max(reading_.highest_opset, opset);
    for (const Element child : layer_.element.children()) {
      if (is_body(child)) admit_inputs(child.name());
    }
    // Parameters only get looser, and stay so for the whole file. That bounds the rounds however deep bodies
    // nest.
    Node node = read_node();
    while (std::exchange(has_loosened_, false)) node = read_node();
    return outputs_of(node);
  }

  std::size_t output_count() const override { return layer_.output_ports.size(); }

  PortMap port_map(std::string_view body_name) const override {
    return PortMapReader(layer_, body_name).port_map();
  }

  Body read_body(std::string_view body_name) override {
    return body([&](Builder& inner) {
      inner.graph().set_name(std::string(body_name));
      admit_results(body_name, reading_.read_body(reading_, body_element(body_name), inner, std::nullopt));
    });
  }

  std::vector<Type> body_parameters(std::string_view body_name) const override {
    std::vector<Type> types;
    for (const Element inner : parameter_layers(body_name))
      types.push_back(reading_.shapes.parameter_type(inner));
    return types;
  }

  std::vector<Node> inline_body(std::string_view body_name, std::span<const Node> arguments,
                                Builder& builder) override {
    std::vector<Node> results = reading_.read_body(reading_, body_element(body_name), builder, arguments);
    admit_results(body_name, results);
    return results;
  }

 private:
  Node read_node() {
    if (layer_.is("Const")) {
      if (const Tensor tensor = constant_of(layer_.element, reading_.record.weights))
        return recorded(annotated(constant(tensor)), record_own_parts(layer_.element));
      decline(cat("with elements of type ", quote(data().text("element_type"))));
    }
    const std::string_view version_text = text_at(layer_.element, "version");
    const std::span<const Candidate> candidates = reading_.table.candidates(layer_.type());
    const auto reads_version = [&](const Candidate& candidate) {
      return candidate.version_for(version_text) != 0;
    };
    if (std::any_of(candidates.begin(), candidates.end(), reads_version)) {
      decline(has_state() ? "with state in a body" : "in this form");
    } else if (!candidates.empty()) {
      decline(cat("in version ", quote(version_text)));
    }
    for (const Candidate& candidate : candidates) {
      if (!reads_version(candidate) || has_state() ||
          reading_.passed_through.contains(layer_.element.internal_object()))
        continue;
      if (const Node node = attempt(candidate, candidate.version_for(version_text))) return node;
    }
    return recorded(annotated(opaque()), {});
  }

  std::vector<Element> parameter_layers(std::string_view body_name) const {
    std::vector<Element> found = children_of(body_element(body_name).child("layers"), "layer");
    std::erase_if(found, [](Element inner) { return !same_word(text_at(inner, "type"), "Parameter"); });
    return found;
  }

  /// Empty for a layer that is wired to its body in some way of its own.
  PortMap port_map_if_usual(std::string_view body_name) const try {
    return port_map(body_name);
  } catch (const Error&) {
    return {};
  }

  void admit_inputs(std::string_view body_name) {
    const std::vector<Element> parameters = parameter_layers(body_name);
    for (const auto& [index, parameter, slicing] : port_map_if_usual(body_name).inputs)
      reading_.shapes.admit(parameters[parameter], iterated_type({slicing}, input(index).type()));
  }

  void admit_results(std::string_view body_name, std::span<const Node> results) {
    const std::vector<Element> parameters = parameter_layers(body_name);
    for (const auto [result, parameter] : port_map_if_usual(body_name).back_edges) {
      if (reading_.shapes.admit(parameters[parameter], results[result].type())) has_loosened_ = true;
    }
  }

  Element body_element(std::string_view name) const {
    const Element element = layer_.element.child(std::string(name).c_str());
    if (element.empty()) fail("it has no ", name);
    return element;
  }

  /// The sinks in a body are outputs that no node type expects.
  bool has_state() const {
    for (const Element child : layer_.element.children()) {
      for (const Element inner : child.child("layers").children("layer")) {
        const std::string_view inner_type = text_at(inner, "type");
        if (same_word(inner_type, "Assign") || same_word(inner_type, "ReadValue")) return true;
      }
    }
    return false;
  }

  Node attempt(const Candidate& candidate, int row_version) {
    const ErasedRow& erased = *candidate.erased;
    made_.clear();
    Node node;
    try {
      node = decode_with(*erased.row, erased.decode_plain, candidate.type, row_version);
    } catch (const Error&) {
      // A branch need fit its operands only when it is taken.
      if (reading_.depth == 0) throw;
      decline("with operands that do not fit");
    }
    if (!node) return {};
    if (!gives_used_outputs(node)) return decline(cat("with ", output_count(), " results"));
    Node principal = was_made(node) ? node : Node();
    for (const Node made : made_) {
      if (made.op().id == erased.info->id) principal = made;
    }
    if (principal && annotated(principal).spelling().format.empty())
      principal.set_spelling({format_name, candidate.type, row_version});
    if (!principal || principal.op().id != erased.info->id) return node;
    // Whatever is read must be possible to write.
    const std::optional<NodeLayers> written = reading_.table.encode(principal);
    if (!written) return {};
    const auto& layers = written->layers();
    recorded(principal, record_own_parts(layer_.element, layers.empty() ? Data() : layers.back().data), node);
    return node;
  }

  /// `node`, with `record` and the ports' part of it. `results` lists its results, if that is not itself.
  Node recorded(Node node, LayerRecord record, Node results = {}) const {
    record_inputs(record, layer_, layers_, inputs(), node);
    record_outputs(record, layer_, results);
    std::move(record).attach_to(node, layer_.type());
    return node;
  }

  bool was_made(Node node) const { return std::find(made_.begin(), made_.end(), node) != made_.end(); }

  bool gives_used_outputs(Node node) const {
    const std::size_t count = node.type().is_tuple() ? node.type().members().size() : 1;
    for (std::size_t i = count; i < layer_.is_used.size(); ++i) {
      if (layer_.is_used[i] != 0) return false;
    }
    return !layer_.is_used.empty();
  }

  Node annotated(Node node) const {
    node.set_label(layer_.name());
    Metadata metadata = metadata_of(layer_.element);
    if (!metadata.properties.empty()) node.set_metadata(std::move(metadata));
    return node;
  }

  std::vector<Node> outputs_of(Node node) {
    std::vector<Node> values(std::max<std::size_t>(output_count(), 1), node);
    for (std::size_t i = 0; node.type().is_tuple() && i < output_count(); ++i) {
      if (layer_.is_used[i] != 0) values[i] = node.is<op::MakeTuple>() ? node.input(i) : element(node, i);
    }
    return values;
  }

  /// Its bodies are operands after its inputs, so that passes reach them.
  Node opaque() {
    pugi::xml_document document;
    Element kept = document.append_child("layer");
    for (const pugi::xml_attribute attribute : layer_.element.attributes()) kept.append_copy(attribute);
    std::vector<Node> all_operands = inputs();
    for (const Element child : layer_.element.children()) {
      const std::string_view name = child.name();
      if (is_body(child)) {
        reading_.passed_through.insert(layer_.element.internal_object());
        all_operands.push_back(read_body(name));
      } else if (name != "input" && name != "output" && name != "rt_info") {
        kept.append_copy(child);
      }
    }
    const Type result = result_type([&](Element port) { return reading_.shapes.output_type(layer_, port); });
    const Node node =
        call(op::Opaque{"", std::string(layer_.type()), result, xml_text(kept), reason_}, all_operands);
    node.set_spelling({.format = format_name});
    node.set_user_data(settings());
    const Type claimed = result_type([&](Element port) { return port_type(port, reading_.record.version); });
    if (claimed != result) node.set_user_data(ClaimedType{claimed});
    return node;
  }

  /// Without a constant's place in the .bin, which writing changes.
  OpaqueSettings settings() const {
    OpaqueSettings all;
    all.add("version", text_at(layer_.element, "version"));
    const bool is_constant = layer_.is("Const");
    for (const auto& [name, text] : data().entries()) {
      if (!is_constant || name != "offset") all.add(name, text);
    }
    return all;
  }

  template <class TypeOfPort>
  Type result_type(const TypeOfPort& type_of) const {
    std::vector<Type> results(output_count());
    std::transform(layer_.output_ports.begin(), layer_.output_ports.end(), results.begin(), type_of);
    return results.size() == 1 ? results[0] : Type::tuple(results);
  }

  Reading& reading_;
  std::span<const FileLayer> layers_;
  const FileLayer& layer_;
  std::vector<Node>& made_;
  /// A back edge has loosened a parameter, so the body must be read again.
  bool has_loosened_ = false;
};

}  // namespace graft::openvino::detail
