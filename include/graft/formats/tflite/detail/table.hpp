#pragma once

#include <algorithm>
#include <cstring>
#include <graft/core/error.hpp>
#include <graft/formats/tflite/detail/field.hpp>
#include <memory>
#include <vector>

namespace graft::tflite::detail {

using graft::detail::cat;
using graft::detail::fail;
using graft::detail::quote;

/// A view of bytes, with whatever keeps them alive: a mapped file, or a string of their own.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;

  static Bytes own(std::string bytes) {
    auto owner = std::make_shared<const std::string>(std::move(bytes));
    return {*owner, owner};
  }
};

/// The scalar at `at`, which need not be aligned.
inline Bits load(Kind kind, const char* at) {
  Bits bits = 0;
  std::memcpy(&bits, at, size_of(kind));
  if (kind == Kind::int8) return (bits ^ 0x80) - 0x80;
  return kind == Kind::int32 ? static_cast<std::int32_t>(bits) : bits;
}

inline void append(Kind kind, Bits bits, std::string& out) {
  out.append(reinterpret_cast<const char*>(&bits), size_of(kind));
}

class Table;

/// A field that is present.
struct Value {
  const Field* field = nullptr;
  Bits bits = 0;
  Bytes bytes;                ///< a string, a vector of scalars, or what lies outside the FlatBuffer
  std::vector<Table> tables;  ///< a vector of tables, or the one table

  /// Whether this field's bytes follow the FlatBuffer. Offsets 0 and 1 both mean that none do.
  bool is_outside() const { return field->kind == Kind::outside && static_cast<std::uint64_t>(bits) > 1; }
};

/// A FlatBuffer table in memory. An absent field differs from an empty or default one, and a union may have a
/// tag without a table. Naming a field that the schema lacks throws.
class Table {
 public:
  explicit Table(const Schema& schema) : schema_(&schema) {}

  const Schema& schema() const { return *schema_; }
  std::span<const Value> values() const { return values_; }
  std::size_t slot(const Field& field) const {
    return static_cast<std::size_t>(&field - schema_->first_field);
  }

  const Field& field(std::string_view name) const {
    for (const Field& field : schema_->fields())
      if (field.name == name) return field;
    fail(schema_->name, " has no field ", quote(name));
  }

  /// Null if the field is absent.
  const Value* find(const Field& wanted) const {
    for (const Value& value : values_)
      if (value.field == &wanted) return &value;
    return nullptr;
  }
  const Value* find(std::string_view name) const { return find(field(name)); }

  bool has(std::string_view name) const { return find(name) != nullptr; }

  Bits scalar(std::string_view name) const {
    const Value* value = find(name);
    return value != nullptr ? value->bits : field(name).fallback;
  }

  /// Of a string or a vector of scalars.
  std::string_view bytes(std::string_view name) const {
    const Value* value = find(name);
    return value != nullptr ? value->bytes.view : std::string_view();
  }

  std::vector<Bits> scalars(std::string_view name) const {
    const Kind kind = field(name).kind;
    const std::string_view all = bytes(name);
    std::vector<Bits> elements(all.size() / size_of(kind));
    for (std::size_t i = 0; i < elements.size(); ++i)
      elements[i] = load(kind, all.data() + i * size_of(kind));
    return elements;
  }

  std::span<const Table> tables(std::string_view name) const {
    const Value* value = find(name);
    return value != nullptr ? std::span<const Table>(value->tables) : std::span<const Table>();
  }

  /// Of a table or union field; null if there is none.
  const Table* child(std::string_view name) const {
    const auto all = tables(name);
    return all.empty() ? nullptr : all.data();
  }

  /// Makes a field present.
  Value& put(const Field& field) {
    for (Value& value : values_)
      if (value.field == &field) return value;
    return values_.emplace_back(Value{&field, 0, {}, {}});
  }
  Value& put(std::string_view name) { return put(field(name)); }

  /// Leaves a default out, as FlatBuffers' own writers do.
  void set(std::string_view name, Bits bits) {
    if (bits != scalar(name)) put(name).bits = bits;
  }

  void set_bytes(std::string_view name, std::string bytes) { put(name).bytes = Bytes::own(std::move(bytes)); }

  void set_scalars(std::string_view name, std::span<const Bits> elements) {
    const Kind kind = field(name).kind;
    std::string bytes;
    for (const Bits bits : elements) append(kind, bits, bytes);
    set_bytes(name, std::move(bytes));
  }

  /// Has the writer place these bytes after the FlatBuffer.
  void set_outside(std::string_view name, std::string bytes) {
    set_outside(name, Bytes::own(std::move(bytes)));
  }

  void set_outside(std::string_view name, Bytes bytes) {
    const Field& offset = field(name);
    put(schema_->fields()[slot(offset) + 1]).bits = static_cast<Bits>(bytes.view.size());
    put(offset) = {&offset, 2, std::move(bytes), {}};
  }

  /// Makes a field absent.
  void erase(std::string_view name) {
    std::erase_if(values_, [unwanted = &field(name)](const Value& value) { return value.field == unwanted; });
  }

  /// Adds a table to a field. The reference is good until the next one is added to the same field.
  Table& add(std::string_view name) {
    Value& value = put(name);
    return value.tables.emplace_back(value.field->tables.front());
  }

  /// Sets a union's tag, and gives it an empty table.
  Table& choose(std::string_view name, Bits tag) {
    const Field& choice = field(name);
    const Schema* member = choice.member(tag);
    if (member == nullptr) fail(schema_->name, ".", name, " has no member ", tag);
    put(schema_->fields()[slot(choice) - 1]).bits = tag;
    return (put(choice).tables = {Table(*member)}).front();
  }

  /// Whether its file holds more in it, or in a table of its own, than the schema describes.
  bool is_partial() const { return is_partial_; }
  void mark_partial() { is_partial_ = true; }

 private:
  const Schema* schema_;
  std::vector<Value> values_;
  bool is_partial_ = false;
};

/// Whether two tables of one kind read alike, so that an absent field equals an empty or default one.
inline bool say_the_same(const Table& left, const Table& right) {
  if (&left.schema() != &right.schema()) return false;
  for (const Field& field : left.schema().fields()) {
    const Value absent{&field, field.fallback, {}, {}};
    const Value& ours = left.find(field) != nullptr ? *left.find(field) : absent;
    const Value& theirs = right.find(field) != nullptr ? *right.find(field) : absent;
    if (ours.bits != theirs.bits || ours.bytes.view != theirs.bytes.view ||
        !std::equal(ours.tables.begin(), ours.tables.end(), theirs.tables.begin(), theirs.tables.end(),
                    say_the_same))
      return false;
  }
  return true;
}

}  // namespace graft::tflite::detail
