#pragma once

#include <filesystem>
#include <graft/core/detail/draft_file.hpp>

namespace graft::detail {

/// A private folder among the temporary files. An interrupt waits until it is gone again.
class ScratchFolder {
 public:
  ScratchFolder()
      : path_(create_hidden(std::filesystem::temp_directory_path(), ".scratch", os::make_private_folder)) {
    if (const int code = errno; path_.empty())
      throw file_error(std::filesystem::temp_directory_path(), "write", code);
  }

  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  Uninterrupted until_removed_;
  std::filesystem::path path_;
};

}  // namespace graft::detail
