#pragma once

#include <array>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <graft/core/error.hpp>
#include <system_error>

namespace graft::detail {

/// "cannot read: No such file or directory", placed at the file.
inline Error file_error(const std::filesystem::path& path, std::string_view action, int code = errno) {
  return {path.string(), cat("cannot ", action, ": ", std::generic_category().message(code))};
}

inline bool is_placed_at(const Error& error, const std::filesystem::path& path) {
  return error.place() == printable(path.string());
}

inline std::filesystem::path folder_of(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

/// How many symbolic links in a row Linux follows.
inline constexpr int most_links = 40;

/// What becomes of a symbolic link at a path.
enum class Symlink : std::uint8_t { followed, replaced };

struct FileStatus {
  enum class Kind : std::uint8_t { none, regular, folder, other };

  Kind kind = Kind::none;
  /// The device, and the file's number on it.
  std::array<std::uint64_t, 2> identity = {};
  std::uint64_t size = 0;
  std::uint64_t links = 0;
  /// When it last changed, in a unit of the system's.
  std::uint64_t changed = 0;
  unsigned owner = 0, group = 0, mode = 0;

  explicit operator bool() const { return kind != Kind::none; }
  bool is_regular() const { return kind == Kind::regular; }
  bool is_same_file(const FileStatus& other) const { return *this && other && identity == other.identity; }
};

}  // namespace graft::detail
