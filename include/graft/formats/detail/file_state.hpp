#pragma once

// What is at a path: whether it has changed, and whether it holds given bytes.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <graft/core/detail/system/files.hpp>
#include <span>
#include <string>
#include <string_view>

namespace graft::detail::formats {

/// Differs once an entry of a folder has been made, changed, replaced or removed.
using Stamp = std::array<std::uint64_t, 3>;

inline Stamp stamp_of(const std::filesystem::path& path) {
  const FileStatus status = os::status_of(path, Symlink::replaced);
  return {status.identity[1], status.size, status.changed};
}

/// Whether `path` leads to a regular file of just these bytes.
[[gnu::cold]] inline bool holds_bytes(const std::filesystem::path& path,
                                      std::span<const std::string_view> pieces) {
  std::size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  std::error_code is_no_file;
  if (file_size(path, is_no_file) != size || is_no_file) return false;
  const auto file = os::File::to_read(path);
  std::string chunk(std::size_t{1} << 18, '\0');
  for (std::string_view rest : pieces) {
    while (!rest.empty()) {
      const auto count = file.read({chunk.data(), std::min(chunk.size(), rest.size())});
      if (count <= 0 || !rest.starts_with({chunk.data(), static_cast<std::size_t>(count)})) return false;
      rest.remove_prefix(static_cast<std::size_t>(count));
    }
  }
  return true;
}

}  // namespace graft::detail::formats
