#pragma once

// Makes the LayerRecord of a layer that has been read.

#include <graft/formats/openvino/detail/layer_record.hpp>
#include <graft/formats/openvino/detail/wiring.hpp>

namespace graft::openvino::detail {

inline bool is_body(Element child) { return !child.child("layers").empty(); }

inline bool has_bodies(Element layer) { return !layer.find_child(is_body).empty(); }

/// All but the ports of a layer that has a node type. `written` are the attributes that the node gives it.
inline LayerRecord record_own_parts(Element layer, const Data& written) {
  const bool is_wired = has_bodies(layer);
  const auto is_structure = [&](std::string_view name) {
    return is_among(name, {"id", "name", "type", "version", "data", "input", "output", "rt_info"}) ||
           (is_wired && (name.ends_with("body") || name.ends_with("port_map") || name == "back_edges"));
  };
  // `exclude_pad` is written in its other spelling.
  const auto is_attribute = [&](std::string_view name) { return written.has(name) || name == "exclude_pad"; };
  return {.layer = remains_of(layer, is_structure), .data = remains_of(layer.child("data"), is_attribute)};
}

/// The same for a Parameter or a Const.
inline LayerRecord record_own_parts(Element layer) {
  Data written;
  for (const std::string_view name : {"element_type", "shape", "offset", "size"}) written.set(name, 0);
  return record_own_parts(layer, written);
}

/// `inputs` are the values of the layer's sources, which are among `layers`.
inline void record_inputs(LayerRecord& record, const FileLayer& layer, std::span<const FileLayer> layers,
                          std::span<const Node> inputs, Node node) {
  const bool is_reordered = !node.is<op::Opaque>() && has_bodies(layer.element);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    PortRecord port{i, port_remains(layer.input_ports[i])};
    const FileLayer& source = layers[layer.sources[i].layer];
    if (source.is("Const") && node.input(i) != inputs[i]) port.constant = EndRecord::of(source.element);
    if (port.remains.empty() && !port.constant) continue;
    if (is_reordered) port.source = lasting_name(inputs[i]);
    record.inputs.push_back(std::move(port));
  }
}

/// `results` is what the layer was read as, which may list the node's results in another order.
inline void record_outputs(LayerRecord& record, const FileLayer& layer, Node results) {
  for (std::size_t i = 0; i < layer.output_ports.size(); ++i) {
    // One of several may lose its users, and with them its node.
    const bool is_named = layer.output_ports.size() == 1 && layer.is_used[0] != 0;
    const std::size_t position =
        results.is<op::MakeTuple>() && results.input(i) ? value_of(results.input(i)).index : i;
    std::string remains = port_remains(layer.output_ports[i], is_named);
    if (!remains.empty()) record.outputs.push_back({position, std::move(remains)});
  }
}

}  // namespace graft::openvino::detail
