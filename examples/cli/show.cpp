#include <graft/ir/dot.hpp>
#include <graft/ir/print.hpp>

#include "commands.hpp"
#include "model_file.hpp"

cli::ShowResult cli::show(const ShowArguments& arguments) {
  const graft::Model model = load(arguments.model);
  const graft::FuncGraph graph = model.graph();
  ShowResult result;
  result.format = model.target().format();
  result.version = model.target().version();
  for (const graft::Node input : graph.parameters())
    result.inputs.push_back({std::string(input.name()), to_string(input.type())});
  for (std::size_t i = 0; i < graph.outputs().size(); ++i)
    result.outputs.push_back({graph.output_names()[i], to_string(graph.outputs()[i].type())});
  result.operators = census(model);
  for_each_node(graph, [&](graft::Node node) {
    if (const auto constant = node.as<graft::Constant>()) result.weight_bytes += constant->bytes().size();
    if (const auto input = node.as<graft::Parameter>())
      result.weight_bytes += input.default_value().bytes().size();
  });
  result.is_dot = arguments.dot;
  result.graph = arguments.dot ? to_dot(graph) : to_string(graph);
  return result;
}
