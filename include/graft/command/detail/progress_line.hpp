#pragma once

#include <chrono>
#include <cstdio>
#include <graft/core/detail/system/process.hpp>

namespace graft::detail::cli {

/// One line on standard error that is written over, and wiped at the end. Only a terminal gets it.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  ~ProgressLine() {
    if (shown_at_ != Clock::time_point()) std::fputs("\r\x1b[K", stderr);
  }

  void show(std::size_t run, double share) {
    if (!is_terminal_ || Clock::now() - shown_at_ < std::chrono::milliseconds(100)) return;
    shown_at_ = Clock::now();
    std::fprintf(stderr, "\rcomparing: run %zu, %.0f%%\x1b[K", run, 100 * share);
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool is_terminal_ = os::is_error_terminal();
  Clock::time_point shown_at_;
};

}  // namespace graft::detail::cli
