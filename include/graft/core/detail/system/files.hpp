#pragma once

// The calls on files that differ between systems. Both headers have the same names, and the first explains
// them. Unless it throws, one that fails gives false or something empty, and sets errno.

#include <graft/core/detail/system/posix_files.hpp>
#include <graft/core/detail/system/posix_streams.hpp>
#include <graft/core/detail/system/windows_files.hpp>

namespace graft::detail {

/// Even by a link that leads nowhere.
inline bool is_taken(const std::filesystem::path& path) {
  return static_cast<bool>(os::status_of(path, Symlink::replaced));
}

/// Waits until a file's bytes or a folder's entries are on the disk.
inline void sync_to_disk(const std::filesystem::path& path, const std::filesystem::path& place_of_errors) {
  if (!os::sync(path)) throw file_error(place_of_errors, "write");
}

/// For a file that cannot be a stream, since it has to lie beside others.
inline void require_regular_file(const std::filesystem::path& path) {
  if (os::is_stream(path)) throw Error(path.string(), "cannot write: not a regular file");
}

}  // namespace graft::detail
