#pragma once

// New contents for a file, which lie beside it under a hidden name until they are whole.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <graft/core/detail/interrupts.hpp>
#include <graft/core/detail/system/files.hpp>
#include <string>
#include <string_view>

namespace graft::detail {

/// The first hidden name in `folder` that `create` does not find taken. Empty, with errno set, if it fails.
template <class Create>
std::filesystem::path create_hidden(const std::filesystem::path& folder, std::string_view extension,
                                    const Create& create) {
  for (int attempt = 0;; ++attempt) {
    std::filesystem::path path = folder / cat(".graft-", os::process_id(), "-", attempt, extension);
    if (create(path)) return path;
    if (errno != EEXIST) return {};
  }
}

/// Errors are placed at the path. Unless it is renamed, a draft is removed, also by an interrupt. A stream
/// has no draft, and gets the bytes directly.
class DraftFile {
 public:
  /// It gets the access rights of the file at `path`, or else of the one at `peer`.
  [[gnu::cold]] DraftFile(std::filesystem::path path, Symlink link, const std::filesystem::path& peer = {})
      : path_(std::move(path)) {
    if (os::is_stream(path_)) {
      file_ = os::open_stream(path_);
      if (!file_) throw file_error(path_, "write");
      return;
    }
    FileStatus old = os::status_of(path_);
    if (!old && errno != ENOENT) throw file_error(path_, "write");
    if (!old && !peer.empty()) old = os::status_of(peer);
    destination_ = link == Symlink::followed ? end_of_links(path_) : path_;
    const Uninterrupted until_remembered;
    location_ = create_hidden(destination_.parent_path(), ".part", [&](const std::filesystem::path& name) {
      file_ = os::File::create(name, static_cast<bool>(old));
      return static_cast<bool>(file_);
    });
    if (!file_) throw file_error(path_, "write");
    Interrupts::of_process().remember(litter_, location_);
    if (old) file_.take_access_rights(old);
  }

  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  ~DraftFile() {
    if (location_.empty()) return;
    const Uninterrupted until_forgotten;
    os::remove_file(location_);
    forget();
  }

  const std::filesystem::path& path() const { return path_; }
  /// Where the bytes are until they are renamed.
  const std::filesystem::path& location() const { return location_; }

  void write(std::string_view bytes) {
    if (buffer_.size() + bytes.size() > buffer_size) flush();
    if (bytes.size() > buffer_size) {
      write_through(bytes);
    } else {
      buffer_ += bytes;
    }
  }

  /// Takes the steps below. Only what replaces a file waits for the disk, since nothing else can be lost.
  [[gnu::cold]] void commit() {
    if (location_.empty()) return close();
    flush();
    const bool replaces = is_taken(destination_);
    if (replaces) sync();
    close();
    rename();
    if (replaces) sync_folder();
  }

  /// Ends the writing, with the bytes on the disk.
  void close_synced() {
    flush();
    sync();
    close();
  }

  /// Puts a closed draft in place.
  void rename() {
    const Uninterrupted until_forgotten;
    if (!os::rename(location_, destination_)) throw file_error(path_, "write");
    forget();
  }

  /// The same, unless something is there.
  bool rename_unless_taken() {
    const Uninterrupted until_forgotten;
    if (os::rename_unless_taken(location_, destination_)) {
      forget();
      return true;
    }
    // Not every file system can do that in one step.
    if (is_taken(destination_)) return false;
    rename();
    return true;
  }

  /// Makes the renames in its folder last.
  void sync_folder() const { sync_to_disk(folder_of(destination_), path_); }

 private:
  static constexpr std::size_t buffer_size = std::size_t{1} << 18;
  static constexpr std::size_t longest_write = std::size_t{1} << 24;

  /// Unlike `canonical`, this follows a link to a file that is yet to be made.
  static std::filesystem::path end_of_links(const std::filesystem::path& path) {
    std::error_code is_no_link;
    const std::filesystem::path next = read_symlink(path, is_no_link);
    return is_no_link ? path : end_of_links(path.parent_path() / next);
  }

  void sync() const {
    if (!file_.sync()) throw file_error(path_, "write");
  }

  void forget() {
    Interrupts::of_process().forget(litter_);
    location_.clear();
  }

  void close() {
    if (!file_) return;
    flush();
    if (!file_.close()) throw file_error(path_, "write");
  }

  void flush() {
    write_through(buffer_);
    buffer_.clear();
  }

  void write_through(std::string_view bytes) {
    while (!bytes.empty()) {
      // A signal is handled only once a write to a file has ended.
      const std::ptrdiff_t written = file_.write(bytes.substr(0, longest_write));
      if (written < 0) throw file_error(path_, "write");
      bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  std::filesystem::path path_;
  std::filesystem::path destination_;
  std::filesystem::path location_;
  Litter litter_;
  os::File file_;
  std::string buffer_;
};

/// Whether a draft for `path` that replaces a link would take the place of `file`.
inline bool would_replace(const std::filesystem::path& path, const std::filesystem::path& file) {
  std::error_code missing;
  const auto entry_of = [&](const std::filesystem::path& one) {
    return canonical(absolute(one, missing).parent_path(), missing) / one.filename();
  };
  return entry_of(path) == entry_of(file) || entry_of(path) == canonical(file, missing);
}

}  // namespace graft::detail
