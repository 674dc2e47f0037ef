#pragma once

// Opening a file of weights that goes with a model, which must not be a way to read the user's other files.

#include <algorithm>
#include <filesystem>
#include <graft/core/detail/file_kind.hpp>
#include <graft/core/mapped_file.hpp>

namespace graft::detail::formats {

inline std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path real = canonical(path, error);
  if (error) throw file_error(path, "read", error.value());
  return real;
}

inline bool lies_in(const std::filesystem::path& file, const std::filesystem::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

/// A Hugging Face cache may keep each of a model's files in REPOSITORY/blobs, or in a store that all its
/// repositories share. Both paths are real.
inline bool lies_in_blobs_of(const std::filesystem::path& file, std::filesystem::path folder) {
  for (std::error_code missing; folder.has_relative_path(); folder = folder.parent_path()) {
    const std::filesystem::path store = folder.parent_path() / "blobs";
    if (exists(store / ".huggingface-shared-blobs", missing))
      return lies_in(file, store) || lies_in(file, folder / "blobs");
  }
  return false;
}

/// Maps the file at `name` from the model's folder. A model that is itself a symbolic link, as in a download
/// cache, may have it where that leads. Errors are placed at the file.
[[gnu::cold]] inline MappedFile map_weights(const std::filesystem::path& model,
                                            const std::filesystem::path& name) {
  const std::filesystem::path relative = name.lexically_normal();
  const std::filesystem::path path = model.parent_path() / relative;
  try {
    constexpr std::string_view outside = "it lies outside the model's folder";
    if (relative.empty() || name.string().find('\0') != std::string::npos) fail("not a file name");
    if (relative.has_root_path() || *relative.begin() == "..") fail(outside);
    const std::filesystem::path folder = real_path(absolute(model).parent_path());
    const std::filesystem::path real = real_path(path);
    if (!lies_in(real, folder) && !lies_in(real, real_path(model).parent_path()) &&
        !lies_in_blobs_of(real, folder))
      fail("through a symbolic link, ", outside);
    MappedFile file(real);
    if (const std::string_view kind = stand_in_kind(file.text()); !kind.empty()) fail("it is ", kind);
    return file;
  } catch (const Error& error) {
    throw Error(path.string(), std::string(error.cause()));
  }
}

}  // namespace graft::detail::formats
