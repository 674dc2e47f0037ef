#pragma once

// Replacing NAME.xml and NAME.bin at one instant.
//
// The .xml cannot name its weights, and a rename replaces only one file. So for a moment both names become
// symbolic links through one further link, `current`, in a hidden folder. That is turned from the old pair to
// the new one, whose files then take the places of the two links. Each step is on the disk before the
// next, so a power cut leaves what a kill would.

#include <graft/core/detail/draft_file.hpp>
#include <graft/formats/openvino/detail/text.hpp>

namespace graft::openvino::detail {

class PairSwitch {
 public:
  /// The drafts are closed, and for regular files in one folder. The caller holds its FolderLock.
  PairSwitch(DraftFile& xml, DraftFile& bin) : xml_{xml}, bin_{bin} {}

  void commit() {
    folder_ = create_hidden(xml_.path().parent_path(), ".switch", os::make_folder);
    if (folder_.empty()) throw file_error(xml_.path(), "write");
    std::error_code ignored;
    try {
      replace();
    } catch (const Error& error) {
      if (!restore())
        throw Error(xml_.path().string(),
                    cat(error.cause(), "; the old model is in ", old_folder().string()));
      remove_all(folder_, ignored);
      throw;
    }
    sync_folder(folder_of(xml_.path()));
    remove_all(folder_, ignored);
  }

 private:
  using Path = std::filesystem::path;

  struct File {
    DraftFile& draft;
    /// What was at its path is no longer there.
    bool is_displaced = false;

    const Path& path() const { return draft.path(); }
  };

  static void displace(File& file, const Path& from, const Path& to) {
    if (!os::rename(from, to)) throw file_error(file.path(), "write");
    file.is_displaced = true;
  }

  void sync_folder(const Path& folder) const { sync_to_disk(folder, xml_.path()); }

  Path old_folder() const { return folder_ / "old"; }
  Path old(const File& file) const { return old_folder() / file.path().filename(); }
  Path link_for(const File& file) const { return folder_ / file.draft.location().filename(); }

  void replace() {
    if (!os::make_folder(old_folder())) throw file_error(xml_.path(), "write");
    const Path home = folder_of(xml_.path());
    if (is_taken(xml_.path()) && prepare_links()) {
      for (const Path& folder : {old_folder(), folder_ / "new", folder_, home}) sync_folder(folder);
      for (File* file : {&bin_, &xml_}) displace(*file, link_for(*file), file->path());
      sync_folder(home);
      displace(xml_, folder_ / "next", folder_ / "current");
      is_turned_ = true;
      sync_folder(folder_);
    } else {
      // Where there can be no links, there is no .xml for as long as the .bin is in doubt.
      for (File* file : {&xml_, &bin_}) {
        os::remove_file(old(*file));
        if (!is_taken(file->path())) continue;
        displace(*file, file->path(), old(*file));
        for (const Path& folder : {old_folder(), folder_, home}) sync_folder(folder);
      }
    }
    bin_.draft.rename();
    bin_.is_displaced = true;
    sync_folder(home);
    xml_.draft.rename();
  }

  /// Changes nothing outside the hidden folder. False if the file system cannot do it.
  bool prepare_links() const {
    return os::make_folder(folder_ / "new") && os::make_symbolic_link("old", folder_ / "current") &&
           os::make_symbolic_link("new", folder_ / "next") && prepare_links(xml_) && prepare_links(bin_);
  }

  bool prepare_links(const File& file) const {
    const Path name = file.path().filename();
    std::error_code missing;
    const Path real = canonical(file.path(), missing);
    return (missing || os::make_hard_link(real, old(file))) &&
           os::make_symbolic_link("../.." / file.draft.location().filename(), folder_ / "new" / name) &&
           os::make_symbolic_link(folder_.filename() / "current" / name, link_for(file));
  }

  /// Takes back whatever `replace` has done, without ever pairing the new .xml with the old .bin.
  bool restore() const {
    if (is_turned_ && !os::remove_file(xml_.path())) return false;
    return restore(bin_) && restore(xml_);
  }

  bool restore(const File& file) const {
    if (!file.is_displaced) return true;
    if (is_taken(old(file))) return os::rename(old(file), file.path());
    os::remove_file(file.path());
    return true;
  }

  File xml_;
  File bin_;
  Path folder_;
  bool is_turned_ = false;
};

}  // namespace graft::openvino::detail
