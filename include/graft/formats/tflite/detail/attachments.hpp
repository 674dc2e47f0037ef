#pragma once

// Models with metadata carry their label and vocabulary files in a ZIP archive at the end of the file.

#include <graft/formats/tflite/detail/table.hpp>

namespace graft::tflite::detail {

/// The archive that ends `file`, with its offsets set for it to start at byte `place`. Empty if there is
/// none.
inline std::string attachments_moved_to(std::string_view file, std::size_t place) {
  constexpr std::size_t end_record_size = 22;
  constexpr std::size_t entry_size = 46;
  constexpr std::size_t directory_offset_field = 16;
  constexpr std::size_t entry_offset_field = 42;
  const auto number = [&](Kind kind, std::size_t at) {
    return static_cast<std::size_t>(load(kind, file.data() + at));
  };
  if (file.size() < end_record_size) return {};
  const std::size_t end = file.size() - end_record_size;
  if (!file.substr(end).starts_with("PK\5\6") || number(Kind::uint32, end + 12) > end) return {};
  const std::size_t directory = end - number(Kind::uint32, end + 12);
  // Offsets count from the start of the file, or of the archive if that was made on its own.
  if (number(Kind::uint32, end + directory_offset_field) > directory) return {};
  const std::size_t base = directory - number(Kind::uint32, end + directory_offset_field);

  std::vector<std::size_t> offset_fields{end + directory_offset_field};
  std::size_t start = directory;
  for (std::size_t at = directory; at < end;) {
    if (end - at < entry_size || !file.substr(at).starts_with("PK\1\2")) return {};
    offset_fields.push_back(at + entry_offset_field);
    start = std::min(start, base + number(Kind::uint32, at + entry_offset_field));
    at += entry_size + number(Kind::uint16, at + 28) + number(Kind::uint16, at + 30) +
          number(Kind::uint16, at + 32);
  }
  std::string archive(file.substr(start));
  if (place + archive.size() > UINT32_MAX) fail("a model over 4 GB cannot have files attached");
  for (const std::size_t field : offset_fields) {
    const auto offset = static_cast<std::uint32_t>(base + number(Kind::uint32, field) - start + place);
    std::memcpy(&archive[field - start], &offset, sizeof offset);
  }
  return archive;
}

}  // namespace graft::tflite::detail
