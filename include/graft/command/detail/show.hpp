#pragma once

// `graft show`

#include <graft/command/detail/input_options.hpp>
#include <graft/command/detail/printing.hpp>
#include <graft/ir/dot.hpp>
#include <graft/ir/print.hpp>
#include <graft/toolkit/files.hpp>
#include <graft/toolkit/layers.hpp>
#include <graft/toolkit/optimize.hpp>

namespace graft::detail::cli {

struct ShowArguments {
  std::string model;
  InputArguments inputs;
  bool dot = false;
};

struct ShowResult {
  Model model;
  OperatorCounts operators = {};
  std::vector<LayerSummary> layers = {};
  bool is_dot = false;
};

inline ShowResult show_command(const ShowArguments& arguments, Extension extension) {
  ShowResult result{.model = load(arguments.model, extension), .is_dot = arguments.dot};
  Model& model = result.model;
  in_file(arguments.model, [&] {
    const std::vector<InputShape> shapes = requested_shapes(arguments.inputs, model);
    if (!shapes.empty()) optimize(model, {.passes = {"none"}, .input_shapes = shapes}, extension);
    result.operators = count_saved_operators(model, extension);
    result.layers = summarize_layers(model);
  });
  return result;
}

inline std::size_t weight_bytes(FuncGraph graph) {
  std::size_t bytes = 0;
  for_each_node(graph, [&](Node node) {
    if (const auto constant = node.as<Constant>()) bytes += constant->bytes().size();
    if (const auto input = node.as<Parameter>()) bytes += input.default_value().bytes().size();
  });
  return bytes;
}

inline LayerSummary sum_of(const std::vector<LayerSummary>& layers) {
  LayerSummary sum;
  for (const LayerSummary& layer : layers) {
    sum.parameters += layer.parameters;
    sum.multiply_adds += layer.multiply_adds;
    sum.is_exact = sum.is_exact && layer.is_exact;
  }
  return sum;
}

inline Json json_of(const LayerSummary& layer) {
  const Json count = layer.multiply_adds < 0x1p63 ? Json(static_cast<std::int64_t>(layer.multiply_adds))
                                                  : Json(layer.multiply_adds);
  return {{"parameters", layer.parameters}, {"multiply_adds", count}, {"exact", layer.is_exact}};
}

inline Json json_of(const std::vector<LayerSummary>& layers) {
  Json list = Json::array();
  for (const LayerSummary& layer : layers) {
    list.push_back({{"name", layer.name}, {"op", layer.op}, {"type", to_string(layer.call.type())}});
    list.back().update(json_of(layer));
  }
  return list;
}

inline void print_layers(const std::vector<LayerSummary>& layers) {
  constexpr std::string_view row = "{:>12} {:>16}  {:<24} {:<28} {}\n";
  const auto work = [](const LayerSummary& layer) {
    return fmt::format("{:.0f}{}", layer.multiply_adds, layer.is_exact ? "" : "+");
  };
  fmt::print(row, "parameters", "multiply-adds", "operator", "type", "name");
  for (const LayerSummary& layer : layers) {
    fmt::print(row, layer.parameters != 0 ? cat(layer.parameters) : "",
               layer.multiply_adds != 0 ? work(layer) : "", printable(layer.op),
               printable(to_string(layer.call.type())), printable(layer.name));
  }
  const LayerSummary sum = sum_of(layers);
  fmt::print("{:>12} {:>16}  total\n", sum.parameters, work(sum));
  if (!sum.is_exact) fmt::print("+ counts a size that is not fixed as 1; --input-shape and --dim fix them\n");
}

inline void print(const ShowResult& result, bool as_json) {
  const FuncGraph graph = result.model.graph();
  const Target& format = result.model.format();
  std::vector<Port> inputs, outputs;
  for (const Node input : graph.parameters())
    inputs.push_back({std::string(input.name()), to_string(input.type())});
  for (std::size_t i = 0; i < graph.outputs().size(); ++i)
    outputs.push_back({graph.output_names()[i], to_string(graph.outputs()[i].type())});
  const std::string listing = result.is_dot ? to_dot(graph) : to_string(graph);
  if (as_json) {
    return print_json({{"format", format.format()},
                       {"version", format.version()},
                       {"inputs", json_of(inputs)},
                       {"outputs", json_of(outputs)},
                       {"nodes", total(result.operators)},
                       {"operators", result.operators},
                       {"weight_bytes", weight_bytes(graph)},
                       {"layers", json_of(result.layers)},
                       {"totals", json_of(sum_of(result.layers))},
                       {result.is_dot ? "dot" : "graph", listing}});
  }
  if (!result.is_dot) {
    fmt::print("format   {} {}\nweights  {} bytes\nnodes    {}\n", format.format(), format.version(),
               weight_bytes(graph), total(result.operators));
    for (const auto& [name, count] : result.operators) fmt::print("{:>8} {}\n", count, printable(name));
    print_ports("input", inputs);
    print_ports("output", outputs);
    fmt::print("\n");
    print_layers(result.layers);
    fmt::print("\n");
  }
  fmt::print("{}", listing);
}

inline void add_show(CLI::App& app, Extension extension) {
  auto [command, arguments] =
      add_command<ShowArguments>(app, "show", "Print a summary of a model, and its graph",
                                 [=](const auto& given) { return show_command(given, extension); });
  add_path(command, "model", arguments.model, "The model to show")->required();
  add_shape_options(command, arguments.inputs);
  command.add_flag("--dot", arguments.dot, "Print the graph for Graphviz instead");
}

}  // namespace graft::detail::cli
