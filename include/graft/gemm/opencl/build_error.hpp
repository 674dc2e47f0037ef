#pragma once

#include <graft/core/error.hpp>
#include <memory>
#include <string>
#include <string_view>

namespace graft::gemm::opencl {

/// The device's compiler refused a kernel. `what()` ends with its log, on one line.
class BuildError : public Error {
 public:
  BuildError(const std::string& cause, const std::string& log)
      : Error(cause + on_one_line(log)), log_(std::make_shared<const std::string>(log)) {}

  /// As the compiler wrote it.
  const std::string& log() const { return *log_; }

 private:
  static std::string on_one_line(std::string_view log) {
    std::string line;
    std::string_view gap = ": ";
    for (const char c : log) {
      if (c == '\n' || c == '\r') {
        if (!line.empty()) gap = " | ";
      } else {
        line.append(gap).append(1, c);
        gap = {};
      }
    }
    return line;
  }

  /// Shared, so that copying the exception cannot throw.
  std::shared_ptr<const std::string> log_;
};

}  // namespace graft::gemm::opencl
