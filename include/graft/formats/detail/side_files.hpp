#pragma once

// Writing a model together with the files of weights that it names.
//
// Any copy of any model may name a side file, so one with other bytes is never replaced or removed. The new
// ones go in first, under names that nothing else needs, and then one rename replaces the model.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <graft/core/detail/draft_file.hpp>
#include <graft/core/detail/hash.hpp>
#include <graft/formats/detail/file_state.hpp>
#include <graft/formats/detail/folder_lock.hpp>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graft::detail::formats {

/// The bytes of a side file, and the name that it gets if it can. That has no folder.
struct SideContents {
  std::string name;
  std::vector<std::string_view> pieces;
};

/// A side file that has found a name, and is on the disk there or as a draft.
class PendingSideFile {
 public:
  /// It takes neither the model's name nor one of `others`.
  [[gnu::cold]] PendingSideFile(const SideContents& contents, const std::filesystem::path& model,
                                std::span<const std::string> others) {
    const auto take = [&](const std::filesystem::path& name) {
      const auto is_alike = [&](const std::string& other) {
        return lower_case(other) == lower_case(name.string());
      };
      path_ = model.parent_path() / name;
      stamp_ = stamp_of(path_);
      return !is_alike(model.filename().string()) && std::none_of(others.begin(), others.end(), is_alike) &&
             (is_new() || holds_bytes(path_, contents.pieces));
    };
    if (!take(contents.name)) {
      std::uint64_t hash = hash_of(contents);
      while (!take(marked(contents.name, hash))) hash = mix(hash, 1);
    }
    if (is_plain_file(path_)) {
      sync_to_disk(path_, path_);
      return;
    }
    // `onnx.load` refuses links of either kind, and to replace one by the same bytes changes no model.
    const std::filesystem::path wanted = model.parent_path() / contents.name;
    std::error_code missing;
    draft_.emplace(path_, Symlink::replaced, is_regular_file(wanted, missing) ? wanted : model);
    for (const std::string_view piece : contents.pieces) draft_->write(piece);
    draft_->close_synced();
  }

  std::string name() const { return path_.filename().string(); }

  /// False if another writer has come between.
  bool put_in_place() {
    if (stamp_of(path_) != stamp_) return false;
    if (draft_ && is_new()) return was_created_ = draft_->rename_unless_taken();
    if (draft_) draft_->rename();
    return true;
  }

  /// Only under the lock that it was put in place under, so that no other model has come to name it.
  void withdraw() const {
    if (was_created_) os::remove_file(path_);
  }

 private:
  static std::uint64_t hash_of(const SideContents& contents) {
    std::uint64_t hash = 0;
    for (const std::string_view piece : contents.pieces)
      hash = mix(hash, std::hash<std::string_view>()(piece));
    return hash;
  }

  /// STEM.1a2b3c4d.EXTENSION
  static std::string marked(const std::filesystem::path& name, std::uint64_t hash) {
    std::string mark = ".";
    for (int shift = 28; shift >= 0; shift -= 4) mark += "0123456789abcdef"[(hash >> shift) % 16];
    return name.stem().string() + mark + name.extension().string();
  }

  static bool is_plain_file(const std::filesystem::path& path) {
    const FileStatus status = os::status_of(path, Symlink::replaced);
    return status.is_regular() && status.links == 1;
  }

  bool is_new() const { return stamp_ == Stamp(); }

  std::filesystem::path path_;
  Stamp stamp_ = {};
  std::optional<DraftFile> draft_;
  bool was_created_ = false;
};

/// False, with nothing changed, if a side file needs another name after all.
[[gnu::cold]] inline bool commit_together(DraftFile& model, std::list<PendingSideFile>& sides) {
  const FolderLock lock(model.path());
  const auto withdraw = [&] {
    for (const PendingSideFile& side : sides) side.withdraw();
  };
  try {
    if (!std::all_of(sides.begin(), sides.end(), [](PendingSideFile& side) { return side.put_in_place(); })) {
      withdraw();
      return false;
    }
    model.sync_folder();
    model.rename();
  } catch (...) {
    withdraw();
    throw;
  }
  model.sync_folder();
  return true;
}

/// Writes a model and its side files, whole or not at all. `write_model(names, file)` writes to a DraftFile a
/// model that calls the side files by those names. It is called again if another writer takes one of them.
template <class WriteModel>
void write_with_side_files(const std::filesystem::path& path, std::span<const SideContents> sides,
                           const WriteModel& write_model) {
  require_regular_file(path);
  for (;;) {
    // Writing through a link would leave its target without the side files.
    DraftFile model(path, Symlink::replaced);
    std::list<PendingSideFile> pending;
    std::vector<std::string> names;
    names.reserve(sides.size());
    for (const SideContents& side : sides) names.push_back(pending.emplace_back(side, path, names).name());
    write_model(std::span<const std::string>(names), model);
    model.close_synced();
    if (commit_together(model, pending)) return;
  }
}

/// Throws if writing to `output` would replace a side file of `input`, while that stays.
[[gnu::cold]] inline void keep_side_files_of(const std::filesystem::path& input,
                                             std::span<const std::filesystem::path> side_files,
                                             const std::filesystem::path& output) {
  for (const std::filesystem::path& side : side_files) {
    if (std::error_code missing; equivalent(output, side, missing) && !would_replace(output, input))
      fail("that file holds the weights of the model that was read");
  }
}

}  // namespace graft::detail::formats
