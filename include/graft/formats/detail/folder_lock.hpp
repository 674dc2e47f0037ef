#pragma once

// Taking turns at changing the files of a folder.
//
// The lock is on a hidden file that exists only while it is held. One on the folder itself would not reach
// across NFS, and would wait for ever under `flock FOLDER graft ...`.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <graft/core/detail/interrupts.hpp>
#include <graft/core/detail/posix.hpp>
#include <optional>

namespace graft::detail {

/// While it lives, other writers wait, and so does an interrupt. For short steps.
class FolderLock {
 public:
  /// Locks the folder of `file`, at which errors are placed.
  [[gnu::cold]] explicit FolderLock(const std::filesystem::path& file) : path_(path_beside(file)) {
    for (;;) {
      uninterrupted_.emplace();
      open_or_create(file);
      if (try_lock()) return;
      uninterrupted_.reset();
      wait_for_holder(file);
    }
  }

  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  ~FolderLock() {
    ::unlink(path_.c_str());
    ::flock(lock_.get(), LOCK_UN);
  }

  /// Returns once whoever holds the lock on the folder of `file` is done. It needs no right to write there.
  [[gnu::cold]] static void wait_for_holder(const std::filesystem::path& file) {
    const Descriptor lock(::open(path_beside(file).c_str(), O_RDONLY | flags));
    while (lock && ::flock(lock.get(), LOCK_SH) != 0 && errno == EINTR) continue;
  }

 private:
  static constexpr int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

  static std::filesystem::path path_beside(const std::filesystem::path& file) {
    return file.parent_path() / ".graft-lock";
  }

  void open_or_create(const std::filesystem::path& file) {
    do {
      lock_ = Descriptor(::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | flags, 0666));
      if (lock_) {
        ::fchmod(lock_.get(), 0666);  // for other users, whatever the umask
        return;
      }
      if (errno != EEXIST) throw file_error(file, "write");
      lock_ = Descriptor(::open(path_.c_str(), O_RDWR | flags));
      if (!lock_ && errno == EACCES) lock_ = Descriptor(::open(path_.c_str(), O_RDONLY | flags));
    } while (!lock_ && errno == ENOENT);
    if (!lock_) throw file_error(path_, "write");
  }

  /// Also true where the file system has no locks.
  bool try_lock() {
    if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
    // The last holder may have removed this file since it was opened.
    struct stat held{}, named{};
    if (::fstat(lock_.get(), &held) == 0 && ::lstat(path_.c_str(), &named) == 0 && is_same_file(held, named))
      return true;
    lock_ = Descriptor();
    return false;
  }

  std::optional<Uninterrupted> uninterrupted_;
  std::filesystem::path path_;
  Descriptor lock_;
};

}  // namespace graft::detail
