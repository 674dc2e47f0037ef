#pragma once

// Putting a model and its side file on disk, so that the path holds a whole model at every moment.

#include <graft/core/detail/draft_file.hpp>
#include <graft/formats/onnx/detail/graph_writer.hpp>

namespace graft::onnx::detail {

namespace fs = std::filesystem;

inline void check_size(const EncodedModel& encoded, std::string_view remedy) {
  if (encoded.size() > max_message_size)
    fail("the model takes ", encoded.size(), " bytes, over ONNX's 2 GB", remedy);
}

template <class Encoded>
void stream(const Encoded& encoded, DraftFile& file) {
  encoded.for_each_piece([&](std::string_view piece) { file.write(piece); });
}

inline fs::file_status status_of(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored);
}

/// Even by a link that leads nowhere.
inline bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

/// A folder, a device or a pipe.
inline bool is_special(const fs::path& path) {
  return fs::exists(status_of(path)) && !fs::is_regular_file(status_of(path));
}

inline bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

/// The first of NAME.data, NAME.1.data, ... that `accept`s.
template <class Accept>
fs::path side_path(const fs::path& path, Accept&& accept) {
  fs::path side = path.string() + ".data";
  for (int number = 1; !accept(side); ++number) side = cat(path.string(), ".", number, ".data");
  return side;
}

/// Whether replacing `side` would take the weights from an input that stays.
inline bool belongs_to_input(const fs::path& side, const fs::path& path, const ModelSource* source) {
  if (source == nullptr || would_replace(path, source->file->path)) return false;
  const auto& used = source->file->side_files;
  return std::any_of(used.begin(), used.end(),
                     [&](const fs::path& file) { return is_same_file(file, side); });
}

/// A file that is removed unless it is kept.
class Provisional {
 public:
  explicit Provisional(fs::path path) : path_(std::move(path)) {}
  Provisional(const Provisional&) = delete;
  Provisional& operator=(const Provisional&) = delete;
  ~Provisional() {
    if (!path_.empty()) ::unlink(path_.c_str());
  }

  const fs::path& path() const { return path_; }
  void keep() { path_.clear(); }

 private:
  fs::path path_;
};

/// Writes a draft of a model that refers to `side`, and gives the contents of that.
[[gnu::cold]] inline SideFile draft_model(const Model& model, const OperatorTable& table,
                                          const fs::path& side, DraftFile& file) {
  SideFile contents(side.filename().string());
  const EncodedModel encoded(model, table, &contents);
  check_size(encoded, " even without its weights");
  stream(encoded, file);
  file.close();
  return contents;
}

/// The model at `path` may be using `side`, and two files cannot be replaced at once. So the new model goes
/// in first with its weights under a spare name, and they take their proper name when nothing uses that.
[[gnu::cold]] inline void replace_pair(const Model& model, const OperatorTable& table, DraftFile& final_model,
                                       DraftFile& weights) {
  const fs::path& path = final_model.path();
  Provisional spare(
      side_path(path, [&](const fs::path& one) { return one != weights.path() && !is_taken(one); }));
  DraftFile interim_model(path, Symlink::replaced);
  draft_model(model, table, spare.path(), interim_model);
  std::error_code error;
  fs::create_hard_link(weights.location(), spare.path(), error);
  if (error) fs::copy_file(weights.location(), spare.path(), error);
  if (error) throw file_error(weights.path(), "write", error.value());
  interim_model.commit();
  const fs::path in_use = spare.path();
  spare.keep();
  weights.commit();
  final_model.commit();
  ::unlink(in_use.c_str());
}

[[gnu::cold]] inline void save_with_side_file(const Model& model, const OperatorTable& table,
                                              const fs::path& path) {
  const auto* source = model.user_data().get<ModelSource>();
  const fs::path side = side_path(
      path, [&](const fs::path& one) { return !is_special(one) && !belongs_to_input(one, path, source); });
  // Writing through a link would leave its target without these weights.
  DraftFile file(path, Symlink::replaced);
  const SideFile side_file = draft_model(model, table, side, file);
  if (side_file.contents().size() == 0) return file.commit();
  DraftFile weights(side, Symlink::replaced);
  stream(side_file.contents(), weights);
  weights.close();
  if (is_taken(path)) return replace_pair(model, table, file, weights);
  weights.commit();
  Provisional written(side);
  file.commit();
  written.keep();
}

inline void save(const Model& model, const OperatorTable& table, const fs::path& path) {
  const auto* source = model.user_data().get<ModelSource>();
  const bool is_stream = is_special(path);
  if (!is_stream && source != nullptr && !source->file->side_files.empty())
    return save_with_side_file(model, table, path);
  const EncodedModel encoded(model, table, nullptr);
  if (!is_stream && encoded.size() > max_message_size) return save_with_side_file(model, table, path);
  check_size(encoded, ": write it to a regular file");
  DraftFile file(path, Symlink::followed);
  stream(encoded, file);
  file.commit();
}

}  // namespace graft::onnx::detail
