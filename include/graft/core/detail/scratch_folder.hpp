#pragma once

#include <signal.h>
#include <stdlib.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <graft/core/error.hpp>

namespace graft::detail {

/// A private folder among the temporary files. Ctrl-C waits until it is gone again.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = std::filesystem::temp_directory_path() / "graft-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
      throw Error(name, std::string("cannot make a temporary folder: ") + std::strerror(errno));
    path_ = name;
  }

  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  struct HeldSignals {
    sigset_t before{};

    HeldSignals() {
      sigset_t held;
      sigemptyset(&held);
      for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, number);
      ::pthread_sigmask(SIG_BLOCK, &held, &before);
    }
    ~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  };

  HeldSignals signals_;
  std::filesystem::path path_;
};

}  // namespace graft::detail
