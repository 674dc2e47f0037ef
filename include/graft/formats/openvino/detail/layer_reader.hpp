#pragma once

// One layer to one node: by a row if any fits, or else as an Opaque.

#include <graft/formats/openvino/detail/declared_types.hpp>
#include <graft/formats/openvino/detail/port_maps.hpp>
#include <graft/formats/openvino/detail/row_table.hpp>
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
  int depth = 0;
  int highest_opset = 0;
};

class LayerReader final : public Decoding {
 public:
  /// `made` is scratch.
  LayerReader(Reading& reading, FuncGraph graph, const FileLayer& layer, std::vector<Node> inputs,
              std::vector<Node>& made)
      : Decoding(graph, made, data_of(layer.element.child("data")), std::move(inputs)),
        reading_(reading),
        layer_(layer),
        made_(made) {}

  /// A value for each output that is used. For a layer without outputs, its node.
  std::vector<Node> read() {
    const std::string_view version_text = text_at(layer_.element, "version");
    reading_.highest_opset = std::max(reading_.highest_opset, opset_named(version_text, layer_.type()));
    if (layer_.is("Const")) {
      const Tensor tensor = constant_of(layer_.element, reading_.record.weights);
      if (tensor) return outputs_of(annotated(constant(tensor)));
    }
    for (const Candidate& candidate : reading_.table.candidates(layer_.type())) {
      const int row_version = candidate.version_for(version_text);
      if (row_version == 0 || has_state() ||
          reading_.passed_through.contains(layer_.element.internal_object()))
        continue;
      if (const Node node = attempt(candidate, row_version)) return outputs_of(node);
    }
    return outputs_of(annotated(opaque()));
  }

  std::size_t output_count() const override { return layer_.output_ports.size(); }

  PortMap port_map(std::string_view body_name) const override {
    return PortMapReader(layer_, body_name).port_map();
  }

  Body read_body(std::string_view body_name) override {
    return body([&](Builder& inner) {
      inner.graph().set_name(std::string(body_name));
      reading_.read_body(reading_, body_element(body_name), inner, std::nullopt);
    });
  }

  std::vector<Type> body_parameters(std::string_view body_name) const override {
    std::vector<Type> types;
    for (const Element inner : body_element(body_name).child("layers").children("layer")) {
      if (same_word(text_at(inner, "type"), "Parameter")) types.push_back(declared_type(inner));
    }
    return types;
  }

  std::vector<Node> inline_body(std::string_view body_name, std::span<const Node> arguments,
                                Builder& builder) override {
    return reading_.read_body(reading_, body_element(body_name), builder, arguments);
  }

 private:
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
    }
    if (!node || !gives_used_outputs(node)) return {};
    Node principal = was_made(node) ? node : Node();
    for (const Node made : made_) {
      if (made.op().id == erased.info->id) principal = made;
    }
    if (principal && annotated(principal).spelling().format.empty())
      principal.set_spelling({format_name, candidate.type, row_version});
    // Whatever is read must be possible to write.
    const bool is_held =
        !principal || principal.op().id != erased.info->id || reading_.table.encode(principal);
    return is_held ? node : Node();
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
      if (!child.child("layers").empty()) {
        reading_.passed_through.insert(layer_.element.internal_object());
        all_operands.push_back(read_body(name));
      } else if (name != "input" && name != "output" && name != "rt_info") {
        kept.append_copy(child);
      }
    }
    std::vector<Type> results;
    results.reserve(output_count());
    for (const Element port : layer_.output_ports)
      results.push_back(port_type(port, reading_.record.version));
    const Type result = results.size() == 1 ? results[0] : Type::tuple(results);
    return call(op::Opaque{"", std::string(layer_.type()), result, xml_text(kept)}, all_operands);
  }

  Reading& reading_;
  const FileLayer& layer_;
  std::vector<Node>& made_;
};

}  // namespace graft::openvino::detail
