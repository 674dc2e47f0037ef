#pragma once

// Attributes as a FlexBuffer map, in both directions.

#include <flatbuffers/flexbuffers.h>

#include <graft/formats/tflite/detail/table.hpp>
#include <graft/ir/attribute.hpp>
#include <optional>

namespace graft::tflite::detail {

/// Checks each access, which FlexBuffers' own accessors do not; they also need its compiled library. Throws
/// at whatever is not a number, a string or a list of numbers.
class FlexMapReader {
 public:
  explicit FlexMapReader(std::string_view bytes) : bytes_(bytes) {}

  /// A value, or an offset to one whose parts have the `inner_width`.
  struct Reference {
    std::size_t at;
    std::size_t width;
    std::uint64_t type;
    std::size_t inner_width;
  };

  /// Their names are views of the bytes.
  std::vector<Attribute> attributes() const {
    std::vector<Attribute> all;
    for_each_entry([&](std::string_view key, const Reference& item) { all.push_back({key, value(item)}); });
    return all;
  }

  /// Where the value of a key lies.
  Reference at(std::string_view wanted) const {
    std::optional<Reference> found;
    for_each_entry([&](std::string_view key, const Reference& item) {
      if (key == wanted) found = item;
    });
    if (!found) fail("the options lack ", quote(wanted));
    return *found;
  }

  Bits integer_at(std::string_view key) const { return integer(at(key)); }

 private:
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    if (bytes_.empty()) return;
    const std::size_t root_width = number(bytes_.size() - 1, 1);
    const Reference root = reference(bytes_.size() - 2 - root_width, root_width, bytes_.size() - 2);
    if (root.type != flexbuffers::FBT_MAP) fail("the options are not a map");
    const std::size_t values = follow(root.at, root.width);
    const std::size_t width = root.inner_width;
    const std::size_t keys = follow(values - 3 * width, width);
    const std::size_t key_width = number(values - 2 * width, width);
    const std::size_t count = length_at(values, width);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view rest = from(follow(keys + i * key_width, key_width));
      visit(rest.substr(0, rest.find('\0')),
            reference(values + i * width, width, values + count * width + i));
    }
  }

  std::string_view from(std::size_t at) const {
    if (at > bytes_.size()) fail("the options are damaged");
    return bytes_.substr(at);
  }

  std::uint64_t number(std::size_t at, std::size_t width) const {
    std::uint64_t bits = 0;
    if (width == 0 || width > sizeof bits || width > from(at).size()) fail("the options are damaged");
    std::memcpy(&bits, from(at).data(), width);
    return bits;
  }

  std::size_t follow(std::size_t at, std::size_t width) const { return at - number(at, width); }

  std::size_t length_at(std::size_t start, std::size_t width) const {
    const std::size_t length = number(start - width, width);
    if (length > from(start).size()) fail("the options are damaged");
    return length;
  }

  Reference reference(std::size_t at, std::size_t width, std::size_t type_at) const {
    const std::uint64_t packed = number(type_at, 1);
    return {at, width, packed >> 2, std::size_t{1} << (packed & 3)};
  }

  Bits integer(const Reference& item) const {
    const std::uint64_t bits = number(item.at, item.width);
    const std::size_t unused = 64 - 8 * item.width;
    if (item.type == flexbuffers::FBT_INT) return static_cast<Bits>(bits << unused) >> unused;
    if (item.type != flexbuffers::FBT_UINT && item.type != flexbuffers::FBT_BOOL) fail("it is no integer");
    return static_cast<Bits>(bits);
  }

  float real(const Reference& item) const {
    const std::uint64_t bits = number(item.at, item.width);
    if (item.type != flexbuffers::FBT_FLOAT) fail("it is no float");
    return item.width == 8 ? static_cast<float>(std::bit_cast<double>(bits))
                           : float_of(static_cast<Bits>(bits));
  }

  AttributeValue value(const Reference& item) const {
    using namespace flexbuffers;
    if (item.type == FBT_FLOAT) return real(item);
    if (item.type == FBT_INT || item.type == FBT_UINT || item.type == FBT_BOOL) return integer(item);
    const std::size_t start = follow(item.at, item.width);
    const std::size_t width = item.inner_width;
    const std::size_t count = length_at(start, width);
    if (item.type == FBT_STRING) return std::string(from(start).substr(0, count));
    if (item.type < FBT_VECTOR || item.type > FBT_VECTOR_FLOAT) fail("no attribute can hold an option");
    std::vector<Bits> integers;
    std::vector<float> reals;
    for (std::size_t i = 0; i < count; ++i) {
      const Reference element = item.type == FBT_VECTOR
                                    ? reference(start + i * width, width, start + count * width + i)
                                    : Reference{start + i * width, width, item.type - FBT_VECTOR, 0};
      const bool is_real = i == 0 ? element.type == FBT_FLOAT : !reals.empty();
      is_real ? reals.push_back(real(element)) : integers.push_back(integer(element));
    }
    return !reals.empty() || item.type == FBT_VECTOR_FLOAT ? AttributeValue(reals) : AttributeValue(integers);
  }

  std::string_view bytes_;
};

inline void add_to_map(const Attribute& attribute, flexbuffers::Builder& builder) {
  const AttributeValue& value = attribute.value;
  const auto* integers = std::get_if<std::vector<Bits>>(&value);
  const auto* reals = std::get_if<std::vector<float>>(&value);
  if (std::holds_alternative<std::monostate>(value)) return;
  builder.Key(std::string(attribute.name));
  if (const auto* integer = std::get_if<Bits>(&value)) {
    builder.Int(*integer);
  } else if (const auto* real = std::get_if<float>(&value)) {
    builder.Float(*real);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    builder.String(*text);
  } else if (integers != nullptr) {
    builder.Vector(*integers);
  } else if (reals != nullptr) {
    builder.Vector(*reals);
  } else {
    fail("the options of a custom operator cannot hold ", quote(attribute.name));
  }
}

inline std::string flex_map(std::span<const Attribute> attributes) {
  flexbuffers::Builder builder;
  const std::size_t start = builder.StartMap();
  for (const Attribute& attribute : attributes) add_to_map(attribute, builder);
  builder.EndMap(start);
  builder.Finish();
  return {builder.GetBuffer().begin(), builder.GetBuffer().end()};
}

}  // namespace graft::tflite::detail
