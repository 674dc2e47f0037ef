#pragma once

// Outputs that are written to and never replaced: devices, pipes, and files that a process has open.

#ifndef _WIN32

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <filesystem>
#include <graft/core/detail/system/posix_files.hpp>
#include <optional>
#include <string>

namespace graft::detail::os {

/// The entry in a table of descriptors that `path` leads to, as /dev/stdout does to /proc/7/fd/1, or nothing.
[[gnu::cold]] inline std::filesystem::path descriptor_entry(std::filesystem::path path) {
  std::error_code is_no_link;
  for (int links = 0; links < most_links && !is_no_link; ++links) {
    const std::filesystem::path folder = weakly_canonical(folder_of(path), is_no_link);
    if (folder == "/dev/fd" || (folder.native().starts_with("/proc/") && folder.filename() == "fd"))
      return folder / path.filename();
    path = folder / read_symlink(path, is_no_link);
  }
  return {};
}

/// Whether `path` is the file that `descriptor` writes to.
inline bool is_written_by(int descriptor, const std::filesystem::path& path) {
  struct stat opened{};
  return ::fstat(descriptor, &opened) == 0 && described(opened).is_same_file(status_of(path)) &&
         (::fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/// This process's descriptor that `path` stands for. Standard output and error count by any name.
[[gnu::cold]] inline std::optional<int> own_descriptor(const std::filesystem::path& path) {
  const std::filesystem::path entry = descriptor_entry(path);
  std::error_code missing;
  if (entry.native().starts_with("/dev/") ||
      entry.native().starts_with(weakly_canonical(std::filesystem::path("/proc/self"), missing).native() +
                                 '/')) {
    const std::string name = entry.filename();
    int number = -1;
    const bool is_number =
        std::from_chars(name.data(), name.data() + name.size(), number).ptr == name.data() + name.size();
    return is_number ? number : -1;
  }
  for (const int standard : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_written_by(standard, path)) return standard;
  }
  return std::nullopt;
}

/// Also true of a folder, which `open_stream` then refuses.
[[gnu::cold]] inline bool is_stream(const std::filesystem::path& path) {
  if (const FileStatus status = status_of(path); status && !status.is_regular()) return true;
  return !descriptor_entry(path).empty() || is_written_by(STDOUT_FILENO, path) ||
         is_written_by(STDERR_FILENO, path);
}

inline bool is_standard_output(const std::filesystem::path& path) {
  return is_written_by(STDOUT_FILENO, path);
}

/// Writing goes on where the stream stands. Empty, with errno set, if it fails.
[[gnu::cold]] inline File open_stream(const std::filesystem::path& path) {
  const std::optional<int> own = own_descriptor(path);
  if (own == STDOUT_FILENO) std::fflush(stdout);
  // Opened anew, a file would have a position of its own, and what is printed later would overwrite this.
  return File(own ? ::fcntl(*own, F_DUPFD_CLOEXEC, 0)
                  : ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
}

}  // namespace graft::detail::os

#endif
