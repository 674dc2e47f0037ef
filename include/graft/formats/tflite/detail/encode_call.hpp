#pragma once

#include <graft/formats/tflite/detail/encode_movements.hpp>

namespace graft::tflite::detail {

inline Encoding choose_builtin(const NewCall& call) {
  const TypeId id = graft::detail::real_type_id(call.node);
  for (const auto encoders :
       {std::span<const Encoder>(encode::layers), std::span<const Encoder>(encode::movements)}) {
    for (const Encoder& encoder : encoders) {
      if (encoder.id == id) return encoder.encode(call);
    }
  }
  const auto* twin =
      std::find_if(std::begin(twins), std::end(twins), [&](const Twin& each) { return each.id == id; });
  if (twin == std::end(twins)) fail(to_string(call.format), " has no such operator");
  const auto quantized = call.node.as<op::Quantized>();
  need(twin->make().attributes() == (quantized ? quantized->operation.attributes() : call.node.attributes()),
       "the default of each attribute");
  need(call.node.inputs().size() == twin->operand_count, "another number of operands");
  return {twin->name, call.operands()};
}

/// The highest rank that the kernel has to cope with. Operands of one shape are taken as plain lists.
inline std::size_t rank_to_handle(Node call) {
  bool is_flat = has(call.op().traits, Traits::elementwise);
  std::size_t rank = call.shape().dims().size();
  for (const Node operand : call.inputs()) {
    if (!operand) continue;
    rank = std::max(rank, operand.shape().dims().size());
    is_flat = is_flat && equal(operand.shape(), call.shape()) == Truth::yes;
  }
  return is_flat ? 0 : rank;
}

inline void check_quantization(const Builtin& builtin, const Encoding& encoding, Node call,
                               const Type& main) {
  const bool is_wrapped = call.is<op::Quantized>();
  if (!is_wrapped && (call.is<op::Quantize>() || call.is<op::Dequantize>())) return;
  need(!is_wrapped || (builtin.scales != Scales::fixed && main.is_quantized()), "a kernel for any scales");
  for (const EncodedInput& input : encoding.inputs) {
    if (!input.value || !input.value.type().is_quantized()) continue;
    need(is_wrapped, "to be inside a Quantized");
    need(builtin.scales != Scales::same || input.value.type().quantization() == main.quantization(),
         "one scale for all operands");
  }
}

/// Throws unless one operator of the format does what the call does, and LiteRT has a kernel for it.
inline Encoding encode_call(Node call, Format format) {
  Encoding encoding = choose_builtin({call, format});
  if (format == Format::tflite && *operator_code_named(encoding.name) < 0)
    fail("only Circle has ", encoding.name);
  const Builtin& builtin = *find_builtin(encoding.name);
  const Type& main = call.input(main_operand(graft::detail::real_type_id(call))).type();
  const int version = version_for(builtin, main, call.type());
  if (version == 0) fail("no kernel of ", encoding.name, " takes ", main);
  check_quantization(builtin, encoding, call, main);
  const std::size_t rank = rank_to_handle(call);
  if (rank > builtin.max_rank) fail("no kernel of ", encoding.name, " takes rank ", rank);
  encoding.version = std::max(encoding.version, version);
  if (rank > 4 && is_among(encoding.name, {"SUB", "MAXIMUM", "MINIMUM", "DIV"}))
    encoding.version = std::max(encoding.version, encoding.name == "DIV" ? 2 : 3);
  if (main.element_type() == ElementType::i16 && is_among(encoding.name, {"ADD", "SUB"}))
    encoding.options.push_back({"pot_scale_int16", 0});
  return encoding;
}

/// Strings are laid out differently in a Tensor and in a file.
inline void check_constant(const Type& type) {
  need(type.element_type() != ElementType::string, "elements of a fixed size");
  type_number(type.element_type());
}

}  // namespace graft::tflite::detail
