#pragma once

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <graft/core/error.hpp>
#include <system_error>
#include <utility>

namespace graft::detail {

/// "cannot read: No such file or directory", placed at the file.
inline Error file_error(const std::filesystem::path& path, std::string_view action, int code = errno) {
  return {path.string(), cat("cannot ", action, ": ", std::generic_category().message(code))};
}

inline bool is_placed_at(const Error& error, const std::filesystem::path& path) {
  return error.place() == printable(path.string());
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

}  // namespace graft::detail
