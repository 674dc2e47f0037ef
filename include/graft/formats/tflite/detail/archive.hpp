#pragma once

// Models with metadata carry their label and vocabulary files in a ZIP archive at the end of the file.

#include <graft/formats/tflite/detail/table.hpp>
#include <optional>

namespace graft::tflite::detail {

/// A ZIP archive, with its comment and whatever pads it.
struct Archive {
  /// One of its fields that holds an offset. Both places count from the start of the archive.
  struct Link {
    std::size_t at;
    Kind kind;
    std::size_t target;
  };

  std::string_view bytes = {};
  std::vector<Link> links = {};

  /// Its bytes, for it to start at byte `place` of a file.
  std::string moved_to(std::size_t place) const {
    // Readers also take offsets from the start of the archive, which fit where those from the file's do not.
    const auto overflows = [&](const Link& link) {
      return link.kind == Kind::uint32 && place + link.target >= UINT32_MAX;
    };
    const std::size_t base = std::any_of(links.begin(), links.end(), overflows) ? 0 : place;
    std::string moved(bytes);
    for (const Link& link : links) {
      const std::uint64_t offset = base + link.target;
      std::memcpy(&moved[link.at], &offset, size_of(link.kind));
    }
    return moved;
  }
};

/// Reads an archive backwards from its end record. Throws if there is none after all.
class ArchiveReader {
 public:
  ArchiveReader(std::string_view bytes, std::size_t end_record) : bytes_(bytes) {
    read_end_records(end_record);
    for (std::size_t at = directory_; at < directory_end_;) at = read_entry(at);
  }

  Archive archive() && {
    std::size_t start = directory_;
    for (const Archive::Link& link : links_) start = std::min(start, link.target);
    for (Archive::Link& link : links_) link = {link.at - start, link.kind, link.target - start};
    return {bytes_.substr(start), std::move(links_)};
  }

 private:
  static void require(bool holds) {
    if (!holds) fail("it is no archive");
  }

  bool has_mark(std::size_t at, std::string_view mark) const {
    return at <= bytes_.size() && bytes_.substr(at).starts_with(mark);
  }

  std::size_t number(Kind kind, std::size_t at) const {
    require(at <= bytes_.size() && size_of(kind) <= bytes_.size() - at);
    return static_cast<std::size_t>(load(kind, bytes_.data() + at));
  }

  void read_end_records(std::size_t end) {
    constexpr std::size_t locator_size = 20;
    const std::size_t locator = end - locator_size;
    const bool is_zip64 = has_mark(locator, "PK\6\7");
    directory_end_ = is_zip64 ? bytes_.rfind("PK\6\6", locator) : end;
    require(directory_end_ <= end && (!is_zip64 || directory_end_ + 56 <= locator));
    const Kind kind = is_zip64 ? Kind::uint64 : Kind::uint32;
    const std::size_t size = number(kind, directory_end_ + (is_zip64 ? 40 : 12));
    const std::size_t offset_field = directory_end_ + (is_zip64 ? 48 : 16);
    require(size <= directory_end_);
    directory_ = directory_end_ - size;
    base_ = directory_ - number(kind, offset_field);
    if (number(Kind::uint32, end + 16) != UINT32_MAX) links_.push_back({end + 16, Kind::uint32, directory_});
    if (!is_zip64) return;
    links_.push_back({offset_field, kind, directory_});
    links_.push_back({locator + 8, kind, directory_end_});
  }

  /// Gives the place of the next one.
  std::size_t read_entry(std::size_t at) {
    constexpr std::size_t fixed_size = 46;
    const std::size_t extras = at + fixed_size + number(Kind::uint16, at + 28);
    const std::size_t comment = extras + number(Kind::uint16, at + 30);
    const std::size_t next = comment + number(Kind::uint16, at + 32);
    require(has_mark(at, "PK\1\2") && next <= directory_end_);
    const bool is_wide = number(Kind::uint32, at + 42) == UINT32_MAX;
    const Kind kind = is_wide ? Kind::uint64 : Kind::uint32;
    const std::size_t field = is_wide ? wide_offset_field(at, extras, comment) : at + 42;
    const std::size_t member = base_ + number(kind, field);
    require(member < directory_ && has_mark(member, "PK\3\4"));
    links_.push_back({field, kind, member});
    return next;
  }

  /// ZIP64's extra field lists the two sizes and then the offset, each only if the entry has no room for it.
  std::size_t wide_offset_field(std::size_t entry, std::size_t at, std::size_t end) const {
    constexpr std::size_t zip64_id = 1;
    while (at < end && number(Kind::uint16, at) != zip64_id) at += 4 + number(Kind::uint16, at + 2);
    at += 4;
    for (const std::size_t size : {entry + 20, entry + 24})
      at += number(Kind::uint32, size) == UINT32_MAX ? 8 : 0;
    require(at + 8 <= end);
    return at;
  }

  std::string_view bytes_;
  std::size_t directory_ = 0;
  std::size_t directory_end_ = 0;
  /// What its offsets count from: the start of the file, or of the archive if that was made on its own. It
  /// wraps round if that lies before `bytes_`.
  std::size_t base_ = 0;
  std::vector<Archive::Link> links_;
};

/// The last archive in `tail`, up to the end. It has no bytes if there is none.
inline Archive archive_in(std::string_view tail) {
  // A comment may look like an end record.
  constexpr int most_tries = 16;
  std::size_t end = std::string_view::npos;
  for (int tries = 0; tries < most_tries && end != 0; ++tries) {
    end = tail.rfind("PK\5\6", end - 1);
    if (end == std::string_view::npos) break;
    try {
      return ArchiveReader(tail, end).archive();
    } catch (const Error&) {
      continue;
    }
  }
  return {};
}

}  // namespace graft::tflite::detail
