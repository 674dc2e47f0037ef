#pragma once

// New contents for a file, which lie beside it under a hidden name until they are whole.

#include <fcntl.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <graft/core/detail/posix.hpp>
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

/// Errors are placed at the path. Unless it is committed, a draft is removed.
class DraftFile {
 public:
  DraftFile(std::filesystem::path path, Symlink link) : path_(std::move(path)) {
    struct stat old{};
    const bool exists = ::stat(path_.c_str(), &old) == 0;
    if (!exists && errno != ENOENT) throw file_error(path_, "write");
    if (exists && !S_ISREG(old.st_mode)) {
      // A device or a pipe must be written to, not replaced.
      file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    } else {
      destination_ = link == Symlink::followed ? end_of_links(path_) : path_;
      location_ = create_hidden(destination_.parent_path(), ".part", [&](const char* name) {
        file_ = Descriptor(::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
        return static_cast<bool>(file_);
      });
      if (file_ && exists) take_access_rights(old);
    }
    if (!file_) throw file_error(path_, "write");
  }

  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  ~DraftFile() {
    if (!location_.empty()) ::unlink(location_.c_str());
  }

  const std::filesystem::path& path() const { return path_; }
  /// Where the bytes are until `commit`.
  const std::filesystem::path& location() const { return location_; }

  void write(std::string_view bytes) {
    if (buffer_.size() + bytes.size() > buffer_size) flush();
    if (bytes.size() > buffer_size) {
      write_through(bytes);
    } else {
      buffer_ += bytes;
    }
  }

  /// Ends the writing, so that `commit` has only to rename.
  void close() {
    if (!file_) return;
    flush();
    if (::close(file_.release()) != 0) throw file_error(path_, "write");
  }

  void commit() {
    close();
    if (!location_.empty() && ::rename(location_.c_str(), destination_.c_str()) != 0)
      throw file_error(path_, "write");
    location_.clear();
  }

 private:
  static constexpr std::size_t buffer_size = std::size_t{1} << 18;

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

  void flush() {
    write_through(buffer_);
    buffer_.clear();
  }

  void write_through(std::string_view bytes) {
    while (!bytes.empty()) {
      const auto written = ::write(file_.get(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) throw file_error(path_, "write");
      if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  std::filesystem::path path_;
  std::filesystem::path destination_;
  std::filesystem::path location_;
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
