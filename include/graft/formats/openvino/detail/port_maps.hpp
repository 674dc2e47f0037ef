#pragma once

// Port maps to and from XML, where they refer to a body's layers by id.

#include <graft/formats/openvino/detail/wiring.hpp>
#include <graft/formats/openvino/port_map.hpp>

namespace graft::openvino::detail {

/// The ids of a body's Parameters and Results.
struct BodyIds {
  std::vector<std::int64_t> parameters;
  std::vector<std::int64_t> results;
};

/// "then_body" has "then_port_map".
inline std::string port_map_name(std::string_view body_name) {
  return cat(body_name.substr(0, body_name.rfind("body")), "port_map");
}

class PortMapReader {
 public:
  PortMapReader(const FileLayer& layer, std::string_view body_name) : layer_(layer) {
    const Element body = layer.element.child(std::string(body_name).c_str());
    for (const Element inner : body.child("layers").children("layer")) {
      const std::int64_t id = required_integer(text_at(inner, "id"), "a layer's id");
      if (same_word(text_at(inner, "type"), "Parameter")) ids_.parameters.push_back(id);
      if (same_word(text_at(inner, "type"), "Result")) ids_.results.push_back(id);
    }
    const Element entries = layer.element.child(port_map_name(body_name).c_str());
    if (body.empty() || entries.empty())
      fail("it has no ", body.empty() ? "" : "port map for its ", body_name);
    read_inputs(entries);
    read_outputs(entries);
    for (const Element edge : layer.element.child("back_edges").children("edge"))
      map_.back_edges.push_back({result(edge, "from-layer"), parameter(edge, "to-layer")});
  }

  const PortMap& port_map() const { return map_; }

 private:
  static std::int64_t external_id(Element entry) {
    return required_integer(text_at(entry, "external_port_id"), "external_port_id");
  }

  static std::optional<PortMap::Slicing> slicing_of(Element entry) {
    const Data data = data_of(entry);
    if (!data.has("axis")) return std::nullopt;
    const auto number = [&](std::string_view name, std::int64_t otherwise) {
      return data.get(name, otherwise);
    };
    return PortMap::Slicing{number("axis", 0), number("start", 0), number("end", -1), number("stride", 1),
                            number("part_size", 1)};
  }

  static std::size_t index_in(const std::vector<std::int64_t>& ids, Element entry, const char* attribute,
                              const char* type) {
    const std::int64_t id = required_integer(text_at(entry, attribute), attribute);
    const auto found = std::find(ids.begin(), ids.end(), id);
    if (found == ids.end()) fail(attribute, " is ", id, ", but the body has no such ", type);
    return static_cast<std::size_t>(found - ids.begin());
  }

  std::size_t parameter(Element entry, const char* attribute) const {
    return index_in(ids_.parameters, entry, attribute, "Parameter");
  }

  std::size_t result(Element entry, const char* attribute) const {
    return index_in(ids_.results, entry, attribute, "Result");
  }

  void read_inputs(Element entries) {
    std::vector<int> feeds(ids_.parameters.size());
    for (const Element entry : entries.children("input")) {
      const std::size_t index = parameter(entry, "internal_layer_id");
      const std::int64_t input = external_id(entry);
      if (input >= std::ssize(layer_.sources)) fail("its port map names input ", input, ", which it lacks");
      if (input >= 0) map_.inputs.push_back({static_cast<std::size_t>(input), index, slicing_of(entry)});
      if (input < 0) map_.iteration = index;
      feeds[index] += input >= 0 ? 1 : 0;
    }
    for (std::size_t i = 0; i < feeds.size(); ++i) {
      if (feeds[i] > 1 || (feeds[i] == 0 && map_.iteration != i))
        fail("its port map has ", feeds[i], " inputs for the Parameter with id ", ids_.parameters[i]);
    }
  }

  void read_outputs(Element entries) {
    std::vector<Element> exported;
    for (const Element entry : entries.children("output")) {
      if (external_id(entry) >= 0) exported.push_back(entry);
      if (external_id(entry) < 0) map_.condition = result(entry, "internal_layer_id");
    }
    std::sort(exported.begin(), exported.end(),
              [](Element a, Element b) { return external_id(a) < external_id(b); });
    if (exported.size() != layer_.output_ports.size())
      fail("it has ", layer_.output_ports.size(), " outputs, but its port map has ", exported.size());
    for (const Element entry : exported)
      map_.outputs.push_back({result(entry, "internal_layer_id"), slicing_of(entry)});
  }

  const FileLayer& layer_;
  BodyIds ids_;
  PortMap map_;
};

inline Element append_entry(Element entries, const char* kind, std::int64_t external_id,
                            std::int64_t layer_id, const std::optional<PortMap::Slicing>& slicing) {
  Element entry = entries.append_child(kind);
  entry.append_attribute("external_port_id") = external_id;
  entry.append_attribute("internal_layer_id") = layer_id;
  if (!slicing) return entry;
  entry.append_attribute("axis") = slicing->axis;
  entry.append_attribute("start") = slicing->start;
  entry.append_attribute("end") = slicing->end;
  entry.append_attribute("stride") = slicing->stride;
  entry.append_attribute("part_size") = slicing->part_size;
  return entry;
}

inline void write_port_map(Element layer, std::string_view body_name, const PortMap& map, const BodyIds& ids,
                           std::size_t input_count) {
  const Element entries = layer.append_child(port_map_name(body_name).c_str());
  for (const auto& [input, parameter, slicing] : map.inputs)
    append_entry(entries, "input", static_cast<std::int64_t>(input), ids.parameters.at(parameter), slicing);
  auto port = static_cast<std::int64_t>(input_count);
  for (const PortMap::Output& output : map.outputs)
    append_entry(entries, "output", port++, ids.results.at(output.result), output.slicing);
  if (map.iteration)
    set_text(append_entry(entries, "input", -1, ids.parameters.at(*map.iteration), {}), "purpose",
             "current_iteration");
  if (map.condition)
    set_text(append_entry(entries, "output", -1, ids.results.at(*map.condition), {}), "purpose",
             "execution_condition");
  if (map.back_edges.empty()) return;
  Element edges = layer.append_child("back_edges");
  for (const auto [result, parameter] : map.back_edges) {
    Element edge = edges.append_child("edge");
    edge.append_attribute("from-layer") = ids.results.at(result);
    edge.append_attribute("to-layer") = ids.parameters.at(parameter);
  }
}

}  // namespace graft::openvino::detail
