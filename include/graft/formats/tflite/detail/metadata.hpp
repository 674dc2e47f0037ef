#pragma once

// Keeping a model's metadata true when a subgraph has changed.

#include <graft/formats/tflite/detail/frozen.hpp>
#include <graft/formats/tflite/detail/numbered_tables.hpp>
#include <graft/formats/tflite/detail/releases.hpp>
#include <graft/formats/tflite/detail/tensors.hpp>

namespace graft::tflite::detail {

/// Gives an entry a buffer of its own, since it may have shared one.
inline void set_metadata(Table& entry, std::string bytes, Table& model) {
  entry.set("buffer", std::ssize(model.tables("buffers")));
  model.add("buffers").set_bytes("data", std::move(bytes));
}

inline void add_metadata(std::string name, std::string bytes, Table& model) {
  Table entry(schema::metadata);
  entry.set_bytes("name", std::move(name));
  set_metadata(entry, std::move(bytes), model);
  model.put("metadata").tables.push_back(std::move(entry));
}

/// It never falls, since the converter may have known of a need that graft does not.
inline std::string raised_runtime_version(std::string_view stated, const File& file) {
  constexpr std::size_t field_size = 16;
  Release needed;
  for (const Table& code : file.model.tables("operator_codes"))
    needed = std::max(needed,
                      first_release(operator_name(builtin_code(code, file.format)), code.scalar("version")));
  if (needed <= Release::parse(stated)) return std::string(stated);
  std::string text = needed.text();
  text.resize(field_size);
  return text;
}

/// What an entry must hold now. Nothing if it has to go: a plan of memory, which runtimes can do without, or
/// a table that none can read.
inline std::optional<std::string> updated_metadata(std::string_view name, std::string_view bytes,
                                                   const File& file, std::size_t subgraph,
                                                   const Lineage& lineage) {
  if (name == "CIRCLE_TRAINING")
    fail("a model with ", name, " cannot be changed, since that numbers its operators");
  if (name == memory_plan_name || name == "ONE_execution_plan_table") return std::nullopt;
  if (name == "min_runtime_version") return raised_runtime_version(bytes, file);
  if (name == "model_control_dependencies") return renumbered_dependencies(bytes, subgraph, lineage);
  if (name == "ONE_op_table" && subgraph == 0) return renumbered_op_table(bytes, lineage);
  return std::string(bytes);
}

/// The model must have no unused operator codes.
inline void update_metadata(File& file, std::size_t subgraph, const Lineage& lineage) {
  Table& model = file.model;
  if (const std::string why = why_frozen(model); !why.empty()) fail("a model ", why, " cannot be changed");
  if (!model.has("metadata")) return;
  std::vector<Table> kept;
  std::vector<Bits> listed = model.scalars("metadata_buffer");
  for (Table& entry : std::vector(std::move(model.put("metadata").tables))) {
    const Bits buffer = entry.scalar("buffer");
    const Bytes before = data_of(entry, model);
    std::optional<std::string> after =
        updated_metadata(entry.bytes("name"), before.view, file, subgraph, lineage);
    if (!after) {
      std::erase(listed, buffer);
      continue;
    }
    if (*after != before.view) set_metadata(entry, std::move(*after), model);
    std::replace(listed.begin(), listed.end(), buffer, entry.scalar("buffer"));
    kept.push_back(std::move(entry));
  }
  model.put("metadata").tables = std::move(kept);
  if (model.has("metadata_buffer")) model.set_scalars("metadata_buffer", listed);
}

}  // namespace graft::tflite::detail
