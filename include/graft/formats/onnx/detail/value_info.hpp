#pragma once

// ValueInfoProto: the types that a file declares.

#include <algorithm>
#include <array>
#include <graft/formats/onnx/detail/tensors.hpp>
#include <graft/ir/type.hpp>
#include <string>

namespace graft::onnx::detail {

inline std::string_view value_name(std::string_view value_info) {
  return bytes_field(value_info, ValueField::name);
}

/// Exporters use these for sizes that have nothing to do with one another: "?", "*", "-1", "None", "unk".
inline bool is_placeholder(std::string_view name) {
  constexpr std::array<std::string_view, 17> words{
      "any",  "auto", "dim",   "dyn",       "dynamic", "dynamicdim", "na",  "nan",     "nil",
      "none", "null", "undef", "undefined", "unk",     "unknown",    "var", "variable"};
  std::string letters;
  bool has_digits = false;
  for (const char c : name) {
    has_digits = has_digits || (c >= '0' && c <= '9');
    if (c >= 'A' && c <= 'Z') letters += static_cast<char>(c - 'A' + 'a');
    if ((c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) > 127) letters += c;
  }
  return letters.empty() || (!has_digits && std::find(words.begin(), words.end(), letters) != words.end());
}

inline Dim decode_dim(std::string_view message) {
  Dim dim;
  for (Field field(message); field.next();) {
    if (field.number() == DimField::value) dim = field.integer() >= 0 ? Dim(field.integer()) : Dim();
    if (field.number() == DimField::symbol)
      dim = is_placeholder(field.bytes()) ? Dim() : Dim::symbol(field.bytes());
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

/// The element type of a TypeProto, and then 1 if it is a sequence of tensors and 0 if it is one tensor.
/// Empty for any other.
inline Extents type_as_integers(std::string_view type) {
  const std::string_view sequence = bytes_field(type, TypeField::sequence);
  const std::string_view tensor = bytes_field(
      sequence.empty() ? type : bytes_field(sequence, SequenceTypeField::element_type), TypeField::tensor);
  if (tensor.empty()) return {};
  return {static_cast<std::int64_t>(element_type_from(integer_field(tensor, TensorTypeField::element_type))),
          sequence.empty() ? 0 : 1};
}

/// Keeps what else `original` says of the axis, and all of it if the size is the same.
inline Message encode_dim(const Dim& dim, std::string_view original) {
  Message out;
  if (dim == decode_dim(original)) {
    out.borrow(original);
    return out;
  }
  if (dim.is_constant()) out.add_integer(DimField::value, *dim.constant());
  if (!dim.symbol_name().empty()) out.add_bytes(DimField::symbol, dim.symbol_name());
  out.borrow_except(original, {DimField::value, DimField::symbol});
  return out;
}

/// The TypeProto of a tensor, with the denotations of `original`, which may be empty.
inline Message encode_type(const Type& type, std::string_view original) {
  const std::string_view old_tensor = bytes_field(original, TypeField::tensor);
  const auto old_dims = repeated_field(bytes_field(old_tensor, TensorTypeField::shape), ShapeField::dim);
  const std::vector<Dim>& dims = type.shape().dims();
  Message shape;
  for (std::size_t axis = 0; axis < dims.size(); ++axis)
    shape.add_message(ShapeField::dim,
                      encode_dim(dims[axis], old_dims.size() == dims.size() ? old_dims[axis] : ""));
  Message tensor;
  tensor.add_integer(TensorTypeField::element_type, number_of(type.element_type()));
  if (type.shape().has_rank()) tensor.add_message(TensorTypeField::shape, shape);
  Message out;
  out.add_message(TypeField::tensor, tensor);
  if (!old_tensor.empty()) out.borrow_except(original, {TypeField::tensor});
  return out;
}

/// A declaration like `original`, which may be empty. Without a `type` it keeps the original's.
inline Message encode_value_info(std::string_view name, std::string_view original, const Type* type) {
  Message out;
  out.add_bytes(ValueField::name, name);
  if (type != nullptr && type->element_type() != ElementType::unknown) {
    out.add_message(ValueField::type, encode_type(*type, bytes_field(original, ValueField::type)));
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

/// What to declare once the old may be out of date: what inference knows, then what still holds of the old.
inline Type restated(const Type& declared, const Type& inferred, InputChange change) {
  const Shape& ranked = inferred.shape().has_rank() ? inferred.shape() : declared.shape();
  const Shape& old = declared.shape();
  std::vector<Dim> dims(ranked.dims().size());
  for (std::int64_t axis = 0; axis < std::ssize(dims); ++axis) {
    Dim& dim = dims[static_cast<std::size_t>(axis)] = inferred.shape()[axis];
    const bool old_holds = old.has_rank(dims.size()) && change != InputChange::contradicted &&
                           equal(old[axis], dim) != Truth::no;
    if (old_holds && !dim.is_constant() && (dim.symbol_name().empty() || old[axis].is_constant()))
      dim = old[axis];
  }
  const bool has_element_type = inferred.element_type() != ElementType::unknown;
  return {(has_element_type ? inferred : declared).element_type(),
          ranked.has_rank() ? Shape(std::move(dims)) : Shape::unranked()};
}

}  // namespace graft::onnx::detail
