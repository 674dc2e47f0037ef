#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstddef>
#include <filesystem>
#include <graft/core/detail/posix.hpp>
#include <span>
#include <string>
#include <string_view>

namespace graft {

/// Writes a file whole or not at all. Bytes go to a neighbour, which `commit` renames into place; until then
/// whatever is at the path stays as it is. Errors are placed at the path.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path) : path_(std::move(path)) {
    struct stat old{};
    const bool exists = ::stat(path_.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
      // A device or a pipe must be written to, not replaced.
      file_ = detail::Descriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    } else {
      destination_ = exists ? std::filesystem::canonical(path_) : path_;
      open_draft();
      if (file_ && exists) ::fchmod(file_.get(), old.st_mode & 0777);
    }
    if (!file_) throw detail::file_error(path_, "write");
  }

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  ~OutputFile() {
    if (!draft_.empty()) ::unlink(draft_.c_str());
  }

  void write(std::span<const std::byte> bytes) {
    write(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }

  void write(std::string_view bytes) {
    if (buffer_.size() + bytes.size() > buffer_size) flush();
    if (bytes.size() > buffer_size) {
      write_through(bytes);
    } else {
      buffer_ += bytes;
    }
  }

  /// Ends the writing, so that `commit` has only to rename. That lets several files be replaced together.
  void close() {
    if (!file_) return;
    flush();
    if (::close(file_.release()) != 0) throw detail::file_error(path_, "write");
  }

  void commit() {
    close();
    if (!draft_.empty() && ::rename(draft_.c_str(), destination_.c_str()) != 0)
      throw detail::file_error(path_, "write");
    draft_.clear();
  }

 private:
  static constexpr std::size_t buffer_size = std::size_t{1} << 18;

  void open_draft() {
    for (int attempt = 0; !file_ && (attempt == 0 || errno == EEXIST); ++attempt) {
      const auto draft =
          destination_.parent_path() / detail::cat(".graft-", ::getpid(), "-", attempt, ".part");
      file_ = detail::Descriptor(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
      if (file_) draft_ = draft;
    }
  }

  void flush() {
    write_through(buffer_);
    buffer_.clear();
  }

  void write_through(std::string_view bytes) {
    while (!bytes.empty()) {
      const auto written = ::write(file_.get(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) throw detail::file_error(path_, "write");
      if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  std::filesystem::path path_;
  std::filesystem::path destination_;
  std::filesystem::path draft_;
  detail::Descriptor file_;
  std::string buffer_;
};

}  // namespace graft
