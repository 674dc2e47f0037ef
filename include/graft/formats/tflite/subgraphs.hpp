#pragma once

// A model's graph is one subgraph of its file. These reach the others.

#include <graft/formats/tflite/read.hpp>
#include <graft/formats/tflite/write.hpp>
#include <set>

namespace graft::tflite {
namespace detail {

inline Model model_at(const Model& model, std::size_t subgraph, CustomRows custom_rows) {
  const auto* source = model.user_data().get<FileSource>();
  File file = model_file(model, own_format(model), custom_rows);
  Model opened = model_of({std::move(file), source != nullptr ? source->path : "", subgraph}, custom_rows);
  if (!model.target().is_format() && !model.target().format().empty()) opened.set_target(model.target());
  return opened;
}

}  // namespace detail

/// The subgraphs that a runtime can start from, in order: the first, and those that signatures name.
inline std::vector<std::size_t> entry_subgraphs(const Model& model) {
  std::vector<std::size_t> entries{0};
  const auto* source = model.user_data().get<detail::FileSource>();
  if (source == nullptr) return entries;
  const auto signatures = source->file.model.tables("signature_defs");
  for (std::size_t number = 1; number < source->file.model.tables("subgraphs").size(); ++number) {
    const auto starts_here = [&](const detail::Table& signature) {
      return static_cast<std::size_t>(signature.scalar("subgraph_index")) == number;
    };
    if (std::any_of(signatures.begin(), signatures.end(), starts_here)) entries.push_back(number);
  }
  return entries;
}

/// The conditions and bodies of the file's WHILE operators and the branches of its IF operators, in order.
inline std::vector<std::size_t> body_subgraphs(const Model& model) {
  const auto* source = model.user_data().get<detail::FileSource>();
  if (source == nullptr) return {};
  const auto subgraphs = source->file.model.tables("subgraphs");
  std::set<std::size_t> bodies;
  for (const detail::Table& subgraph : subgraphs) {
    for (const detail::Table& operation : subgraph.tables("operators")) {
      const detail::Table* options = operation.child("builtin_options");
      if (options == nullptr ||
          (options->schema().name != "WhileOptions" && options->schema().name != "IfOptions"))
        continue;
      for (const detail::Field& field : options->schema().fields())
        bodies.insert(static_cast<std::size_t>(options->scalar(field.name)));
    }
  }
  return {bodies.begin(), bodies.lower_bound(subgraphs.size())};
}

/// The same file, with the changes made so far, as a model whose graph is another of its subgraphs. Writing
/// that model writes them all. The body of a WHILE or an IF may be given other shapes than it declares, so
/// its inputs have unknown shapes. This simplifies each signature:
///
///     for (const std::size_t number : tflite::entry_subgraphs(model)) {
///       model = tflite::open_subgraph(model, number);
///       passes::simplify(model);
///     }
template <class Ops = op::All>
Model open_subgraph(const Model& model, std::size_t number) {
  return detail::model_at(model, number, detail::custom_rows<Ops>);
}

}  // namespace graft::tflite
