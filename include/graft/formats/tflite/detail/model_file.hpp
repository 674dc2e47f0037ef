#pragma once

// A model as a whole File: its graph, and all that the source holds around it.

#include <graft/formats/tflite/detail/convert.hpp>
#include <graft/formats/tflite/detail/graph_writer.hpp>
#include <graft/formats/tflite/detail/metadata.hpp>
#include <graft/ir/model.hpp>
#include <map>

namespace graft::tflite::detail {

/// Drops the entries of one of the model's lists that no user's `field` refers to. The first `fixed` stay.
inline void drop_unused(Table& model, std::string_view list, const std::vector<Table*>& users,
                        std::string_view field, std::size_t fixed) {
  std::vector<Table> entries = std::move(model.put(list).tables);
  std::vector<Bits> places(entries.size());
  std::fill_n(places.begin(), std::min(fixed, places.size()), 1);
  const auto place_of = [&](const Table* user) -> Bits& {
    return places.at(static_cast<std::size_t>(user->scalar(field)));
  };
  for (const Table* user : users) place_of(user) = 1;
  std::vector<Table> kept;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (std::exchange(places[i], std::ssize(kept)) != 0) kept.push_back(std::move(entries[i]));
  }
  for (Table* user : users) user->set(field, place_of(user));
  model.put(list).tables = std::move(kept);
}

inline std::vector<Table*> in_all_subgraphs(Table& model, std::string_view list) {
  std::vector<Table*> all;
  for (Table& subgraph : model.put("subgraphs").tables) {
    for (Table& entry : subgraph.put(list).tables) all.push_back(&entry);
  }
  return all;
}

/// Signatures share their weights, and still should once each has had them rewritten alike.
inline void share_equal_buffers(Table& model) {
  std::map<std::string_view, Bits> first_holders;
  for (Table* tensor : in_all_subgraphs(model, "tensors")) {
    const std::string_view data = data_of(*tensor, model).view;
    if (data.empty() || tensor->scalar("is_variable") != 0) continue;
    tensor->set("buffer", first_holders.try_emplace(data, tensor->scalar("buffer")).first->second);
  }
}

inline void drop_unused_buffers(Table& model) {
  std::vector<Table*> users = in_all_subgraphs(model, "tensors");
  if (model.has("metadata")) {
    for (Table& entry : model.put("metadata").tables) users.push_back(&entry);
  }
  // The retired list of metadata buffers gets stand-in entries, so that it is renumbered too.
  std::vector<Bits> listed = model.scalars("metadata_buffer");
  std::erase_if(listed,
                [&](Bits index) { return index < 0 || index >= std::ssize(model.tables("buffers")); });
  std::vector<Table> stand_ins(listed.size(), Table(schema::metadata));
  for (std::size_t i = 0; i < listed.size(); ++i) {
    stand_ins[i].set("buffer", listed[i]);
    users.push_back(&stand_ins[i]);
  }
  drop_unused(model, "buffers", users, "buffer", 1);
  for (std::size_t i = 0; i < listed.size(); ++i) listed[i] = stand_ins[i].scalar("buffer");
  if (model.has("metadata_buffer")) model.set_scalars("metadata_buffer", listed);
}

/// Weights go after the FlatBuffer if they would not fit inside. Runtimes look for metadata only inside.
inline void place_weights(Table& model) {
  constexpr std::size_t most_inside = flatbuffer_limit - (std::size_t{1} << 27);
  std::vector<Table>& buffers = model.put("buffers").tables;
  std::size_t total = 0;
  for (const Table& buffer : buffers) total += buffer.bytes("data").size();
  if (total <= most_inside) return;
  std::vector<Bits> staying = model.scalars("metadata_buffer");
  for (const Table& entry : model.tables("metadata")) staying.push_back(entry.scalar("buffer"));
  std::sort(staying.begin(), staying.end());
  for (Table& buffer : buffers) {
    if (buffer.bytes("data").empty() ||
        std::binary_search(staying.begin(), staying.end(), &buffer - buffers.data()))
      continue;
    Bytes data = contents(buffer);
    buffer.erase("data");
    buffer.set_outside("offset", std::move(data));
  }
  if (!has_metadata(model, "buffer_location")) add_metadata("buffer_location", "outside flatbuffers", model);
}

inline FileSource empty_source(Format format) {
  constexpr Bits schema_version = 3;
  FileSource source{File(format)};
  source.file.model.set("version", schema_version);
  source.file.model.add("subgraphs");
  return source;
}

/// In the user data of a model that is to get a signature if it has none.
struct WantsSignature {};

/// For the first subgraph, under the names of its tensors.
inline void add_signature(Table& model) {
  Table signature(schema::signature);
  signature.set_bytes("signature_key", "serving_default");
  const Table& subgraph = model.tables("subgraphs")[0];
  for (const char* list : {"inputs", "outputs"}) {
    signature.put(list);
    for (const Bits index : subgraph.scalars(list)) {
      Table& entry = signature.add(list);
      entry.set_bytes("name", std::string(subgraph.tables("tensors").begin()[index].bytes("name")));
      entry.set("tensor_index", index);
    }
  }
  model.put("signature_defs").tables.push_back(std::move(signature));
}

inline File model_file(const Model& model, Format format, CustomRows custom_rows) {
  const FileSource empty = empty_source(format);
  const auto* read = model.user_data().get<FileSource>();
  const FileSource& source = read != nullptr ? *read : empty;
  File file = converted(source.file, format);
  Bodies bodies(file.model.tables("subgraphs").size());
  const std::optional<Lineage> changes =
      GraphWriter(model.graph(), source, custom_rows, file, bodies).write();
  while (const std::optional<Model> body = bodies.take()) {
    file.model.add("subgraphs");
    const FileSource blank{file, {}, file.model.tables("subgraphs").size() - 1};
    GraphWriter(body->graph(), blank, custom_rows, file, bodies, true).write();
  }
  if (changes || format != source.file.format)
    drop_unused(file.model, "operator_codes", in_all_subgraphs(file.model, "operators"), "opcode_index", 0);
  if (changes) {
    update_metadata(file, source.subgraph, *changes);
    if (file.model.tables("subgraphs").size() > 1) share_equal_buffers(file.model);
    drop_unused_buffers(file.model);
  }
  for (const Table& code : file.model.tables("operator_codes")) {
    if (const Bits number = builtin_code(code, Format::circle);
        number < 0 && format != source.file.format && format == Format::tflite)
      fail("only Circle has ", operator_name(number));
  }
  if (model.user_data().has<WantsSignature>() && file.model.tables("signature_defs").empty()) {
    add_signature(file.model);
    file.is_changed = true;
  }
  place_weights(file.model);
  return file;
}

}  // namespace graft::tflite::detail
