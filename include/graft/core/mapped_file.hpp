#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstddef>
#include <filesystem>
#include <graft/core/detail/mapping.hpp>
#include <graft/core/detail/posix.hpp>
#include <memory>
#include <span>
#include <string_view>

namespace graft {

/// A file's bytes, mapped read-only for as long as a copy of this object, or of `owner()`, lives.
/// The file may be renamed over or deleted meanwhile, but must not be changed in place.
class MappedFile {
 public:
  /// Throws an Error placed at the path.
  explicit MappedFile(const std::filesystem::path& path) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const detail::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0) throw detail::file_error(path, "read");
    if (S_ISDIR(status.st_mode)) throw detail::file_error(path, "read", EISDIR);
    if (!S_ISREG(status.st_mode)) throw Error(path.string(), "cannot read: not a regular file");
    size_ = static_cast<std::size_t>(status.st_size);
    if (size_ == 0) return;
    void* start = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start == MAP_FAILED) throw detail::file_error(path, "map");
    mapping_ = std::shared_ptr<void>(start, detail::Unmap{size_});
  }

  std::span<const std::byte> bytes() const { return {static_cast<const std::byte*>(mapping_.get()), size_}; }
  std::string_view text() const { return {static_cast<const char*>(mapping_.get()), size_}; }
  const std::shared_ptr<const void>& owner() const { return mapping_; }

 private:
  std::shared_ptr<const void> mapping_;
  std::size_t size_ = 0;
};

}  // namespace graft
