#pragma once

// The name of a .bin follows from its .xml's, so a writer cannot step aside. It refuses where another model
// would change.

#include <array>
#include <cstddef>
#include <filesystem>
#include <graft/core/detail/draft_file.hpp>
#include <graft/core/detail/file_kind.hpp>
#include <graft/core/mapped_file.hpp>
#include <graft/formats/detail/file_state.hpp>
#include <graft/formats/openvino/detail/source.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace graft::openvino::detail {

class Neighbours {
 public:
  /// Of a model that is about to be written to `xml`, with the weights that are in the file `new_weights`.
  Neighbours(const std::filesystem::path& xml, const std::filesystem::path& new_weights)
      : xml_(xml), bin_(weights_path(xml)), new_weights_(new_weights) {}

  /// Throws an Error that names the model which would change.
  [[gnu::cold]] void check() const {
    std::error_code unreadable;
    for (std::filesystem::directory_iterator entry(folder_of(xml_), unreadable), end; entry != end;
         entry.increment(unreadable))
      check(*entry);
    if (!is_ir(xml_) && would_lose(bin_))
      fail("it would replace ", quote(bin_.filename().string()),
           ", which no .xml goes with and another model may need; remove that, or choose another name");
  }

 private:
  using Path = std::filesystem::path;

  static std::optional<MappedFile> mapped(const Path& path) try {
    return MappedFile(path);
  } catch (const Error&) {
    return std::nullopt;
  }

  static std::string extension_of(const Path& path) { return lower_case(path.extension().string()); }

  /// OpenVINO goes by the contents, so NAME.bak reads NAME.bin too.
  static bool is_ir(const Path& path) {
    const auto file = mapped(path);
    if (!file || file->text().empty()) return false;
    return extension_of(path) == ".xml" || kind_of_file(file->text()) == openvino_kind;
  }

  /// Whether two names are one entry of the folder, as they may be where case does not count.
  static bool is_one_entry(const Path& a, const Path& b) {
    const FileStatus first = os::status_of(a, Symlink::replaced);
    return a.filename() == b.filename() ||
           (first.is_same_file(os::status_of(b, Symlink::replaced)) && first.links == 1);
  }

  /// Whether `path` is `entry`, or passes it on the way along its symbolic links.
  static bool leads_to(Path path, const Path& entry) {
    std::error_code is_no_link, missing;
    for (int links = 0; links < most_links && !is_no_link; ++links) {
      if (equivalent(folder_of(path), folder_of(entry), missing) && is_one_entry(path, entry)) return true;
      path = folder_of(path) / read_symlink(path, is_no_link);
    }
    return false;
  }

  /// `location` after its length, as a model stores it. A long one is unmistakable alone.
  static std::string stored_in(const Path& model, const std::string& location) {
    if (location.size() >= 128) return location;
    const auto length = static_cast<char>(location.size());
    return extension_of(model) == ".onnx" ? cat("location\x12", length, location)
                                          : cat(length, std::string(3, '\0'), location);
  }

  /// For an ONNX or TFLite model. One with its weights outside is small, so no large file is searched.
  static bool names_side_file(const Path& model, const std::string& name) {
    constexpr std::size_t largest = std::size_t{32} << 20;
    const auto file = mapped(model);
    if (!file || file->text().size() > largest) return false;
    return file->text().find(stored_in(model, name)) != std::string_view::npos ||
           file->text().find(stored_in(model, "./" + name)) != std::string_view::npos;
  }

  /// Whether a model that reads `weights` now would find other bytes in the new .bin.
  bool would_lose(const Path& weights) const {
    std::error_code missing;
    if (file_size(weights, missing) == 0 || missing) return false;
    const MappedFile fresh(new_weights_);
    return !holds_bytes(weights, std::array{fresh.text()});
  }

  void check(const std::filesystem::directory_entry& entry) const {
    const Path& other = entry.path();
    const std::string extension = extension_of(other);
    if (extension == ".onnx" || extension == ".tflite" || extension == ".circle") {
      if (is_taken(bin_) && names_side_file(other, bin_.filename().string()) && would_lose(bin_))
        refuse("weights", other);
    }
    std::error_code missing;
    if (other.stem() == xml_.stem() || entry.is_symlink(missing)) check_ir(other);
    if (extension == ".bin" && entry.is_symlink(missing)) check_ir(Path(other).replace_extension(".xml"));
  }

  /// Links to both files are just another name for the model that is written.
  void check_ir(const Path& other) const {
    const bool gets_graph = leads_to(other, xml_);
    const bool gets_weights = leads_to(weights_path(other), bin_);
    if (gets_graph == gets_weights || !is_ir(other)) return;
    const Path weights = existing_weights_path(other);
    if (std::error_code missing; gets_graph && exists(weights, missing)) refuse("graph", other);
    if (gets_weights && would_lose(weights)) refuse("weights", other);
  }

  [[noreturn]] static void refuse(std::string_view part, const Path& other) {
    fail("it would replace the ", part, " of ", quote(other.filename().string()), "; choose another name");
  }

  Path xml_;
  Path bin_;
  Path new_weights_;
};

}  // namespace graft::openvino::detail
