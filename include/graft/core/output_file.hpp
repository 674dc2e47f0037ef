#pragma once

#include <cstddef>
#include <filesystem>
#include <graft/core/detail/draft_file.hpp>
#include <span>
#include <string_view>

namespace graft {

/// Writes a file whole or not at all: until `commit`, whatever is at the path stays as it is. A symbolic link
/// is followed, and an old file's permissions are kept. A device, a pipe or a redirected standard output is
/// written to directly. Errors are placed at the path.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path) : draft_(std::move(path), detail::Symlink::followed) {}

  /// Adds to the new contents.
  void write(std::string_view bytes) { draft_.write(bytes); }
  void write(std::span<const std::byte> bytes) {
    write(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }

  /// Puts the new contents in place. They are on the disk before an old file goes.
  void commit() { draft_.commit(); }

 private:
  detail::DraftFile draft_;
};

/// From now on SIGINT, SIGTERM and SIGHUP remove all unfinished outputs before they end the program. A signal
/// that the program ignores or handles is left as it is. graft sets no handler unless this is called.
inline void clean_up_on_interrupt() {
  detail::Interrupts::of_process();  // a handler must not be the one to make it
  detail::os::handle_interrupts([](int received) { detail::Interrupts::of_process().receive(received); });
}

/// Whether what is written to `path` lands on standard output, where a program should then print nothing
/// else.
inline bool is_standard_output(const std::filesystem::path& path) {
  return detail::os::is_standard_output(path);
}

}  // namespace graft
