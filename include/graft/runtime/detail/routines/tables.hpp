#pragma once

// An elementwise call on one or two 8-bit tensors has so few cases that its evaluator can list them all.

#include <graft/eval/detail/copy.hpp>
#include <graft/ops/quantized.hpp>
#include <graft/runtime/detail/routines/elementwise.hpp>
#include <numeric>

namespace graft::detail::fast {

inline bool has_one_scale_of_bytes(const Value& value) {
  return value.width() == 1 && value.type.is_quantized() && !value.type.quantization().is_per_axis();
}

/// Each byte once.
inline Tensor all_levels(const Value& value, Extents extents) {
  return Tensor::generate_bytes(value.type.element_type(), std::move(extents), [](std::span<std::byte> out) {
    std::iota(reinterpret_cast<std::uint8_t*>(out.data()),
              reinterpret_cast<std::uint8_t*>(out.data() + out.size()), 0);
  });
}

inline MaybeRoutine prepare_table(const Request& request) {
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
  const Tensor table = request.machine.evaluators.run(request.call, operands).at(0);
  const std::byte* const cases = table.bytes().data();
  Routine routine =
      is_binary
          ? mapping<std::byte, std::uint8_t, std::uint8_t>(
                request, [cases](std::uint8_t a, std::uint8_t b) { return cases[a * 256U + b]; }, table)
          : mapping<std::byte, std::uint8_t>(request, [cases](std::uint8_t a) { return cases[a]; }, table);
  routine.kernel = "table 8-bit";
  return routine;
}

}  // namespace graft::detail::fast
