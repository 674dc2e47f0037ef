#pragma once

#include <flatbuffers/table.h>
#include <flatbuffers/verifier.h>

#include <graft/core/detail/file_kind.hpp>
#include <graft/formats/tflite/detail/check_indices.hpp>
#include <graft/formats/tflite/detail/trailer.hpp>

namespace graft::tflite::detail {

/// Verifies each part of a FlatBuffer before it reads it. Positions count from the start of the file.
class FileReader {
 public:
  explicit FileReader(File& file)
      : bytes_(file.bytes),
        file_(file),
        // Tables that refer to the same tables again and again could make a small file take for ever.
        verifier_(address(0), flatbuffer_size(), max_depth,
                  static_cast<flatbuffers::uoffset_t>(flatbuffer_size() / 4)) {}

  /// Gives the end of the FlatBuffer, which the format does not record.
  std::size_t read() {
    read_table(follow(0, file_.model.schema()), file_.model);
    return std::min(end_, bytes_.view.size());
  }

 private:
  static constexpr flatbuffers::uoffset_t max_depth = 16;
  static constexpr std::size_t most_new_slots = 64;
  /// Tables may share a vector or a string, and each then gets a copy of it.
  static constexpr std::size_t most_sharing = 16;

  std::size_t flatbuffer_size() const { return std::min(bytes_.view.size(), flatbuffer_limit); }
  const std::uint8_t* address(std::size_t at) const {
    return reinterpret_cast<const std::uint8_t*>(bytes_.view.data()) + at;
  }
  Bits scalar(Kind kind, std::size_t at) const { return load(kind, bytes_.view.data() + at); }
  Bytes part(std::size_t at, std::size_t size) const { return {bytes_.view.substr(at, size), bytes_.owner}; }

  static void require(bool holds, const Schema& schema, std::size_t at) {
    if (!holds) fail("the file is damaged or cut short: bad ", schema.name, " table near byte ", at);
  }

  std::size_t follow(std::size_t at, const Schema& owner) const {
    const std::size_t distance = verifier_.VerifyOffset(at);
    require(distance != 0, owner, at);
    return at + distance;
  }

  void reach(std::size_t end) { end_ = std::max(end_, end); }

  void note_unread(std::string what) {
    ++unread_count_;
    constexpr std::size_t enough = 16;
    auto& unread = file_.unread;
    if (unread.size() < enough && std::find(unread.begin(), unread.end(), what) == unread.end())
      unread.push_back(std::move(what));
  }

  void read_table(std::size_t at, Table& table) {
    const Schema& schema = table.schema();
    require(verifier_.VerifyTableStart(address(at)), schema, at);
    const auto* stored = reinterpret_cast<const flatbuffers::Table*>(address(at));
    const std::size_t vtable_size = flatbuffers::ReadScalar<flatbuffers::voffset_t>(stored->GetVTable());
    reach(std::max(at + 4, static_cast<std::size_t>(stored->GetVTable() - address(0)) + vtable_size));
    const std::size_t unread_before = unread_count_;
    for (std::size_t slot = 0; 4 + 2 * slot < vtable_size; ++slot) {
      if (slot == schema.field_count + most_new_slots) {
        note_unread(cat("slots from ", slot, " of ", schema.name));
        break;
      }
      const std::size_t offset =
          stored->GetOptionalFieldOffset(static_cast<flatbuffers::voffset_t>(4 + 2 * slot));
      if (offset == 0) continue;
      if (slot < schema.field_count && schema.fields()[slot].kind != Kind::foreign) {
        const Field& field = schema.fields()[slot];
        reach(at + offset + (field.is_scalar() ? size_of(field.kind) : 4));
        read_field(at + offset, field, table);
      } else {
        note_unread(cat("slot ", slot, " of ", schema.name));
      }
    }
    verifier_.EndTable();
    if (unread_count_ != unread_before) table.mark_partial();
    find_outside_bytes(table, at);
  }

  void read_field(std::size_t at, const Field& field, Table& table) {
    const Schema& schema = table.schema();
    if (field.is_scalar()) {
      require(verifier_.Verify(at, size_of(field.kind)), schema, at);
      table.put(field).bits = scalar(field.kind, at);
    } else if (field.kind == Kind::choice) {
      const Bits tag = table.scalar(schema.fields()[table.slot(field) - 1].name);
      if (const Schema* member = field.member(tag)) {
        read_table(follow(at, schema), table.put(field).tables.emplace_back(*member));
      } else if (tag != 0) {
        note_unread(cat("member ", tag, " of ", schema.name, ".", field.name));
      }
    } else if (field.kind == Kind::table && !field.is_vector) {
      read_table(follow(at, schema), table.add(field.name));
    } else {
      read_sequence(follow(at, schema), schema, table.put(field));
    }
  }

  void read_sequence(std::size_t at, const Schema& owner, Value& value) {
    const Kind kind = value.field->kind;
    const std::size_t step = kind == Kind::string ? 1 : size_of(kind);
    require(verifier_.VerifyVectorOrString(address(at), step), owner, at);
    const auto count = static_cast<std::size_t>(scalar(Kind::uint32, at));
    reach(at + 4 + count * step);
    bytes_in_sequences_ += count * step;
    if (bytes_in_sequences_ > most_sharing * flatbuffer_size())
      fail("its tables refer to more than ", most_sharing, " times as many bytes as the file has");
    if (kind != Kind::table) {
      value.bytes = part(at + 4, count * step);
      return;
    }
    for (std::size_t i = 1; i <= count; ++i)
      read_table(follow(at + 4 * i, owner), value.tables.emplace_back(value.field->tables.front()));
  }

  void find_outside_bytes(Table& table, std::size_t at) const {
    for (const Value& value : table.values()) {
      if (!value.is_outside()) continue;
      const auto offset = static_cast<std::size_t>(value.bits);
      const auto size =
          static_cast<std::size_t>(table.scalar(table.schema().fields()[table.slot(*value.field) + 1].name));
      require(offset <= bytes_.view.size() && size <= bytes_.view.size() - offset, table.schema(), at);
      table.put(*value.field).bytes = part(offset, size);
    }
  }

  const Bytes& bytes_;
  File& file_;
  flatbuffers::Verifier verifier_;
  std::size_t bytes_in_sequences_ = 0;
  std::size_t unread_count_ = 0;
  std::size_t end_ = 0;
};

inline Format format_of(std::string_view bytes) {
  graft::detail::check_kind(bytes, graft::detail::tflite_kind);
  for (const Format format : {Format::tflite, Format::circle})
    if (bytes.size() >= 8 && bytes.substr(4, 4) == identifier(format)) return format;
  fail("not a TFLite or Circle model: bytes 4 to 7 are neither TFL3 nor CIR0");
}

/// Verifies and reads a model. Its strings and weights stay views of `bytes`.
inline File read_file(Bytes bytes) {
  File file(format_of(bytes.view));
  // FlatBuffers loads its offsets through aligned pointers.
  if (reinterpret_cast<std::uintptr_t>(bytes.view.data()) % alignof(flatbuffers::uoffset_t) != 0)
    bytes = Bytes::own(std::string(bytes.view));
  file.bytes = std::move(bytes);
  const std::size_t end = FileReader(file).read();
  check_indices(file.model);
  file.trailer = trailer_of(file, end);
  return file;
}

}  // namespace graft::tflite::detail
