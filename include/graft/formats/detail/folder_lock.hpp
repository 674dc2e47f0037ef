#pragma once

// Taking turns at changing the files of a folder.
//
// The lock is on a hidden file that exists only while it is held. One on the folder itself would not reach
// across NFS, and would wait for ever under `flock FOLDER graft ...`.

#include <filesystem>
#include <graft/core/detail/interrupts.hpp>
#include <graft/core/detail/system/files.hpp>
#include <optional>

namespace graft::detail::formats {

/// While it lives, other writers wait, and so does an interrupt. For short steps.
class FolderLock {
 public:
  /// Locks the folder of `file`, at which errors are placed.
  [[gnu::cold]] explicit FolderLock(const std::filesystem::path& file) : lock_(path_beside(file)) {
    for (;;) {
      uninterrupted_.emplace();
      if (lock_.try_lock(file)) return;
      uninterrupted_.reset();
      lock_.wait_for_holder();
    }
  }

  /// Returns once whoever holds the lock on the folder of `file` is done. It needs no right to write there.
  [[gnu::cold]] static void wait_for_holder(const std::filesystem::path& file) {
    os::LockFile(path_beside(file)).wait_for_holder();
  }

 private:
  static std::filesystem::path path_beside(const std::filesystem::path& file) {
    return file.parent_path() / ".graft-lock";
  }

  std::optional<Uninterrupted> uninterrupted_;
  os::LockFile lock_;
};

}  // namespace graft::detail::formats
