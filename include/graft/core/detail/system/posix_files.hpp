#pragma once

#ifndef _WIN32

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <graft/core/detail/system/file_status.hpp>
#include <memory>
#include <span>
#include <utility>

namespace graft::detail::os {

using Path = std::filesystem::path;

inline FileStatus described(const struct stat& status) {
#ifdef __APPLE__
  const timespec changed = status.st_ctimespec;
#else
  const timespec changed = status.st_ctim;
#endif
  using enum FileStatus::Kind;
  return {S_ISREG(status.st_mode)   ? regular
          : S_ISDIR(status.st_mode) ? folder
                                    : other,
          {static_cast<std::uint64_t>(status.st_dev), status.st_ino},
          static_cast<std::uint64_t>(status.st_size),
          status.st_nlink,
          static_cast<std::uint64_t>(changed.tv_sec) * 1'000'000'000 +
              static_cast<std::uint64_t>(changed.tv_nsec),
          status.st_uid,
          status.st_gid,
          status.st_mode};
}

inline FileStatus status_of(const Path& path, Symlink link = Symlink::followed) {
  struct stat status{};
  const int result =
      link == Symlink::followed ? ::stat(path.c_str(), &status) : ::lstat(path.c_str(), &status);
  return result == 0 ? described(status) : FileStatus();
}

/// The deleter of what `File::map` gives, by which an owner is known to be that.
struct Unmap {
  std::size_t size;

  void operator()(void* address) const { ::munmap(address, size); }
};

class File {
 public:
  explicit File(int number = -1) : number_(number) {}
  File(File&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~File() {
    if (number_ >= 0) ::close(number_);
  }

  /// Unless it `waits`, a named pipe opens without a writer.
  static File to_read(const Path& path, bool waits = false) {
    return File(::open(path.c_str(), O_RDONLY | O_CLOEXEC | (waits ? 0 : O_NONBLOCK)));
  }

  /// Fails if the name is taken.
  static File create(const Path& path, bool is_private) {
    return File(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666));
  }

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

  FileStatus status() const {
    struct stat status{};
    return ::fstat(number_, &status) == 0 ? described(status) : FileStatus();
  }

  /// How many bytes it read: 0 at the end, and -1 if it fails.
  std::ptrdiff_t read(std::span<char> bytes) const {
    for (;;) {
      if (const auto count = ::read(number_, bytes.data(), bytes.size()); count >= 0 || errno != EINTR)
        return count;
    }
  }

  /// How many it wrote, or -1.
  std::ptrdiff_t write(std::string_view bytes) const {
    for (;;) {
      if (const auto count = ::write(number_, bytes.data(), bytes.size()); count >= 0) return count;
      if (errno == EAGAIN) {  // whoever shares the stream has made it non-blocking
        pollfd request{number_, POLLOUT, 0};
        ::poll(&request, 1, -1);
      } else if (errno != EINTR) {
        return -1;
      }
    }
  }

  /// Its first bytes, which stay readable after it is closed, replaced or removed.
  std::shared_ptr<const void> map(std::size_t size) const {
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, number_, 0);
    return start != MAP_FAILED ? std::shared_ptr<void>(start, Unmap{size}) : nullptr;
  }

  /// Waits until its bytes, or a folder's entries, are on the disk, if the file system can tell.
  bool sync() const {
#ifdef F_FULLFSYNC
    if (::fcntl(number_, F_FULLFSYNC) == 0) return true;  // macOS's fsync leaves them in the drive's cache
#endif
    while (::fsync(number_) != 0 && errno != EINVAL && errno != ENOTSUP && errno != ENOSYS) {
      if (errno != EINTR) return false;
    }
    return true;
  }

  /// As far as the user and the file system allow.
  void take_access_rights(const FileStatus& old) const {
    [[maybe_unused]] const bool has_group =
        ::fchown(number_, old.owner, old.group) == 0 || ::fchown(number_, ::geteuid(), old.group) == 0;
    ::fchmod(number_, static_cast<mode_t>(old.mode & 0777));
  }

  bool close() { return ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

/// A folder that may be written but not read cannot be synced, which is no failure.
inline bool sync(const Path& path) {
  const File file = File::to_read(path);
  return !file || file.sync();
}

inline bool rename(const Path& from, const Path& to) { return ::rename(from.c_str(), to.c_str()) == 0; }

/// Also false where the file system cannot do this in one step.
inline bool rename_unless_taken([[maybe_unused]] const Path& from, [[maybe_unused]] const Path& to) {
#if defined(__GLIBC__) && defined(RENAME_NOREPLACE)
  return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0;
#elif defined(RENAME_EXCL)
  return ::renamex_np(from.c_str(), to.c_str(), RENAME_EXCL) == 0;
#else
  return false;
#endif
}

/// Safe in a signal handler.
inline bool remove_file(const Path& path) { return ::unlink(path.c_str()) == 0; }
inline bool make_folder(const Path& path) { return ::mkdir(path.c_str(), 0777) == 0; }
inline bool make_private_folder(const Path& path) { return ::mkdir(path.c_str(), 0700) == 0; }
inline bool make_symbolic_link(const Path& target, const Path& path) {
  return ::symlink(target.c_str(), path.c_str()) == 0;
}
inline bool make_hard_link(const Path& target, const Path& path) {
  return ::link(target.c_str(), path.c_str()) == 0;
}

/// A lock on a file that exists only while it is held.
class LockFile {
 public:
  explicit LockFile(Path path) : path_(std::move(path)) {}
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;

  ~LockFile() {
    if (!file_) return;
    remove_file(path_);
    ::flock(file_.number(), LOCK_UN);
  }

  /// False while another holds it, and true where the file system has no locks. Errors are placed at `place`.
  bool try_lock(const Path& place) {
    File file = open_or_create(place);
    if (::flock(file.number(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) return false;
    } else if (!file.status().is_same_file(status_of(path_, Symlink::replaced))) {
      return false;  // the last holder has removed this file since it was opened
    }
    file_ = std::move(file);
    return true;
  }

  /// Returns once whoever holds it is done. It needs no right to write there.
  void wait_for_holder() const {
    const File file(::open(path_.c_str(), O_RDONLY | flags));
    while (file && ::flock(file.number(), LOCK_SH) != 0 && errno == EINTR) continue;
  }

 private:
  static constexpr int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

  File open_or_create(const Path& place) const {
    for (;;) {
      if (File file(::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | flags, 0666)); file) {
        ::fchmod(file.number(), 0666);  // for other users, whatever the umask
        return file;
      }
      if (errno != EEXIST) throw file_error(place, "write");
      int number = ::open(path_.c_str(), O_RDWR | flags);
      if (number < 0 && errno == EACCES) number = ::open(path_.c_str(), O_RDONLY | flags);
      if (number >= 0) return File(number);
      if (errno != ENOENT) throw file_error(path_, "write");
    }
  }

  Path path_;
  File file_;
};

}  // namespace graft::detail::os

#endif
