#pragma once

#include <cstddef>
#include <filesystem>
#include <graft/core/detail/draft_file.hpp>
#include <span>
#include <string_view>

namespace graft {

/// Writes a file whole or not at all: until `commit`, whatever is at the path stays as it is. A symbolic link
/// is followed, and an old file's permissions are kept. Errors are placed at the path.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path) : draft_(std::move(path), detail::Symlink::followed) {}

  /// Adds to the new contents.
  void write(std::string_view bytes) { draft_.write(bytes); }
  void write(std::span<const std::byte> bytes) {
    write(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }

  /// Puts the new contents in place.
  void commit() { draft_.commit(); }

 private:
  detail::DraftFile draft_;
};

}  // namespace graft
