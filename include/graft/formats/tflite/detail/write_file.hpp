#pragma once

#include <flatbuffers/flatbuffer_builder.h>

#include <graft/formats/tflite/detail/trailer.hpp>

namespace graft::tflite::detail {

/// Lays a file out. What lies outside the FlatBuffer is not copied, so the File must outlive the writer.
class FileWriter {
 public:
  explicit FileWriter(const File& file) : file_(file) {
    if (!file.unread.empty()) fail("cannot write ", file.unread.front(), ", which is from a newer schema");
    builder_.Finish(write_table(file.model), identifier(file.format));
    add_piece({reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()});
    write_parts();
    archive_ = file.trailer.archive.moved_to(size_);
    add_piece(archive_);
  }

  /// The file is these in a row.
  std::span<const std::string_view> pieces() const { return pieces_; }
  std::size_t size() const { return size_; }

 private:
  using Offset = flatbuffers::Offset<void>;

  static constexpr std::size_t weight_alignment = 16;

  /// Bytes that follow the FlatBuffer.
  struct Part {
    std::string_view bytes;
    /// In the file that was read.
    std::size_t old_offset;
    /// Where its offset is stored, counted from the end since a FlatBuffer is built backwards. 0 for a stray.
    std::size_t link = 0;
    std::size_t alignment = 1;
  };

  void add_piece(std::string_view bytes) {
    if (!bytes.empty()) pieces_.push_back(bytes);
    size_ += bytes.size();
  }

  void pad_to(std::size_t size) {
    static constexpr char zeros[4096] = {};
    while (size_ < size) add_piece({zeros, std::min(size - size_, sizeof zeros)});
  }

  void align(std::size_t alignment) { pad_to(size_ + (0 - size_) % alignment); }

  void write_parts() {
    for (const std::string_view stray : file_.trailer.strays)
      parts_.push_back({stray, file_.offset_of(stray)});
    std::sort(parts_.begin(), parts_.end(), [](const Part& a, const Part& b) {
      return std::pair(a.old_offset, a.link) < std::pair(b.old_offset, b.link);
    });
    const std::string holder = file_.trailer.strays.empty() ? "" : possible_holder_of_offsets(file_.model);
    std::string_view last;
    for (const Part& part : parts_) {
      // Operators share a program, and buffers may share their data.
      if (part.bytes.data() != last.data() || part.bytes.size() != last.size()) {
        part.link != 0 ? align(part.alignment) : keep_place_of(part, holder);
        add_piece(last = part.bytes);
      }
      const std::uint64_t offset = size_ - last.size();
      if (part.link != 0)
        std::memcpy(builder_.GetBufferPointer() + (builder_.GetSize() - part.link), &offset, sizeof offset);
    }
    if (!parts_.empty() && parts_.back().link != 0) align(weight_alignment);
  }

  /// Unknown bytes stay where they were if there is room, and move only if nothing can point to them.
  void keep_place_of(const Part& stray, const std::string& holder) {
    if (size_ > stray.old_offset && !holder.empty())
      fail("cannot move the ", stray.bytes.size(), " unknown bytes that follow the FlatBuffer at byte ",
           stray.old_offset, ", since ", holder, " may point to them");
    pad_to(stray.old_offset);
  }

  // The builder only asserts.
  void make_room(std::size_t bytes) const {
    constexpr std::size_t slack = 1024;
    if (builder_.GetSize() + bytes + slack > flatbuffer_limit)
      fail("a model over 2 GB must keep its weights outside the FlatBuffer");
  }

  Offset write_table(const Table& table) {
    const auto values = table.values();
    std::vector<Offset> children(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      if (!values[i].field->is_scalar())
        children[i] = values[i].field->name == "custom_options" ? write_options(values[i], table)
                                                                : write_child(values[i]);
    make_room(0);
    const auto start = builder_.StartTable();
    // Widest first, so that no padding falls between fields.
    for (std::size_t size = 8; size > 0; size /= 2) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        const Field& field = *values[i].field;
        if (size != (field.is_scalar() ? size_of(field.kind) : 4)) continue;
        const auto entry = static_cast<flatbuffers::voffset_t>(4 + 2 * table.slot(field));
        field.is_scalar() ? write_scalar(entry, values[i]) : builder_.AddOffset(entry, children[i]);
      }
    }
    return builder_.EndTable(start);
  }

  void write_scalar(flatbuffers::voffset_t entry, const Value& value) {
    switch (size_of(value.field->kind)) {
      case 1: builder_.AddElement(entry, static_cast<std::uint8_t>(value.bits)); break;
      case 2: builder_.AddElement(entry, static_cast<std::uint16_t>(value.bits)); break;
      case 4: builder_.AddElement(entry, static_cast<std::uint32_t>(value.bits)); break;
      default: builder_.AddElement(entry, value.bits);
    }
    if (value.is_outside())
      parts_.push_back(
          {value.bytes.view, static_cast<std::size_t>(value.bits), builder_.GetSize(), weight_alignment});
  }

  /// An NPU's program moves with its operator, and stays as well aligned as it was.
  Offset write_options(const Value& value, const Table& operation) {
    constexpr std::size_t largest_page = std::size_t{1} << 16;
    const auto program = program_of(operation, file_.model);
    if (!program || !program->lies_in(file_.bytes.view)) return write_child(value);
    const Bytes options = Bytes::own(with_room_for_offset(value.bytes.view));
    const Offset vector = write_child({value.field, 0, options, {}});
    parts_.push_back(
        {file_.bytes.view.substr(program->offset, program->size), program->offset,
         vector.o - sizeof(flatbuffers::uoffset_t) - FlexMapReader(options.view).at(program_offset_key).at,
         std::size_t{1} << std::countr_zero(program->offset | largest_page)});
    return vector;
  }

  Offset write_child(const Value& value) {
    const Field& field = *value.field;
    if (field.kind == Kind::table || field.kind == Kind::choice) {
      std::vector<Offset> tables;
      tables.reserve(value.tables.size());
      for (const Table& table : value.tables) tables.push_back(write_table(table));
      make_room(4 * tables.size());
      if (field.is_vector) return builder_.CreateVector(tables).Union();
      return tables.empty() ? Offset() : tables.front();
    }
    const std::string_view bytes = value.bytes.view;
    make_room(bytes.size());
    if (field.kind == Kind::string)
      return builder_.CreateString(bytes.empty() ? "" : bytes.data(), bytes.size()).Union();
    const std::size_t step = size_of(field.kind);
    std::uint8_t* elements = nullptr;
    builder_.ForceVectorAlignment(bytes.size(), 1, field.alignment);
    builder_.TrackMinAlign(std::max<std::size_t>(step, field.alignment));
    const Offset vector = builder_.CreateUninitializedVector(bytes.size() / step, step, &elements);
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(elements));
    return vector;
  }

  const File& file_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Part> parts_;
  std::string archive_;
  std::vector<std::string_view> pieces_;
  std::size_t size_ = 0;
};

inline std::vector<std::byte> to_bytes(const File& file) {
  const FileWriter writer(file);
  std::vector<std::byte> bytes(writer.size());
  char* next = reinterpret_cast<char*>(bytes.data());
  for (const std::string_view piece : writer.pieces()) next = std::copy(piece.begin(), piece.end(), next);
  return bytes;
}

}  // namespace graft::tflite::detail
