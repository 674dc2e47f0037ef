#pragma once

#include <cstddef>
#include <cstring>
#include <filesystem>
#include <graft/core/detail/aligned_bytes.hpp>
#include <graft/core/detail/system/files.hpp>
#include <memory>
#include <span>
#include <string_view>

namespace graft {

/// While one lives, the files that its thread opens are copied into memory instead of staying mapped. A model
/// that is read meanwhile takes that much memory, and its files may then be changed in place.
class CopyFilesToMemory {
 public:
  CopyFilesToMemory() { ++count(); }
  CopyFilesToMemory(const CopyFilesToMemory&) = delete;
  CopyFilesToMemory& operator=(const CopyFilesToMemory&) = delete;
  ~CopyFilesToMemory() { --count(); }

 private:
  friend class MappedFile;

  /// One for all shared libraries.
  [[gnu::visibility("default")]] static int& count() {
    thread_local int living = 0;
    return living;
  }
};

/// A file's bytes, mapped read-only for as long as a copy of this object, or of `owner()`, lives.
/// The file may be renamed over or deleted meanwhile, but must not be changed in place.
class MappedFile {
 public:
  /// Throws an Error placed at the path.
  explicit MappedFile(const std::filesystem::path& path) {
    const auto file = detail::os::File::to_read(path);
    const detail::FileStatus status = file ? file.status() : detail::FileStatus();
    if (!status) throw detail::file_error(path, "read");
    if (status.kind == detail::FileStatus::Kind::folder) throw detail::file_error(path, "read", EISDIR);
    if (!status.is_regular()) throw Error(path.string(), "cannot read: not a regular file");
    if (status.size > PTRDIFF_MAX) throw detail::file_error(path, "map", EFBIG);
    size_ = static_cast<std::size_t>(status.size);
    if (size_ == 0) return;
    mapping_ = file.map(size_);
    if (!mapping_) throw detail::file_error(path, "map");
    if (CopyFilesToMemory::count() == 0) return;
    detail::AlignedBytes copy = detail::allocate_aligned(size_, 64);
    std::memcpy(copy.get(), mapping_.get(), size_);
    mapping_ = std::move(copy);
  }

  std::span<const std::byte> bytes() const { return {static_cast<const std::byte*>(mapping_.get()), size_}; }
  std::string_view text() const { return {static_cast<const char*>(mapping_.get()), size_}; }
  const std::shared_ptr<const void>& owner() const { return mapping_; }

 private:
  std::shared_ptr<const void> mapping_;
  std::size_t size_ = 0;
};

}  // namespace graft
