#pragma once

// A Tensor table as a Type and as data, and back.

#include <graft/formats/tflite/detail/file.hpp>
#include <graft/ir/type.hpp>
#include <optional>

namespace graft::tflite::detail {

inline constexpr Bits resource_type = 13;
inline constexpr Bits variant_type = 14;

/// By TensorType number, as far as the two formats agree.
inline constexpr ElementType element_types[] = {
    ElementType::f32,       ElementType::f16,     ElementType::i32,     ElementType::u8,
    ElementType::i64,       ElementType::string,  ElementType::boolean, ElementType::i16,
    ElementType::complex64, ElementType::i8,      ElementType::f64,     ElementType::complex128,
    ElementType::u64,       ElementType::unknown, ElementType::unknown, ElementType::u32,
    ElementType::u16,       ElementType::i4,      ElementType::bf16};

inline ElementType element_type_numbered(Bits number) {
  return number >= 0 && number < std::ssize(element_types) ? element_types[number] : ElementType::unknown;
}

inline Bits type_number(ElementType type) {
  const auto* found = std::find(std::begin(element_types), std::end(element_types), type);
  if (type == ElementType::unknown || found == std::end(element_types))
    fail("the format has no elements of type ", type);
  return found - std::begin(element_types);
}

inline Quantization quantization_of(const Table& parameters, std::size_t rank) {
  Quantization quantization{{}, parameters.scalars("zero_point"), parameters.scalar("quantized_dimension")};
  for (const Bits scale : parameters.scalars("scale")) quantization.scales.push_back(float_of(scale));
  std::vector<Bits>& zero_points = quantization.zero_points;
  if (zero_points.size() <= 1)
    zero_points = std::vector(quantization.scales.size(), zero_points.empty() ? 0 : zero_points[0]);
  // Converters have given a bias the axis of its weights.
  if (rank == 1) quantization.axis = 0;
  return quantization;
}

/// A size that only the run decides is unknown, or with a `symbol_stem` a symbol.
inline Shape shape_of(const Table& tensor, std::string_view symbol_stem = {}) {
  const std::vector<Bits> sizes = tensor.scalars("shape");
  graft::detail::check_rank(sizes.size());
  std::vector<Bits> signature = tensor.scalars("shape_signature");
  signature.resize(sizes.size());
  std::vector<Dim> dims(sizes.size());
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (sizes[axis] >= 0 && signature[axis] >= 0) {
      dims[axis] = sizes[axis];
    } else if (!symbol_stem.empty()) {
      dims[axis] = Dim::symbol(cat(symbol_stem, "_", axis));
    }
  }
  return dims;
}

/// The element type is unknown where the numbers are encoded in a way that a Type cannot say.
inline Type type_of(const Table& tensor, const Shape& shape) {
  Type plain(element_type_numbered(tensor.scalar("type")), shape);
  if (tensor.is_partial()) return {ElementType::unknown, shape};
  const Table* parameters = tensor.child("quantization");
  if (parameters == nullptr || is_floating(plain.element_type())) return plain;
  try {
    if (parameters->scalar("details_type") != 0) fail("it has details");
    const Quantization quantization = quantization_of(*parameters, shape.dims().size());
    for (const float scale : quantization.scales) {
      if (!(scale >= 0) || __builtin_isinf(scale)) fail("it has no usable scale");
    }
    return plain.quantized(quantization);
  } catch (const Error&) {
    return {ElementType::unknown, shape};
  }
}

inline Bytes data_of(const Table& tensor, const Table& model) {
  const auto index = static_cast<std::size_t>(tensor.scalar("buffer"));
  return index == 0 ? Bytes{} : contents(model.tables("buffers")[index]);
}

inline Tensor tensor_viewing(ElementType type, Extents extents, const Bytes& data) {
  return Tensor::share(type, std::move(extents), std::as_bytes(std::span(data.view)), data.owner);
}

inline Bytes bytes_viewing(const Tensor& tensor) {
  return {{reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()},
          std::make_shared<const Tensor>(tensor)};
}

/// Whether the last slot says that the data is in another file, or in Circle that it is compressed.
inline bool is_stored_otherwise(const Table& tensor) {
  return tensor.scalar(tensor.schema().fields().back().name) != 0;
}

inline void set_quantization(Table& tensor, const Quantization& quantization) {
  tensor.erase("quantization");
  if (!quantization) return;
  Table& parameters = tensor.add("quantization");
  std::vector<Bits> scales(quantization.scales.size());
  std::transform(quantization.scales.begin(), quantization.scales.end(), scales.begin(), bits_of);
  parameters.set_scalars("scale", scales);
  parameters.set_scalars("zero_point", quantization.zero_points);
  parameters.set("quantized_dimension", quantization.axis);
}

/// What the table says of a size stays where `shape` knows nothing.
inline void set_shape(Table& tensor, const Shape& shape) {
  if (!shape.has_rank()) return;
  const Shape before = shape_of(tensor).has_rank(shape.rank()) ? shape_of(tensor) : Shape::unranked();
  std::vector<Bits> sizes = before.has_rank() ? tensor.scalars("shape") : std::vector<Bits>(shape.rank(), 1);
  std::vector<Bits> signature(sizes.size());
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const Dim& dim = shape.dims()[axis];
    signature[axis] = (dim.is_unknown() ? before[static_cast<Bits>(axis)] : dim).constant().value_or(-1);
    if (signature[axis] > INT32_MAX) fail("the format has no tensor of shape ", shape);
    if (signature[axis] >= 0) sizes[axis] = signature[axis];
  }
  tensor.set_scalars("shape", sizes);
  tensor.erase("shape_signature");
  if (signature != sizes) tensor.set_scalars("shape_signature", signature);
}

/// Makes the table describe `type`, changing no more than it must.
inline void set_type(Table& tensor, const Type& type) {
  const Type before = type_of(tensor, shape_of(tensor));
  set_shape(tensor, type.shape());
  if (type.element_type() == ElementType::unknown) return;
  if (type.element_type() == before.element_type() && type.quantization() == before.quantization()) return;
  tensor.set("type", type_number(type.element_type()));
  set_quantization(tensor, type.quantization());
}

}  // namespace graft::tflite::detail
