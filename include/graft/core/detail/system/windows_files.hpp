#pragma once

#ifdef _WIN32

#include <algorithm>
#include <cstdio>
#include <graft/core/detail/system/file_status.hpp>
#include <graft/core/detail/system/windows_api.hpp>
#include <memory>
#include <span>
#include <utility>

namespace graft::detail::os {

using Path = std::filesystem::path;

/// Sets errno from the last error, unless the call succeeded.
inline bool succeeded(bool result) {
  if (result) return true;
  switch (::GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND: errno = ENOENT; break;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: errno = EEXIST; break;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT: errno = EACCES; break;
    case ERROR_SHARING_VIOLATION: errno = EBUSY; break;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: errno = ENOSPC; break;
    case ERROR_FILENAME_EXCED_RANGE: errno = ENAMETOOLONG; break;
    case ERROR_INVALID_NAME: errno = EINVAL; break;
    default: errno = EIO;
  }
  return false;
}

inline FileStatus described(HANDLE handle) {
  using enum FileStatus::Kind;
  if (::GetFileType(handle) != FILE_TYPE_DISK) return {other};
  BY_HANDLE_FILE_INFORMATION info{};
  if (!succeeded(::GetFileInformationByHandle(handle, &info) != 0)) return {};
  const auto joined = [](DWORD high, DWORD low) { return std::uint64_t{high} << 32 | low; };
  return {(info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? folder : regular,
          {info.dwVolumeSerialNumber, joined(info.nFileIndexHigh, info.nFileIndexLow)},
          joined(info.nFileSizeHigh, info.nFileSizeLow),
          info.nNumberOfLinks,
          joined(info.ftLastWriteTime.dwHighDateTime, info.ftLastWriteTime.dwLowDateTime)};
}

/// Nothing that `File::map` gives has this.
struct Unmap {};

class File {
 public:
  static constexpr DWORD shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

  explicit File(HANDLE handle = INVALID_HANDLE_VALUE) : handle_(handle) {}
  File(File&& other) noexcept : handle_(std::exchange(other.handle_, INVALID_HANDLE_VALUE)) {}
  File& operator=(File&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~File() {
    if (*this) ::CloseHandle(handle_);
  }

  static File open(const Path& path, DWORD access, DWORD disposition, DWORD flags = 0,
                   DWORD sharing = shared) {
    File file(::CreateFileW(path.c_str(), access, sharing, nullptr, disposition, flags, nullptr));
    succeeded(static_cast<bool>(file));
    return file;
  }

  static File to_read(const Path& path, bool /*waits*/ = false) {
    return open(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  }

  static File create(const Path& path, bool /*is_private*/) { return open(path, GENERIC_WRITE, CREATE_NEW); }

  explicit operator bool() const { return handle_ != INVALID_HANDLE_VALUE; }
  FileStatus status() const { return *this ? described(handle_) : FileStatus(); }

  std::ptrdiff_t read(std::span<char> bytes) const {
    DWORD count = 0;
    const bool is_read =
        ::ReadFile(handle_, bytes.data(), at_most_a_gigabyte(bytes.size()), &count, nullptr) != 0;
    return succeeded(is_read || ::GetLastError() == ERROR_BROKEN_PIPE) ? static_cast<std::ptrdiff_t>(count)
                                                                       : -1;
  }

  std::ptrdiff_t write(std::string_view bytes) const {
    DWORD count = 0;
    const bool is_written =
        ::WriteFile(handle_, bytes.data(), at_most_a_gigabyte(bytes.size()), &count, nullptr) != 0;
    return succeeded(is_written) ? static_cast<std::ptrdiff_t>(count) : -1;
  }

  /// Windows lets nothing replace a mapped file, not even its own simplified model, so this is a copy.
  std::shared_ptr<const void> map(std::size_t size) const {
    void* start = ::VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (start == nullptr) throw std::bad_alloc();
    const std::shared_ptr<void> copy(start, [](void* memory) { ::VirtualFree(memory, 0, MEM_RELEASE); });
    for (std::span rest(static_cast<char*>(start), size); !rest.empty();) {
      const std::ptrdiff_t count = read(rest);
      if (count == 0) errno = EIO;
      if (count <= 0) return nullptr;
      rest = rest.subspan(static_cast<std::size_t>(count));
    }
    return copy;
  }

  bool sync() const { return succeeded(::FlushFileBuffers(handle_) != 0); }
  /// A new file has those of its folder.
  void take_access_rights(const FileStatus& /*old*/) const {}
  bool close() { return succeeded(::CloseHandle(std::exchange(handle_, INVALID_HANDLE_VALUE)) != 0); }

 private:
  static DWORD at_most_a_gigabyte(std::size_t size) {
    return static_cast<DWORD>(std::min<std::size_t>(size, 1 << 30));
  }

  HANDLE handle_;
};

inline FileStatus status_of(const Path& path, Symlink link = Symlink::followed) {
  const DWORD flags =
      FILE_FLAG_BACKUP_SEMANTICS | (link == Symlink::followed ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
  return File::open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, flags).status();
}

/// A folder needs none, since each rename waits for the disk.
inline bool sync(const Path& path) {
  const File file = File::open(path, GENERIC_WRITE, OPEN_EXISTING);
  return !file || file.sync();
}

inline bool rename(const Path& from, const Path& to) {
  return succeeded(
      ::MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0);
}

inline bool rename_unless_taken(const Path& from, const Path& to) {
  return succeeded(::MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_WRITE_THROUGH) != 0);
}

inline bool remove_file(const Path& path) { return succeeded(::DeleteFileW(path.c_str()) != 0); }
inline bool make_folder(const Path& path) {
  return succeeded(::CreateDirectoryW(path.c_str(), nullptr) != 0);
}
/// The temporary folder is the user's own.
inline bool make_private_folder(const Path& path) { return make_folder(path); }
/// They take a privilege that few users have.
inline bool make_symbolic_link(const Path& /*target*/, const Path& /*path*/) { return false; }

inline bool make_hard_link(const Path& target, const Path& path) {
  return succeeded(::CreateHardLinkW(path.c_str(), target.c_str(), nullptr) != 0);
}

class LockFile {
 public:
  explicit LockFile(Path path) : path_(std::move(path)) {}

  bool try_lock(const Path& place) {
    file_ = File::open(path_, GENERIC_WRITE, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, 0);
    // Access is also denied for the moment that the last holder's file takes to go.
    constexpr int most_denials = 50;
    if (!file_ && errno != EBUSY && (errno != EACCES || ++denials_ > most_denials))
      throw file_error(place, "write");
    if (!file_) ::Sleep(1);
    return static_cast<bool>(file_);
  }

  void wait_for_holder() const {
    while (!File::open(path_, GENERIC_READ, OPEN_EXISTING) && errno == EBUSY) ::Sleep(1);
  }

 private:
  Path path_;
  File file_;
  int denials_ = 0;
};

inline bool is_standard_output(const Path& path) {
  const FileStatus output = described(::GetStdHandle(STD_OUTPUT_HANDLE));
  return output.is_regular() && output.is_same_file(status_of(path));
}

inline bool is_stream(const Path& path) {
  // To ask a pipe for its status would use up its one connection.
  if (path.native().starts_with(LR"(\\.\)")) return true;
  const FileStatus status = status_of(path);
  return (status && !status.is_regular()) || is_standard_output(path);
}

inline File open_stream(const Path& path) {
  if (!is_standard_output(path)) return File::open(path, GENERIC_WRITE, OPEN_EXISTING);
  std::fflush(stdout);
  HANDLE copy = INVALID_HANDLE_VALUE;
  const HANDLE self = ::GetCurrentProcess();
  succeeded(::DuplicateHandle(self, ::GetStdHandle(STD_OUTPUT_HANDLE), self, &copy, 0, FALSE,
                              DUPLICATE_SAME_ACCESS) != 0);
  return File(copy);
}

}  // namespace graft::detail::os

#endif
