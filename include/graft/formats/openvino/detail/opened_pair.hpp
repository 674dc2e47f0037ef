#pragma once

#include <array>
#include <filesystem>
#include <graft/core/mapped_file.hpp>
#include <graft/formats/detail/file_state.hpp>
#include <graft/formats/detail/folder_lock.hpp>
#include <graft/formats/openvino/detail/source.hpp>

namespace graft::openvino::detail {

/// An .xml and the .bin that went with it.
struct OpenedPair {
  MappedFile xml;
  SourceWeights weights;
};

/// Starts again if a writer replaced the pair meanwhile.
[[gnu::cold]] inline OpenedPair open_pair(const std::filesystem::path& path) {
  std::error_code missing;
  const std::filesystem::path target = canonical(path, missing);
  const auto stamps = [&] {
    return std::array{stamp_of(path), stamp_of(weights_path(path)), stamp_of(target),
                      stamp_of(weights_path(target))};
  };
  for (;;) {
    const auto before = stamps();
    const auto is_unchanged = [&] {
      FolderLock::wait_for_holder(path);
      if (!target.empty()) FolderLock::wait_for_holder(target);
      return stamps() == before;
    };
    try {
      OpenedPair pair{MappedFile(path), SourceWeights(path)};
      if (is_unchanged()) return pair;
    } catch (const Error&) {
      if (is_unchanged()) throw;
    }
  }
}

}  // namespace graft::openvino::detail
