#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <graft/core/error.hpp>
#include <system_error>
#include <utility>

namespace graft::detail {

/// "cannot read: No such file or directory", placed at the file.
inline Error file_error(const std::filesystem::path& path, std::string_view action, int code = errno) {
  return {path.string(), cat("cannot ", action, ": ", std::generic_category().message(code))};
}

inline bool is_placed_at(const Error& error, const std::filesystem::path& path) {
  return error.place() == printable(path.string());
}

/// How many symbolic links in a row Linux follows.
inline constexpr int most_links = 40;

inline std::filesystem::path folder_of(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

/// Even by a link that leads nowhere.
inline bool is_taken(const std::filesystem::path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0;
}

inline bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Waits until a file's bytes or a folder's entries are on the disk, if the file system can tell.
inline void sync_to_disk(const Descriptor& file, const std::filesystem::path& place_of_errors) {
  while (::fsync(file.get()) != 0 && errno != EINVAL && errno != ENOTSUP && errno != ENOSYS) {
    if (errno != EINTR) throw file_error(place_of_errors, "write");
  }
}

/// The same by name. A folder that may be written but not read cannot be synced.
inline void sync_to_disk(const std::filesystem::path& path, const std::filesystem::path& place_of_errors) {
  if (const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC)); file)
    sync_to_disk(file, place_of_errors);
}

}  // namespace graft::detail
