#pragma once

// The vocabulary in which the two formats' tables are described.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace graft::tflite::detail {

static_assert(std::endian::native == std::endian::little, "vectors are used as they lie in the file");

enum class Kind : std::uint8_t {
  boolean,
  int8,
  uint8,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  outside,  ///< the file offset of bytes that follow the FlatBuffer; the next slot holds their number
  string,
  table,
  choice,   ///< a union's table; the slot before holds its tag
  foreign,  ///< a slot that only the other format has
};

/// Of one value or element in the file.
constexpr std::size_t size_of(Kind kind) {
  if (kind <= Kind::uint8) return 1;
  if (kind == Kind::uint16) return 2;
  return kind == Kind::int64 || kind == Kind::uint64 || kind == Kind::outside ? 8 : 4;
}

/// Any scalar: an integer or boolean as itself, a float as its bit pattern.
using Bits = std::int64_t;

constexpr Bits bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
constexpr float float_of(Bits bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }

/// The names by which recipes give a field's values.
enum class Names : std::uint8_t {
  none,
  activation,
  padding,
  mirror_mode,
  tensor_type,
  dimension_type,
  index_type
};

/// Whether recipes have a field: those of tflchef and circlechef, only graft's, or none.
enum class Reach : std::uint8_t { original, extension, none };

struct Field;

/// A kind of table. A field's slot is its position.
struct Schema {
  std::uint8_t tag = 0;  ///< in its union
  std::string_view name;
  const Field* first_field = nullptr;
  std::size_t field_count = 0;

  constexpr Schema(std::uint8_t tag, std::string_view name) : tag(tag), name(name) {}
  template <std::size_t Count>
  constexpr Schema(std::uint8_t tag, std::string_view name, const Field (&fields)[Count])
      : tag(tag), name(name), first_field(fields), field_count(Count) {}
  template <std::size_t Count>
  constexpr Schema(std::string_view name, const Field (&fields)[Count]) : Schema(0, name, fields) {}

  constexpr std::span<const Field> fields() const;
};

/// One slot of a table, as files and as recipes see it.
struct Field {
  constexpr Field() = default;
  constexpr Field(std::string_view name, Kind kind, Bits fallback = 0)
      : name(name), kind(kind), fallback(fallback), recipe_name(name), recipe_fallback(fallback) {}

  std::string_view name;
  Kind kind = Kind::foreign;
  Bits fallback = 0;  ///< what an absent scalar reads as
  bool is_vector = false;
  std::uint8_t alignment = 4;
  std::span<const Schema> tables = {};  ///< a table's one schema, or a union's members
  std::string_view recipe_name;
  std::string_view circle_recipe_name = {};
  Bits recipe_fallback = 0;
  Names names = Names::none;
  Reach reach = Reach::original;

  constexpr bool is_scalar() const { return !is_vector && kind <= Kind::outside; }

  /// Null for a tag that the union lacks.
  constexpr const Schema* member(Bits tag) const {
    for (const Schema& schema : tables)
      if (schema.tag == tag) return &schema;
    return nullptr;
  }

  template <class T>
  constexpr Field with(T Field::* property, T value) const {
    Field changed = *this;
    changed.*property = value;
    return changed;
  }

  constexpr Field vector() const { return with(&Field::is_vector, true); }
  constexpr Field aligned(std::uint8_t bytes) const { return with(&Field::alignment, bytes); }
  constexpr Field recipe_default(Bits value) const { return with(&Field::recipe_fallback, value); }
  constexpr Field in_recipes(std::string_view other) const { return with(&Field::recipe_name, other); }
  constexpr Field in_circle_recipes(std::string_view other) const {
    return with(&Field::circle_recipe_name, other);
  }
  constexpr Field extension() const { return with(&Field::reach, Reach::extension); }
  constexpr Field retired() const { return with(&Field::reach, Reach::none); }
};

constexpr std::span<const Field> Schema::fields() const { return {first_field, field_count}; }

constexpr Field boolean(std::string_view name, Bits fallback = 0) { return {name, Kind::boolean, fallback}; }
constexpr Field int8(std::string_view name, Bits fallback = 0) { return {name, Kind::int8, fallback}; }
constexpr Field uint8(std::string_view name) { return {name, Kind::uint8}; }
constexpr Field uint16(std::string_view name) { return {name, Kind::uint16}; }
constexpr Field int32(std::string_view name, Bits fallback = 0) { return {name, Kind::int32, fallback}; }
constexpr Field uint32(std::string_view name) { return {name, Kind::uint32}; }
constexpr Field int64(std::string_view name) { return {name, Kind::int64}; }
constexpr Field uint64(std::string_view name) { return {name, Kind::uint64}; }
constexpr Field float32(std::string_view name) { return {name, Kind::float32}; }
constexpr Field string(std::string_view name) { return {name, Kind::string}; }
constexpr Field outside(std::string_view name) { return {name, Kind::outside}; }

constexpr Field keyword(std::string_view name, Names names, Bits fallback = 0) {
  return int8(name, fallback).with(&Field::names, names);
}

constexpr Field table(std::string_view name, const Schema& schema) {
  return Field{name, Kind::table}.with(&Field::tables, std::span<const Schema>(&schema, 1));
}

constexpr Field choice(std::string_view name, std::span<const Schema> members) {
  return Field{name, Kind::choice}.with(&Field::tables, members);
}

}  // namespace graft::tflite::detail
