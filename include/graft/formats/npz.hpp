#pragma once

// NumPy's .npz archives, compressed or not. Link minizip.

#include <cstdio>
#include <cstdlib>

// minizip defines a macro of glibc's, which would change what that library's later headers declare.
#pragma push_macro("__USE_FILE_OFFSET64")
#include <minizip/unzip.h>
#pragma pop_macro("__USE_FILE_OFFSET64")

#include <graft/formats/npy.hpp>
#include <map>
#include <memory>

namespace graft::npz {

/// A `.npz` file, compressed or not, whose named arrays are each read only when asked for. The program must
/// link minizip. A failure is an Error that names the file.
class Archive {
 public:
  explicit Archive(const std::filesystem::path& path) : path_(path.string()) {
    const MappedFile file(path);  // says why a file cannot be opened
    zip_.reset(unzOpen64(path_.c_str()));
    if (!zip_) throw Error(path_, "not a .npz archive, or one that is cut off");
    for (int status = unzGoToFirstFile(zip_.get()); status == UNZ_OK; status = unzGoToNextFile(zip_.get()))
      add_entry();
  }

  /// In the archive's order.
  const std::vector<std::string>& names() const { return names_; }

  Tensor read(const std::string& name) try {
    const auto found = places_.find(name);
    if (found == places_.end()) graft::detail::fail("the archive has no such array");
    const auto bytes = std::make_shared<const std::vector<std::byte>>(unpacked(found->second));
    return npy::read(*bytes, bytes);
  } catch (const Error& error) {
    throw error.within(graft::detail::cat("array ", graft::detail::quote(name))).within(path_);
  }

 private:
  void add_entry() {
    constexpr std::string_view suffix = ".npy";
    unz_file_info64 info{};
    unzGetCurrentFileInfo64(zip_.get(), &info, nullptr, 0, nullptr, 0, nullptr, 0);
    std::string name(info.size_filename, '\0');
    unzGetCurrentFileInfo64(zip_.get(), nullptr, name.data(), name.size(), nullptr, 0, nullptr, 0);
    if (!name.ends_with(suffix)) return;
    name.resize(name.size() - suffix.size());
    unzGetFilePos64(zip_.get(), &places_[name]);
    names_.push_back(std::move(name));
  }

  /// It grows with what is really there, whatever size the archive claims.
  std::vector<std::byte> unpacked(const unz64_file_pos& place) {
    constexpr unsigned step = 1 << 16;
    std::vector<std::byte> bytes;
    int count =
        unzGoToFilePos64(zip_.get(), &place) == UNZ_OK && unzOpenCurrentFile(zip_.get()) == UNZ_OK ? 1 : -1;
    while (count > 0) {
      const std::size_t size = bytes.size();
      bytes.resize(size + step);
      count = unzReadCurrentFile(zip_.get(), &bytes[size], step);
      bytes.resize(size + static_cast<std::size_t>(std::max(count, 0)));
    }
    if (unzCloseCurrentFile(zip_.get()) != UNZ_OK || count < 0) graft::detail::fail("its data is damaged");
    return bytes;
  }

  std::string path_;
  std::unique_ptr<void, int (*)(unzFile)> zip_{nullptr, unzClose};
  std::vector<std::string> names_;
  std::map<std::string, unz64_file_pos> places_;
};

}  // namespace graft::npz
