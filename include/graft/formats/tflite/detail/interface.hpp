#pragma once

#include <graft/formats/tflite/detail/metadata.hpp>
#include <graft/formats/tflite/detail/source.hpp>
#include <graft/ir/model.hpp>

namespace graft::tflite::detail {

/// A signature keeps its own names for the tensors that stay.
inline void restate_entries(std::vector<Table>& entries, std::span<const Bits> tensors,
                            const Table& subgraph) {
  const std::vector<Table> old = std::exchange(entries, {});
  const auto names = [](Bits tensor) {
    return [=](const Table& entry) { return entry.scalar("tensor_index") == tensor; };
  };
  for (const Bits tensor : tensors) {
    std::copy_if(old.begin(), old.end(), std::back_inserter(entries), names(tensor));
    if (std::any_of(old.begin(), old.end(), names(tensor))) continue;
    Table& entry = entries.emplace_back(schema::tensor_map);
    entry.set_bytes("name",
                    std::string(subgraph.tables("tensors")[static_cast<std::size_t>(tensor)].bytes("name")));
    entry.set("tensor_index", tensor);
  }
}

/// Brings what was kept of the file in line with the inputs and outputs of `part`, which was cut from
/// `whole`.
inline void restate_interface(Model& part, const Model& whole) {
  const auto* old = part.user_data().get<FileSource>();
  if (old == nullptr) return;
  const Operands old_outputs = whole.graph().outputs();
  if (std::any_of(old_outputs.begin(), old_outputs.end(), is_state_output))
    fail("it has state, which a part of it could not keep");
  if (const std::string why = why_frozen(old->file.model); !why.empty()) fail("it is a model ", why);
  FileSource source = *old;
  Table& subgraph = source.file.model.put("subgraphs").tables[source.subgraph];
  const auto tensor_of = [&](Node value, std::string_view name) -> Bits {
    const NodeSource* read = old->find(value);
    if (value.is<Parameter>() && read != nullptr) return read->tensors.at(0);
    const std::span tensors = subgraph.tables("tensors");
    const auto found = std::find_if(tensors.begin(), tensors.end(),
                                    [&](const Table& one) { return one.bytes("name") == name; });
    if (found == tensors.end()) fail(quote(name), " is no tensor of the file");
    return found - tensors.begin();
  };
  std::vector<Bits> inputs, outputs;
  for (const Parameter input : part.graph().parameters()) {
    inputs.push_back(tensor_of(input, input.name()));
    if (old->find(input) != nullptr) continue;
    source.nodes.resize(
        std::max<std::size_t>(source.nodes.size(), input.id_through_copies() + std::size_t{1}));
    source.nodes[input.id_through_copies()] = {.type = input.type(), .tensors = {inputs.back()}};
    subgraph.put("tensors").tables[static_cast<std::size_t>(inputs.back())].set("buffer", 0);
  }
  for (std::size_t i = 0; i < part.graph().outputs().size(); ++i)
    outputs.push_back(tensor_of(part.graph().outputs()[i], part.graph().output_names()[i]));
  subgraph.set_scalars("inputs", inputs);
  subgraph.set_scalars("outputs", outputs);
  if (source.file.model.has("signature_defs")) {
    // Putting a field that is there already moves no other.
    for (Table& signature : source.file.model.put("signature_defs").tables) {
      if (signature.scalar("subgraph_index") != static_cast<Bits>(source.subgraph)) continue;
      restate_entries(signature.put("inputs").tables, inputs, subgraph);
      restate_entries(signature.put("outputs").tables, outputs, subgraph);
    }
  }
  if (source.file.model.has("metadata")) {
    // The first describes the old inputs and outputs by their places, and a plan has their lifetimes.
    std::erase_if(source.file.model.put("metadata").tables, [](const Table& entry) {
      return is_among(entry.bytes("name"), {"TFLITE_METADATA", memory_plan_name, "ONE_execution_plan_table"});
    });
  }
  source.file.is_changed = true;
  part.user_data().set(std::move(source));
}

}  // namespace graft::tflite::detail
