#pragma once

// A group of external buffers is named after the file that holds them, from the model's folder.

#include <graft/formats/detail/side_files.hpp>
#include <graft/formats/detail/weights_file.hpp>
#include <graft/formats/tflite/detail/file.hpp>
#include <map>

namespace graft::tflite::detail {

/// The files of a model read from `input` that have to be copied for it to find them from `output`.
class ExternalFiles {
 public:
  ExternalFiles(const Table& model, const std::filesystem::path& input, const std::filesystem::path& output) {
    if (input.empty() || &model.schema() != &schema::tflite_model) return;
    const auto groups = model.tables("external_buffer_groups");
    std::map<std::filesystem::path, std::size_t> copy_numbers;
    for (std::size_t group = 0; group < groups.size(); ++group) {
      const std::filesystem::path name = groups[group].bytes("name");
      const std::filesystem::path file = input.parent_path() / name;
      // A name that is no file is for the application to resolve.
      std::error_code missing;
      if (!is_regular_file(file, missing)) continue;
      graft::detail::formats::keep_side_files_of(input, std::span(&file, 1), output);
      if (equivalent(file, output.parent_path() / name, missing)) continue;
      const auto [entry, is_new] = copy_numbers.try_emplace(name, copies_.size());
      if (is_new)
        copies_.push_back({name.filename().string(),
                           {files_.emplace_back(graft::detail::formats::map_weights(input, name)).text()}});
      moved_groups_.emplace_back(group, entry->second);
    }
  }

  std::span<const graft::detail::formats::SideContents> copies() const { return copies_; }

  /// Has the file call the copies by these names.
  void rename(std::span<const std::string> names, File& file) const {
    for (const auto& [group, copy] : moved_groups_) {
      Table& entry = file.model.put("external_buffer_groups").tables[group];
      if (entry.bytes("name") == names[copy]) continue;
      entry.set_bytes("name", names[copy]);
      file.is_changed = true;
    }
  }

 private:
  std::vector<MappedFile> files_;
  std::vector<graft::detail::formats::SideContents> copies_;
  /// The numbers of a group and of its copy.
  std::vector<std::pair<std::size_t, std::size_t>> moved_groups_;
};

}  // namespace graft::tflite::detail
