#pragma once

// The operator that a new node is written as.

#include <graft/formats/tflite/detail/builtin.hpp>
#include <graft/formats/tflite/detail/tensors.hpp>

namespace graft::tflite::detail {

/// A node's value, a constant made for the file, or neither for an input that is omitted.
struct EncodedInput {
  Node value;
  Tensor made;
  Quantization quantization;

  EncodedInput(Node node = {}) : value(node) {}
  EncodedInput(Tensor constant, Quantization of_constant = {})
      : made(std::move(constant)), quantization(std::move(of_constant)) {}
};

struct EncodedOption {
  std::string_view name;
  Bits value;
};

struct Encoding {
  std::string_view name;
  std::vector<EncodedInput> inputs;
  std::vector<EncodedOption> options = {};
  /// The least that the options need. Element types may raise it.
  int version = 1;
  /// The option that is a vector, if there is one.
  std::string_view list_name = {};
  std::vector<Bits> list = {};
  /// Of a custom operator, whose code `name` is.
  std::optional<std::string> custom_options = {};
};

/// A call to be written, which may be inside an op::Quantized.
struct NewCall {
  Node node;
  Format format;

  template <class Op>
  const Op& op() const {
    const auto quantized = node.as<op::Quantized>();
    return quantized ? *quantized->operation.template as<Op>() : *node.as<Op>();
  }

  Node operator[](std::size_t index) const { return node.input(index); }
  /// Of operand 0. Throws if it is unknown.
  std::size_t rank() const { return node.input(0).shape().rank(); }
  bool is_last_axis(Bits axis) const { return axis == -1 || normalize_axis(axis, rank()) + 1 == rank(); }

  std::vector<EncodedInput> operands() const {
    std::vector<EncodedInput> all;
    for (const Node operand : node.inputs()) all.emplace_back(operand);
    return all;
  }
};

inline std::vector<Attribute> real_attributes(Node call) {
  const auto quantized = call.as<op::Quantized>();
  return quantized ? quantized->operation.attributes() : call.attributes();
}

inline void need(bool holds, const char* what) {
  if (!holds) fail("it needs ", what);
}

inline Bits constant_size(const Dim& size) {
  need(size.is_constant(), "a static shape");
  return *size.constant();
}

inline std::vector<Bits> constant_integers(Node operand) {
  auto values = operand.is<Constant>() ? operand.as<Constant>()->to_vector<Bits>() : known_integers(operand);
  need(values.has_value(), "constant indices");
  return std::move(*values);
}

/// Bounds that mean "to the end" saturate.
inline Tensor int32_list(const std::vector<Bits>& values) {
  return Tensor::generate<std::int32_t>({std::ssize(values)}, [&](std::span<std::int32_t> out) {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = static_cast<std::int32_t>(std::clamp<Bits>(values[i], -INT32_MAX, INT32_MAX));
  });
}

inline Tensor int32_scalar(Bits value) { return int32_list({value}).reshaped({}); }

/// An operand as the i32 list that kernels take.
inline EncodedInput as_int32_list(Node operand) {
  if (operand.element_type() == ElementType::i32 && operand.shape().has_rank(1)) return operand;
  return int32_list(constant_integers(operand));
}

}  // namespace graft::tflite::detail
