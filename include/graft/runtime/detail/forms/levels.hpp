#pragma once

// TFLite's quantised calls other than layers and pools.

#include <graft/eval/detail/copy.hpp>
#include <graft/ops/quantized.hpp>
#include <graft/runtime/detail/routine.hpp>
#include <numeric>

namespace graft::detail::fast {

inline bool has_one_scale_of_bytes(const Value& value) {
  return value.width() == 1 && value.type.is_quantized() && !value.type.quantization().is_per_axis();
}

inline Levels levels_in(const Value& bytes) {
  const Quantization& levels = bytes.type.quantization();
  return {bytes.type.element_type(), levels.scales[0], static_cast<std::int32_t>(levels.zero_points[0])};
}

inline bool has_usual_levels(const Value& value) {
  return has_one_scale_of_bytes(value) && std::abs(value.type.quantization().zero_points[0]) < 1 << 16;
}

inline bool keeps_order(const Value& value) {
  if (!has_one_scale_of_bytes(value)) return false;
  const float scale = value.type.quantization().scales[0];
  return scale > 0 && std::isnormal(scale) && std::isfinite(512 * scale);
}

/// Whether the bytes of its operands mean the same in its result. Indices and sizes are wider.
inline bool keeps_levels(const op::Quantized& op, const Request& request) {
  if (!op.quantization || op.quantization.is_per_axis()) return false;
  return std::all_of(request.operands.begin(), request.operands.end(), [&](const Value& value) {
    const ElementType type = value.type.element_type();
    if (!value.type.is_quantized()) return &value != &request[0] && (!value || holds_sizes(type));
    return type == op.to && keeps_order(value) &&
           (op.ignores_scales || value.type.quantization() == op.quantization);
  });
}

/// The byte that stands for zero in its result.
inline std::byte zero_of(const op::Quantized& op) {
  return Tensor::filled(op.to, {}, static_cast<double>(op.quantization.zero_points[0])).bytes()[0];
}

/// Each byte once.
inline Tensor all_levels(const Value& value, Extents extents) {
  return Tensor::generate_bytes(value.type.element_type(), std::move(extents), [](std::span<std::byte> out) {
    std::iota(reinterpret_cast<std::uint8_t*>(out.data()),
              reinterpret_cast<std::uint8_t*>(out.data() + out.size()), 0);
  });
}

/// An elementwise call on one or two 8-bit tensors has so few cases that its evaluator can list them all.
/// Null for any other call.
inline Tensor table_of(const Request& request) {
  const auto quantized = request.call.as<op::Quantized>();
  const bool is_elementwise =
      request.call.is<op::Quantize>() ||
      (quantized && quantized->operation && has(quantized->operation.info().traits, Traits::elementwise));
  if (!is_elementwise || !has_one_scale_of_bytes(request[0]) || !has_one_scale_of_bytes(request.result()))
    return {};
  const bool is_binary =
      request.operands.size() == 2 && has_one_scale_of_bytes(request[1]) && request[1].size() > 1;
  constexpr Index levels = 256;
  if (is_binary && request.result().size() < (request.is_for_one_run ? levels * levels : 64)) return {};
  std::vector<Tensor> operands{all_levels(request[0], is_binary ? Extents{levels, 1} : Extents{levels})};
  // Not every node type broadcasts its first operand.
  if (is_binary) operands[0] = expanded(operands[0], {levels, levels});
  for (const Value& other : std::span(request.operands).subspan(1)) {
    if (!is_binary && other && (!other.constant || other.size() != 1)) return {};
    operands.push_back(is_binary ? all_levels(other, {256}) : other.constant);
  }
  return request.machine.evaluators.run(request.call, operands).at(0);
}

inline bool takes_two_levels(const Tensor& table) { return table.size() > 256; }

}  // namespace graft::detail::fast
