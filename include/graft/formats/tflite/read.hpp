#pragma once

#include <filesystem>
#include <graft/core/mapped_file.hpp>
#include <graft/formats/tflite/detail/graph_reader.hpp>
#include <graft/formats/tflite/detail/read_file.hpp>
#include <graft/formats/tflite/target.hpp>
#include <graft/ir/model.hpp>

namespace graft::tflite {

/// Reads a TFLite or Circle model from `bytes`, which `owner` keeps alive, after verifying them. The graph is
/// the first subgraph. An operator that no node type holds exactly becomes an `op::Opaque`.
inline Model read(std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
  const detail::Bytes whole{{reinterpret_cast<const char*>(bytes.data()), bytes.size()}, std::move(owner)};
  if (whole.view.starts_with("version https://git-lfs"))
    detail::fail("this is a Git LFS pointer, not the model: fetch it with 'git lfs pull'");
  detail::FileSource source{detail::read_file(whole), whole};
  Model model;
  detail::GraphReader(source, model.graph()).read();
  model.set_target(target(source.file.format));
  model.user_data().set(std::move(source));
  return model;
}

/// The same from a file, in which the weights stay mapped. Throws an Error placed at the path.
inline Model read(const std::filesystem::path& path) {
  const MappedFile file(path);
  try {
    return read(file.bytes(), file.owner());
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

}  // namespace graft::tflite
