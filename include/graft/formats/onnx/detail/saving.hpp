#pragma once

// Putting a model on disk, with a side file if it needs one.

#include <filesystem>
#include <graft/core/output_file.hpp>
#include <graft/formats/detail/side_files.hpp>
#include <graft/formats/onnx/detail/graph_writer.hpp>
#include <span>
#include <string>
#include <vector>

namespace graft::onnx::detail {

inline void check_size(const EncodedModel& encoded, std::string_view remedy) {
  if (encoded.size() > max_message_size)
    fail("the model takes ", encoded.size(), " bytes, over ONNX's 2 GB", remedy);
}

template <class File>
void stream(const EncodedModel& encoded, File& file, std::string_view remedy) {
  check_size(encoded, remedy);
  encoded.for_each_piece([&](std::string_view piece) { file.write(piece); });
}

[[gnu::cold]] inline void save_with_side_file(const Model& model, const OperatorTable& table,
                                              const std::filesystem::path& path) {
  const std::string usual_name = path.filename().string() + ".data";
  SideFile weights(usual_name);
  const EncodedModel usual(model, table, &weights);
  std::vector<SideContents> sides;
  if (!weights.empty()) sides.push_back({usual_name, weights.pieces()});
  write_with_side_files(path, sides, [&](std::span<const std::string> names, DraftFile& file) {
    constexpr std::string_view remedy = " even without its weights";
    if (names.empty() || names[0] == usual_name) return stream(usual, file, remedy);
    SideFile renamed(names[0]);
    stream(EncodedModel(model, table, &renamed), file, remedy);
  });
}

inline void save(const Model& model, const OperatorTable& table, const std::filesystem::path& path) {
  const auto* source = model.user_data().get<ModelSource>();
  const bool has_folder = !os::is_stream(path);
  if (source != nullptr && !source->file->side_files.empty()) {
    keep_side_files_of(source->file->path, source->file->side_files, path);
    if (has_folder) return save_with_side_file(model, table, path);
  }
  const EncodedModel encoded(model, table, nullptr);
  if (has_folder && encoded.size() > max_message_size) return save_with_side_file(model, table, path);
  OutputFile file(path);
  stream(encoded, file, ": write it to a regular file");
  file.commit();
}

}  // namespace graft::onnx::detail
