#pragma once

// Weights that a file stores in few bits on purpose, and which folding would widen again.

#include <algorithm>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/linear_quantization.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/ov/quantization.hpp>
#include <graft/ops/quantized.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/pattern/predicates.hpp>
#include <string_view>

namespace graft::passes::detail {

/// Keys of the Metadata properties by which OpenVINO asks that a Cast be left alone.
inline constexpr std::string_view decompression_mark = "decompression";
inline constexpr std::string_view no_folding_mark = "DISABLED_CONSTANT_FOLDING";

inline bool has_mark(Node node, std::string_view key) {
  const std::vector<Metadata::Property>& properties = node.metadata().properties;
  return std::any_of(properties.begin(), properties.end(),
                     [&](const Metadata::Property& property) { return property.key == key; });
}

/// Whether a zero point is taken off the value, or a scale is applied to it.
inline bool is_shifted_or_scaled(Node value) { return any_user(value, is_call_of<op::Sub, op::Mul>); }

/// Whether a MatMul reads a DequantizeLinear, perhaps transposed. Runtimes fuse the two into an integer
/// kernel.
inline bool is_quantized_product(Node product) {
  const auto is_dequantized = [](Node x) {
    return (x.is<op::Transpose>() ? x.input(0) : x).is<op::DequantizeLinear>();
  };
  return product.is<op::MatMul>() && (is_dequantized(product.input(0)) || is_dequantized(product.input(1)));
}

inline constexpr auto not_quantized =
    predicate("no dequantised operand", [](Node product) { return !is_quantized_product(product); });

/// Whether it is a Cast to reals of several numbers of up to 8 bits.
inline bool widens_quantized_weights(Node node) {
  const auto weights = node.is<op::Cast>() ? node.input(0).as<Constant>() : Constant();
  return weights && weights->size() > 1 && weights.element_type() != ElementType::boolean &&
         bit_width(weights.element_type()) <= 8 && is_floating(node.element_type());
}

/// For a call whose operands are constants.
inline bool expands_compressed_weights(Node call) {
  if (call.is<op::ov::FakeQuantize>() || call.is<op::DequantizeLinear>()) return true;
  if (call.is<op::Dequantize>() || call.is<op::Densify>()) return true;
  if (!call.is<op::Cast>()) return false;
  if (has_mark(call, no_folding_mark)) return true;
  // One number saves nothing by being compressed, and patterns need to see it.
  if (has_mark(call, decompression_mark)) return !call.shape().element_count().is(1);
  return widens_quantized_weights(call) &&
         (is_shifted_or_scaled(call) || any_user(call, is_call_of<op::ov::FakeQuantize>));
}

}  // namespace graft::passes::detail
