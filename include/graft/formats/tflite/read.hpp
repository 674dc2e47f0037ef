#pragma once

#include <filesystem>
#include <graft/core/mapped_file.hpp>
#include <graft/formats/tflite/detail/graph_reader.hpp>
#include <graft/formats/tflite/detail/read_file.hpp>
#include <graft/formats/tflite/detail/running/replay.hpp>
#include <graft/formats/tflite/target.hpp>
#include <graft/ir/detail/running_form.hpp>
#include <graft/ir/model.hpp>

namespace graft::tflite {
namespace detail {

inline Model model_of(FileSource source, CustomRows custom_rows) {
  Model model;
  GraphReader(source, custom_rows, model.graph()).read();
  model.set_target(make_target(source.file.format, custom_rows));
  const std::vector<Node> nodes = model.graph().nodes();
  if (why_frozen(source.file.model).empty() &&
      std::any_of(nodes.begin(), nodes.end(), [](Node node) { return node.is<op::Opaque>(); })) {
    model.user_data().set(graft::detail::ir::RunningForm{
        [=](Model& copy) { return running::Replay::adopt(copy, custom_rows); }});
  }
  model.user_data().set(std::move(source));
  return model;
}

inline Model read_model(const Bytes& bytes, CustomRows custom_rows) {
  return model_of({read_file(bytes)}, custom_rows);
}

inline Model read_model(const std::filesystem::path& path, CustomRows custom_rows) {
  const MappedFile file(path);
  try {
    return model_of({read_file({file.text(), file.owner()}), absolute(path)}, custom_rows);
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

}  // namespace detail

/// Verifies and reads a TFLite or Circle model, whose weights stay in the mapped file. The graph is the first
/// subgraph. An operator that no node type holds exactly becomes an `op::Opaque`; `Ops` adds the types that
/// have a `row`. Throws an Error placed at the path.
template <class Ops = op::All>
Model read(const std::filesystem::path& path) {
  return detail::read_model(path, detail::custom_rows<Ops>);
}

/// The same from `bytes`, which `owner` keeps alive.
template <class Ops = op::All>
Model read(std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return detail::read_model(detail::Bytes{text, std::move(owner)}, detail::custom_rows<Ops>);
}

}  // namespace graft::tflite
