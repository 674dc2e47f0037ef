#pragma once

// ValueInfoProto: the types that a file declares.

#include <graft/formats/onnx/detail/tensors.hpp>
#include <graft/ir/type.hpp>

namespace graft::onnx::detail {

inline std::string_view value_name(std::string_view value_info) {
  return bytes_field(value_info, ValueField::name);
}

inline Dim decode_dim(std::string_view message) {
  Dim dim;
  for (Field field(message); field.next();) {
    if (field.number() == DimField::value) dim = field.integer() >= 0 ? Dim(field.integer()) : Dim();
    if (field.number() != DimField::symbol) continue;
    // Exporters use these for sizes that have nothing to do with one another.
    const std::string_view name = field.bytes();
    dim = name.empty() || name == "?" || name == "None" || name == "-1" ? Dim() : Dim::symbol(name);
  }
  return dim;
}

/// Unknown for anything but a tensor.
inline Type declared_type(std::string_view value_info) {
  const std::string_view tensor = bytes_field(bytes_field(value_info, ValueField::type), TypeField::tensor);
  if (tensor.empty()) return {};
  Shape shape = Shape::unranked();
  for (Field field(tensor); field.next();) {
    if (field.number() != TensorTypeField::shape) continue;
    std::vector<Dim> dims;
    for (const std::string_view dim : repeated_field(field.bytes(), ShapeField::dim))
      dims.push_back(decode_dim(dim));
    shape = std::move(dims);
  }
  return {element_type_from(integer_field(tensor, TensorTypeField::element_type)), std::move(shape)};
}

inline Type without_sizes(const Type& type) {
  return type.shape().has_rank() ? Type(type.element_type(), Shape::of_rank(type.shape().rank())) : type;
}

/// Adds the type of a ValueInfoProto, if it is known to be a tensor's.
inline void add_type(Message& value_info, const Type& type) {
  if (type.element_type() == ElementType::unknown) return;
  Message shape;
  for (const Dim& dim : type.shape().dims()) {
    Message size;
    if (dim.is_constant()) size.add_integer(DimField::value, *dim.constant());
    if (!dim.symbol_name().empty()) size.add_bytes(DimField::symbol, dim.symbol_name());
    shape.add_message(ShapeField::dim, size);
  }
  Message tensor;
  tensor.add_integer(TensorTypeField::element_type, number_of(type.element_type()));
  if (type.shape().has_rank()) tensor.add_message(TensorTypeField::shape, shape);
  Message outer;
  outer.add_message(TypeField::tensor, tensor);
  value_info.add_message(ValueField::type, outer);
}

/// A declaration like `original`, which may be empty. Without a `type` it keeps the original's.
inline Message encode_value_info(std::string_view name, std::string_view original, const Type* type) {
  Message out;
  out.add_bytes(ValueField::name, name);
  if (type != nullptr && type->element_type() != ElementType::unknown) {
    add_type(out, *type);
    out.borrow_except(original, {ValueField::name, ValueField::type});
  } else {
    out.borrow_except(original, {ValueField::name});
  }
  return out;
}

/// How the types of a model's inputs compare with those in its file. Narrowing leaves declarations true.
enum class InputChange : std::uint8_t { none, narrowed, contradicted };

inline InputChange change_between(const Type& before, const Type& after) {
  if (before == after) return InputChange::none;
  bool narrowed = compatible(before, after) && (after.shape().has_rank() || !before.shape().has_rank());
  for (std::int64_t axis = 0; axis < std::ssize(before.shape().dims()); ++axis)
    narrowed = narrowed && (!before.shape()[axis].is_constant() || after.shape()[axis].is_constant());
  return narrowed ? InputChange::narrowed : InputChange::contradicted;
}

/// What to declare after the inputs have changed: what inference knows, then what still holds of the old.
inline Type restated(const Type& declared, const Type& inferred, InputChange change) {
  const Shape& ranked = inferred.shape().has_rank() ? inferred.shape() : declared.shape();
  const Shape& old = declared.shape();
  std::vector<Dim> dims(ranked.dims().size());
  for (std::int64_t axis = 0; axis < std::ssize(dims); ++axis) {
    Dim& dim = dims[static_cast<std::size_t>(axis)] = inferred.shape()[axis];
    const bool old_holds = old.has_rank(dims.size()) && change == InputChange::narrowed;
    if (old_holds && !dim.is_constant() && (dim.symbol_name().empty() || old[axis].is_constant()))
      dim = old[axis];
  }
  const bool has_element_type = inferred.element_type() != ElementType::unknown;
  return {(has_element_type ? inferred : declared).element_type(),
          ranked.has_rank() ? Shape(std::move(dims)) : Shape::unranked()};
}

}  // namespace graft::onnx::detail
