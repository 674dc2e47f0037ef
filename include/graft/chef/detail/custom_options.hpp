#pragma once

// A custom op's options as a FlexBuffer map, in both directions.

#include <flatbuffers/flexbuffers.h>

#include <graft/chef/detail/row.hpp>

namespace graft::chef::detail {

inline void add_to_map(const MapEntry& entry, std::span<const Bits> values, flexbuffers::Builder& builder) {
  builder.Key(std::string(entry.key));
  if (entry.form == MapEntry::Form::fixed) {
    builder.Int(entry.first.fallback);
  } else if (entry.form == MapEntry::Form::window) {
    const std::size_t start = builder.StartVector();
    for (const Bits extent : {Bits{1}, values[0], values[1], Bits{1}}) builder.Int(extent);
    builder.EndVector(start, /*typed=*/true, /*fixed=*/false);
  } else if (entry.form == MapEntry::Form::padding_name) {
    builder.String(values[0] == wire::options::valid_padding ? "VALID" : "SAME");
  } else if (entry.first.kind == Kind::boolean) {
    builder.Bool(values[0] != 0);
  } else if (entry.first.kind == Kind::float32) {
    builder.Float(wire::float_of(values[0]));
  } else {
    builder.Int(values[0]);
  }
}

constexpr std::size_t value_count(const MapEntry& entry) {
  return entry.form == MapEntry::Form::fixed ? 0 : entry.form == MapEntry::Form::window ? 2 : 1;
}

constexpr bool is_index_type(Bits type) {
  return type == wire::options::int32_type || type == wire::options::int64_type;
}

/// `values` has one element for each of the chef's `recipe_fields`.
inline std::string write_map(const Row& row, std::span<const Bits> values) {
  flexbuffers::Builder builder;
  const std::size_t start = builder.StartMap();
  for (const MapEntry& entry : row.map) {
    add_to_map(entry, values, builder);
    values = values.subspan(value_count(entry));
  }
  builder.EndMap(start);
  builder.Finish();
  return {builder.GetBuffer().begin(), builder.GetBuffer().end()};
}

/// Reads a map as `write_map` lays it out. Other bytes give nonsense, but safely, which FlexBuffers' own
/// accessors do not promise; they also need its compiled library.
class MapReader {
 public:
  explicit MapReader(std::string_view bytes) : bytes_(bytes) {
    const auto root_width = static_cast<std::size_t>(number(bytes.size() - 1, 1));
    width_ = width_in_type(bytes.size() - 2);
    start_ = follow(bytes.size() - 2 - root_width, root_width);
  }

  /// Adds what the recipe says for `entry`, which is at `index` among `count` in the order of their keys.
  void read(const MapEntry& entry, std::size_t index, std::size_t count, std::vector<Bits>& values) const {
    const std::size_t at = start_ + index * width_;
    if (entry.form == MapEntry::Form::window) {
      const std::size_t step = width_in_type(start_ + count * width_ + index);
      for (const std::size_t element : {1U, 2U})
        values.push_back(static_cast<std::int32_t>(signed_number(follow(at, width_) + element * step, step)));
    } else if (entry.form == MapEntry::Form::padding_name) {
      values.push_back(number(follow(at, width_), 1) == 'V' ? wire::options::valid_padding : 0);
    } else if (entry.form == MapEntry::Form::index_type) {
      values.push_back(is_index_type(signed_number(at, width_)) ? signed_number(at, width_)
                                                                : entry.first.fallback);
    } else if (entry.first.kind == Kind::float32) {
      values.push_back(width_ == 8 ? wire::bits_of(static_cast<float>(std::bit_cast<double>(number(at, 8))))
                                   : static_cast<Bits>(number(at, 4)));
    } else if (entry.form == MapEntry::Form::scalar) {
      values.push_back(signed_number(at, width_));
    }
  }

 private:
  std::uint64_t number(std::size_t at, std::size_t width) const {
    std::uint64_t value = 0;
    if (width <= sizeof value && at < bytes_.size() && width <= bytes_.size() - at)
      std::memcpy(&value, bytes_.data() + at, width);
    return value;
  }

  Bits signed_number(std::size_t at, std::size_t width) const {
    return static_cast<Bits>(number(at, width) << (64 - 8 * width)) >> (64 - 8 * width);
  }

  std::size_t follow(std::size_t at, std::size_t width) const { return at - number(at, width); }
  std::size_t width_in_type(std::size_t at) const { return std::size_t{1} << (number(at, 1) & 3); }

  std::string_view bytes_;
  std::size_t width_;
  std::size_t start_;
};

/// The values from which `write_map` gives exactly these bytes, if there are any.
inline std::optional<std::vector<Bits>> read_map(const Row& row, std::string_view bytes) {
  const MapReader reader(bytes);
  std::vector<Bits> values;
  for (const MapEntry& entry : row.map) {
    const auto index = std::count_if(row.map.begin(), row.map.end(),
                                     [&](const MapEntry& other) { return other.key < entry.key; });
    reader.read(entry, static_cast<std::size_t>(index), row.map.size(), values);
  }
  if (write_map(row, values) != bytes) return std::nullopt;
  return values;
}

}  // namespace graft::chef::detail
