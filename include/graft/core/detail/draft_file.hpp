#pragma once

// New contents for a file, which lie beside it under a hidden name until they are whole.

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <graft/core/detail/interrupts.hpp>
#include <graft/core/detail/posix.hpp>
#include <graft/core/detail/streams.hpp>
#include <string>
#include <string_view>

namespace graft::detail {

/// What becomes of a symbolic link at a path that is written to.
enum class Symlink : std::uint8_t { followed, replaced };

/// The first hidden name in `folder` that `create` does not find taken. Empty, with errno set, if it fails.
template <class Create>
std::filesystem::path create_hidden(const std::filesystem::path& folder, std::string_view extension,
                                    const Create& create) {
  for (int attempt = 0;; ++attempt) {
    std::filesystem::path path = folder / cat(".graft-", ::getpid(), "-", attempt, extension);
    if (create(path.c_str())) return path;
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
    if (is_stream(path_)) {
      file_ = open_stream(path_);
      if (!file_) throw file_error(path_, "write");
      return;
    }
    struct stat old{};
    bool has_old = ::stat(path_.c_str(), &old) == 0;
    if (!has_old && errno != ENOENT) throw file_error(path_, "write");
    has_old = has_old || ::stat(peer.c_str(), &old) == 0;
    destination_ = link == Symlink::followed ? end_of_links(path_) : path_;
    const Uninterrupted until_remembered;
    location_ = create_hidden(destination_.parent_path(), ".part", [&](const char* name) {
      file_ = Descriptor(::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, has_old ? 0600 : 0666));
      return static_cast<bool>(file_);
    });
    if (!file_) throw file_error(path_, "write");
    Interrupts::of_process().remember(litter_, location_.c_str());
    if (has_old) take_access_rights(old);
  }

  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  ~DraftFile() {
    if (location_.empty()) return;
    const Uninterrupted until_forgotten;
    ::unlink(location_.c_str());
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
    if (replaces) sync_to_disk(file_, path_);
    close();
    rename();
    if (replaces) sync_folder();
  }

  /// Ends the writing, with the bytes on the disk.
  void close_synced() {
    flush();
    sync_to_disk(file_, path_);
    close();
  }

  /// Puts a closed draft in place.
  void rename() {
    const Uninterrupted until_forgotten;
    if (::rename(location_.c_str(), destination_.c_str()) != 0) throw file_error(path_, "write");
    forget();
  }

  /// The same, unless something is there.
  bool rename_unless_taken() {
#ifdef RENAME_NOREPLACE
    const Uninterrupted until_forgotten;
    if (::renameat2(AT_FDCWD, location_.c_str(), AT_FDCWD, destination_.c_str(), RENAME_NOREPLACE) == 0) {
      forget();
      return true;
    }
#endif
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

  /// As far as the user and the file system allow.
  void take_access_rights(const struct stat& old) const {
    [[maybe_unused]] const bool has_group = ::fchown(file_.get(), old.st_uid, old.st_gid) == 0 ||
                                            ::fchown(file_.get(), ::geteuid(), old.st_gid) == 0;
    ::fchmod(file_.get(), old.st_mode & 0777);
  }

  void forget() {
    Interrupts::of_process().forget(litter_);
    location_.clear();
  }

  void close() {
    if (!file_) return;
    flush();
    if (::close(file_.release()) != 0) throw file_error(path_, "write");
  }

  void flush() {
    write_through(buffer_);
    buffer_.clear();
  }

  void write_through(std::string_view bytes) {
    while (!bytes.empty()) {
      // A signal is handled only once a write to a file has ended.
      const auto written = ::write(file_.get(), bytes.data(), std::min(bytes.size(), longest_write));
      if (written >= 0) {
        bytes.remove_prefix(static_cast<std::size_t>(written));
      } else if (errno == EAGAIN) {  // whoever shares the stream has made it non-blocking
        pollfd request{file_.get(), POLLOUT, 0};
        ::poll(&request, 1, -1);
      } else if (errno != EINTR) {
        throw file_error(path_, "write");
      }
    }
  }

  std::filesystem::path path_;
  std::filesystem::path destination_;
  std::filesystem::path location_;
  Litter litter_;
  Descriptor file_;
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
