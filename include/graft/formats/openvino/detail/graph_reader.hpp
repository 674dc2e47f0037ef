#pragma once

#include <graft/formats/openvino/detail/layer_reader.hpp>
#include <graft/ir/input_names.hpp>
#include <unordered_set>

namespace graft::openvino::detail {

class GraphReader {
 public:
  GraphReader(Reading& reading, Element graph, Builder& builder)
      : reading_(reading),
        element_(graph),
        builder_(builder),
        wiring_(graph),
        values_(wiring_.layers().size()) {
    reading_.shapes.compare_edges(wiring_.layers());
  }

  /// Gives the builder's graph the parameters, nodes and outputs.
  std::vector<Node> read_whole() {
    GraphRecord record;
    for (const std::size_t index : wiring_.all("Parameter")) {
      values_[index] = {at_layer(layer(index), [&] { return read_parameter(layer(index)); })};
      record.parameter_ids.push_back(layer(index).id);
    }
    read_layers();
    std::vector<Output> outputs;
    for (const std::size_t index : wiring_.all("Result")) {
      outputs.emplace_back(result_of(layer(index)), output_name(layer(index)));
      record.outputs.push_back(output_record(layer(index)));
    }
    for (std::size_t index = 0; index < values_.size(); ++index) {
      if (!layer(index).is_sink()) continue;
      outputs.emplace_back(values_[index].front(), std::string(layer(index).name()));
      record.outputs.emplace_back().is_sink = true;
    }
    if (outputs.empty()) fail("<", element_.name(), "> has no Result");
    builder_.outputs(outputs);
    record.remains = remains();
    if (reading_.depth == 0) record.unkept = find_unkept(element_);
    builder_.graph().user_data().set(std::move(record));
    return builder_.graph().outputs().to_vector();
  }

  /// Adds the nodes alone, and gives the results.
  std::vector<Node> read_inline(std::span<const Node> arguments) {
    const std::vector<std::size_t> parameters = wiring_.all("Parameter");
    if (parameters.size() != arguments.size())
      fail("the body has ", parameters.size(), " Parameters, not ", arguments.size());
    GraphRecord record;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const FileLayer& source = layer(parameters[i]);
      // A Loop's own parameter may come through a Cast.
      const Node own = arguments[i].is<op::Cast>() && arguments[i].graph() == builder_.graph()
                           ? arguments[i].input(0)
                           : arguments[i];
      if (own.graph() == builder_.graph() && own.label().empty()) own.set_label(source.name());
      record.inlined_parameters.emplace(lasting_name(own), EndRecord::of(source.element));
      values_[parameters[i]] = {arguments[i]};
    }
    read_layers();
    std::vector<Node> results;
    for (const std::size_t index : wiring_.all("Result")) {
      results.push_back(result_of(layer(index)));
      record.inlined_results.emplace(lasting_name(results.back()), EndRecord::of(layer(index).element));
    }
    record.remains = remains();
    // A graph that is being read whole gets its own record later.
    builder_.graph().user_data().set(std::move(record));
    return results;
  }

 private:
  const FileLayer& layer(std::size_t index) const { return wiring_.layers()[index]; }

  static std::vector<std::string> tensor_names(Element port) { return split_names(text_at(port, "names")); }

  /// Of several tensor names, the one that the layer has too.
  static std::string chosen_name(const std::vector<std::string>& names, std::string_view layer_name) {
    const bool has_layer_name = std::find(names.begin(), names.end(), layer_name) != names.end();
    return has_layer_name || names.empty() ? std::string(layer_name) : names.front();
  }

  Node read_parameter(const FileLayer& source) {
    Type type = reading_.shapes.parameter_type(source.element);
    if (source.output_ports.size() != 1) fail("it must have one output");
    const Element port = source.output_ports[0];
    const Element data = source.element.child("data");
    ValueRecord record{{}, std::string(source.name()), tensor_names(port), xml_text(port.child("rt_info"))};
    record.name =
        reading_.record.version < 11 ? record.label : chosen_name(record.tensor_names, record.label);
    record.element_type = text_at(data, "element_type");
    // In a body, sizes may change from one iteration to the next. A name with a plus would read as a sum.
    if (reading_.depth == 0 && record.name.find('+') == std::string::npos &&
        input_names_.insert(record.name).second)
      type = with_named_sizes(type, record.name);
    const Node parameter = builder_.parameter(record.name, type);
    parameter.set_label(record.label);
    parameter.set_metadata(metadata_of(source.element));
    LayerRecord details = record_own_parts(source.element);
    if (std::string remains = port_remains(port, true); !remains.empty())
      details.outputs.push_back({0, std::move(remains)});
    std::move(details).attach_to(parameter, source.type());
    OtherNames others{record.tensor_names};
    std::erase(others.names, record.name);
    if (!others.names.empty()) parameter.set_user_data(std::move(others));
    parameter.set_user_data(std::move(record));
    if (type.shape().has_rank()) parameter.set_user_data(declared_ranges(data));
    return parameter;
  }

  void read_layers() {
    std::vector<Node> made;
    for (const std::size_t index : wiring_.needed_in_order()) {
      const FileLayer& source = layer(index);
      if (source.is("Parameter") || source.is("Result")) continue;
      std::vector<Node> inputs;
      inputs.reserve(source.sources.size());
      for (const auto [from, port] : source.sources) inputs.push_back(value_at(from, port));
      reading_.shapes.compare_inputs(source, inputs);
      values_[index] = at_layer(source, [&] {
        return LayerReader(reading_, builder_.graph(), wiring_.layers(), index, std::move(inputs), made)
            .read();
      });
      for (std::size_t port = 0; port < source.output_ports.size(); ++port) {
        if (source.is_used[port] != 0) name_value(values_[index][port], source, port);
      }
    }
  }

  Node value_at(std::size_t index, std::size_t port) const {
    if (port >= values_[index].size())
      throw Error(layer(index).place(), cat("an edge starts at output ", port, ", which it cannot have"));
    return values_[index][port];
  }

  static void name_value(Node value, const FileLayer& source, std::size_t port) {
    if (!value.name().empty() || value.is<Parameter>()) return;
    std::vector<std::string> names = tensor_names(source.output_ports[port]);
    if (!names.empty()) value.set_name(chosen_name(names, source.name()));
    const Element notes = source.output_ports[port].child("rt_info");
    if (names.size() <= 1 && notes.empty()) return;
    value.set_user_data(ValueRecord{std::string(value.name()), std::string(value.label()), std::move(names),
                                    xml_text(notes)});
  }

  Node result_of(const FileLayer& result) const {
    if (result.sources.size() != 1) throw Error(result.place(), "it must have one input");
    return value_at(result.sources[0].layer, result.sources[0].port);
  }

  /// Without a tensor name, and in version 10, an output goes by the layer that computes it.
  std::string output_name(const FileLayer& result) const {
    const auto [from, port] = result.sources[0];
    const FileLayer& producer = layer(from);
    std::vector<std::string> names = split_names(text_at(result.element, "output_names"));
    if (names.empty()) names = tensor_names(producer.output_ports[port]);
    if (!names.empty() && reading_.record.version >= 11) return chosen_name(names, producer.name());
    return producer.output_ports.size() > 1 ? cat(producer.name(), ".", port) : std::string(producer.name());
  }

  OutputRecord output_record(const FileLayer& result) const {
    const auto [from, port] = result.sources[0];
    const Element source_port = layer(from).output_ports[port];
    OutputRecord record;
    record.id = result.id;
    record.result = EndRecord::of(result.element);
    record.port = cat(from, ":", port);
    record.is_parameter = layer(from).is("Parameter");
    record.tensor_names = tensor_names(source_port);
    record.port_notes = xml_text(source_port.child("rt_info"));
    return record;
  }

  std::string remains() const {
    for (const Element child : element_.children()) {
      if (is_among(child.name(), {"layers", "edges"})) continue;
      for (const Element mean : weight_references(child))
        reading_.record.weights.range(text_at(mean, "offset"), text_at(mean, "size"));
    }
    return remains_of(element_, {"layers", "edges"});
  }

  Reading& reading_;
  Element element_;
  Builder& builder_;
  Wiring wiring_;
  /// For each layer, its outputs.
  std::vector<std::vector<Node>> values_;
  std::unordered_set<std::string> input_names_;
};

inline std::vector<Node> read_nested_graph(Reading& outer, Element body, Builder& builder,
                                           std::optional<std::span<const Node>> arguments) {
  constexpr int deepest_nesting = 64;
  Reading inner = outer;
  if (++inner.depth > deepest_nesting) fail("bodies are nested more than ", deepest_nesting, " deep");
  GraphReader reader(inner, body, builder);
  std::vector<Node> results = arguments ? reader.read_inline(*arguments) : reader.read_whole();
  outer.highest_opset = inner.highest_opset;
  return results;
}

}  // namespace graft::openvino::detail
