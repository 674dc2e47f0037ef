#pragma once

// TensorProto and AttributeProto, in both directions.

#include <cstring>
#include <graft/core/tensor.hpp>
#include <graft/formats/onnx/detail/external_data.hpp>
#include <graft/ir/attribute.hpp>
#include <optional>

namespace graft::onnx::detail {

/// `unknown` for a type newer than graft.
inline ElementType element_type_from(std::int64_t number) {
  return number > 0 && number < std::ssize(element_traits) ? static_cast<ElementType>(number)
                                                           : ElementType::unknown;
}

inline std::int64_t number_of(ElementType type) {
  const auto number = static_cast<std::int64_t>(type);
  if (number >= std::ssize(element_traits)) fail("ONNX has no elements of type ", type);
  return number;
}

inline void append_string_element(std::string& bytes, std::string_view element) {
  const auto length = static_cast<std::uint32_t>(element.size());
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length).append(element);
}

inline Tensor tensor_owning(ElementType type, Extents extents, std::string bytes) {
  const auto storage = std::make_shared<const std::string>(std::move(bytes));
  return Tensor::share(type, std::move(extents), as_bytes(*storage), storage);
}

/// Reads tensors as views of the file wherever their encoding allows.
class TensorDecoder {
 public:
  /// Without `external`, a tensor with external data reads as none.
  explicit TensorDecoder(std::shared_ptr<const void> owner = {}, ExternalData* external = nullptr)
      : owner_(std::move(owner)), external_(external) {}

  /// No tensor if a Tensor cannot hold it.
  Tensor operator()(std::string_view message) const {
    Layout layout = layout_of(message);
    const ElementType type = layout.type;
    if (type == ElementType::unknown || layout.is_segment) return {};
    if (type == ElementType::string) return decode_strings(message, std::move(layout.extents));
    if (layout.is_external) return external_ != nullptr ? map(message, std::move(layout)) : Tensor();
    if (layout.in_place)
      return Tensor::share(type, std::move(layout.extents), as_bytes(*layout.in_place), owner_);
    return tensor_owning(type, std::move(layout.extents), gather_numbers(message, type));
  }

 private:
  struct Layout {
    ElementType type = ElementType::unknown;
    Extents extents;
    std::optional<std::string_view> in_place;
    bool is_external = false;
    bool is_segment = false;
  };

  static Layout layout_of(std::string_view message) {
    Layout layout;
    std::string_view reals;
    int real_fields = 0;
    for (Field field(message); field.next();) {
      switch (field.number()) {
        case TensorField::dims:
          field.for_each_integer([&](std::int64_t extent) { layout.extents.push_back(extent); });
          break;
        case TensorField::data_type: layout.type = element_type_from(field.integer()); break;
        case TensorField::segment: layout.is_segment = true; break;
        case TensorField::data_location: layout.is_external = field.integer() == 1; break;
        case TensorField::raw_data:
          if (!field.bytes().empty()) layout.in_place = field.bytes();
          break;
        case TensorField::float_data:
        case TensorField::double_data:
          reals = field.fixed_values();
          ++real_fields;
          break;
        default: break;
      }
    }
    if (!layout.in_place && real_fields == 1) layout.in_place = reals;
    return layout;
  }

  Tensor map(std::string_view message, Layout layout) const {
    const std::size_t bits = element_count(layout.extents) * static_cast<std::size_t>(bit_width(layout.type));
    auto [bytes, owner] = external_->bytes_of(message, (bits + 7) / 8);
    return Tensor::share(layout.type, std::move(layout.extents), as_bytes(bytes), std::move(owner));
  }

  /// From a byte for each element to 6 bits, the first lowest.
  static std::string packed_sixes(std::string_view elements) {
    std::string bytes;
    unsigned pending = 0, bits = 0;
    for (const char element : elements) {
      pending |= (static_cast<unsigned char>(element) & 0x3FU) << bits;
      for (bits += 6; bits >= 8; bits -= 8, pending >>= 8U) bytes += static_cast<char>(pending);
    }
    if (bits != 0) bytes += static_cast<char>(pending);
    return bytes;
  }

  /// Types of 2 and 4 bits come packed, a byte to each integer.
  static std::string gather_numbers(std::string_view message, ElementType type) {
    const auto width = static_cast<std::size_t>(std::clamp(bit_width(type) / 8, 1, 8));
    std::string bytes;
    for (Field field(message); field.next();) {
      if (field.is_any_of({TensorField::float_data, TensorField::double_data})) {
        bytes += field.fixed_values();
      } else if (field.is_any_of(
                     {TensorField::int32_data, TensorField::int64_data, TensorField::uint64_data})) {
        field.for_each_integer([&](std::int64_t value) {
          if (type == ElementType::boolean) value = value != 0 ? 1 : 0;
          bytes.append(reinterpret_cast<const char*>(&value), width);
        });
      }
    }
    if (bit_width(type) == 6) return packed_sixes(bytes);
    return bytes;
  }

  static Tensor decode_strings(std::string_view message, Extents extents) {
    const auto elements = repeated_field(message, TensorField::string_data);
    if (elements.size() != element_count(extents))
      fail("a tensor of ", element_count(extents), " strings has ", elements.size());
    std::string bytes;
    for (const std::string_view element : elements) append_string_element(bytes, element);
    return tensor_owning(ElementType::string, std::move(extents), std::move(bytes));
  }

  std::shared_ptr<const void> owner_;
  ExternalData* external_;
};

inline void add_strings(Message& out, std::string_view bytes) {
  std::uint32_t length = 0;
  while (bytes.size() >= sizeof length) {
    std::memcpy(&length, bytes.data(), sizeof length);
    const std::string_view element = bytes.substr(sizeof length, length);
    out.add_bytes(TensorField::string_data, element);
    bytes.remove_prefix(sizeof length + element.size());
  }
}

inline bool goes_outside(const Tensor& tensor, const SideFile* side) {
  return side != nullptr && tensor.element_type() != ElementType::string &&
         SideFile::takes(as_text(tensor.bytes()));
}

/// Borrows the tensor's bytes. `original` is the message that it may have been read from: its encoding and
/// notes are kept if so.
inline void encode_tensor(Message& out, const Tensor& tensor, std::string_view name,
                          std::string_view original, SideFile* side) {
  using enum ElementType;
  const bool outside = goes_outside(tensor, side);
  const bool same_name = bytes_field(original, TensorField::name) == name;
  if (!outside && !original.empty() && TensorDecoder()(original) == tensor) {
    if (same_name) return out.borrow(original);
    out.add_bytes(TensorField::name, name);
    return out.borrow_except(original, {TensorField::name});
  }
  for (const std::int64_t extent : tensor.extents()) out.add_integer(TensorField::dims, extent);
  out.add_integer(TensorField::data_type, number_of(tensor.element_type()));
  if (!name.empty()) out.add_bytes(TensorField::name, name);
  const std::string_view bytes = as_text(tensor.bytes());
  if (outside) {
    side->add(bytes, out);
  } else if (tensor.element_type() == string) {
    add_strings(out, bytes);
  } else {
    out.add_header(TensorField::raw_data, bytes.size());
    out.borrow(bytes);
  }
  for (Field field(same_name ? original : ""); field.next();) {
    if (field.number() > TensorField::uint64_data &&
        !field.is_any_of({TensorField::external_data, TensorField::data_location}))
      out.borrow(field.whole());
  }
}

inline std::vector<float> decode_reals(std::string_view attribute) {
  std::vector<float> reals;
  for (Field field(attribute); field.next();) {
    if (field.number() != AttributeField::reals) continue;
    const ElementView<float> values(as_bytes(field.fixed_values()));
    for (std::size_t i = 0; i < values.size(); ++i) reals.push_back(values[i]);
  }
  return reals;
}

/// Unset for what an AttributeValue cannot hold, such as a graph or a reference to a function's attribute.
inline AttributeValue decode_attribute(std::string_view message, const TensorDecoder& decode_tensor) {
  std::int64_t kind = 0;
  float real = 0;
  std::vector<std::int64_t> integers;
  for (Field field(message); field.next();) {
    if (field.number() == AttributeField::reference && !field.bytes().empty()) return {};
    if (field.number() == AttributeField::type) kind = field.integer();
    if (field.number() == AttributeField::real) real = field.real();
    if (field.number() == AttributeField::integers)
      field.for_each_integer([&](std::int64_t value) { integers.push_back(value); });
  }
  switch (kind) {
    case AttributeKind::real: return real;
    case AttributeKind::integer: return integer_field(message, AttributeField::integer);
    case AttributeKind::text: return std::string(bytes_field(message, AttributeField::text));
    case AttributeKind::reals: return decode_reals(message);
    case AttributeKind::integers: return integers;
    case AttributeKind::texts: {
      const auto texts = repeated_field(message, AttributeField::texts);
      return std::vector<std::string>(texts.begin(), texts.end());
    }
    case AttributeKind::tensor: {
      Tensor tensor = decode_tensor(bytes_field(message, AttributeField::tensor));
      return tensor ? AttributeValue(std::move(tensor)) : AttributeValue();
    }
    default: return {};
  }
}

/// Adds a value to an attribute, and gives its kind: zero if it is unset.
struct AttributeEncoder {
  Message& out;
  SideFile* side;

  std::uint32_t operator()(std::monostate /*unset*/) const { return 0; }
  std::uint32_t operator()(std::int64_t value) const {
    out.add_integer(AttributeField::integer, value);
    return AttributeKind::integer;
  }
  std::uint32_t operator()(float value) const {
    out.add_real(AttributeField::real, value);
    return AttributeKind::real;
  }
  std::uint32_t operator()(const std::string& value) const {
    out.add_bytes(AttributeField::text, value);
    return AttributeKind::text;
  }
  std::uint32_t operator()(const Tensor& value) const {
    if (!value) return 0;
    Message tensor;
    encode_tensor(tensor, value, {}, {}, side);
    out.add_message(AttributeField::tensor, tensor);
    return AttributeKind::tensor;
  }
  std::uint32_t operator()(const std::vector<std::int64_t>& values) const {
    for (const std::int64_t value : values) out.add_integer(AttributeField::integers, value);
    return AttributeKind::integers;
  }
  std::uint32_t operator()(const std::vector<float>& values) const {
    for (const float value : values) out.add_real(AttributeField::reals, value);
    return AttributeKind::reals;
  }
  std::uint32_t operator()(const std::vector<std::string>& values) const {
    for (const std::string& value : values) out.add_bytes(AttributeField::texts, value);
    return AttributeKind::texts;
  }
};

/// Adds an attribute to a node, unless it is unset.
inline void add_attribute(Message& node, std::string_view name, const AttributeValue& value,
                          SideFile* side = nullptr) {
  Message attribute;
  attribute.add_bytes(AttributeField::name, name);
  const std::uint32_t kind = std::visit(AttributeEncoder{attribute, side}, value);
  attribute.add_integer(AttributeField::type, kind);
  if (kind != 0) node.add_message(NodeField::attribute, attribute);
}

/// What a Constant node with this attribute gives. No tensor for a sparse one.
inline Tensor constant_from(std::string_view attribute, const TensorDecoder& decode_tensor) {
  const std::string_view name = bytes_field(attribute, AttributeField::name);
  const AttributeValue value = decode_attribute(attribute, decode_tensor);
  const auto named = [&]<class T>(std::string_view wanted, std::type_identity<T>) {
    return name == wanted ? std::get_if<T>(&value) : nullptr;
  };
  using std::type_identity;
  if (const auto* tensor = named("value", type_identity<Tensor>())) return *tensor;
  if (const auto* real = named("value_float", type_identity<float>())) return Tensor::scalar(*real);
  if (const auto* integer = named("value_int", type_identity<std::int64_t>()))
    return Tensor::scalar(*integer);
  if (const auto* reals = named("value_floats", type_identity<std::vector<float>>()))
    return Tensor::list(*reals);
  if (const auto* integers = named("value_ints", type_identity<Extents>())) return Tensor::list(*integers);
  std::string bytes;
  if (const auto* text = named("value_string", type_identity<std::string>())) {
    append_string_element(bytes, *text);
    return tensor_owning(ElementType::string, {}, std::move(bytes));
  }
  if (const auto* texts = named("value_strings", type_identity<std::vector<std::string>>())) {
    for (const std::string& text : *texts) append_string_element(bytes, text);
    return tensor_owning(ElementType::string, {std::ssize(*texts)}, std::move(bytes));
  }
  return {};
}

}  // namespace graft::onnx::detail
