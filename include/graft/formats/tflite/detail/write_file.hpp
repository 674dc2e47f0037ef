#pragma once

#include <flatbuffers/flatbuffer_builder.h>

#include <graft/formats/tflite/detail/file.hpp>

namespace graft::tflite::detail {

/// Lays a file out. What lies outside the FlatBuffer is not copied, so the File must outlive the writer.
class FileWriter {
 public:
  explicit FileWriter(const File& file) {
    if (!file.unread.empty()) fail("cannot write ", file.unread.front(), ", which is from a newer schema");
    builder_.Finish(write_table(file.model), identifier(file.format));
    add_piece({reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()});
    for (const Outside& outside : outside_) {
      const std::uint64_t offset = size_;
      std::memcpy(builder_.GetBufferPointer() + (builder_.GetSize() - outside.from_end), &offset,
                  sizeof offset);
      add_piece(outside.bytes);
    }
  }

  /// The file is these in a row.
  std::span<const std::string_view> pieces() const { return pieces_; }
  std::size_t size() const { return size_; }

 private:
  using Offset = flatbuffers::Offset<void>;

  struct Outside {
    std::size_t from_end;  ///< where its offset is stored; a FlatBuffer is built backwards
    std::string_view bytes;
  };

  void add_piece(std::string_view bytes) {
    static constexpr char zeros[16] = {};
    const std::size_t padding = outside_.empty() ? 0 : (0 - bytes.size()) % sizeof zeros;
    pieces_.push_back(bytes);
    pieces_.emplace_back(zeros, padding);
    size_ += bytes.size() + padding;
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
      if (!values[i].field->is_scalar()) children[i] = write_child(values[i]);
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
    if (value.is_outside()) outside_.push_back({builder_.GetSize(), value.bytes.view});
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

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Outside> outside_;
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
