#pragma once

#include <graft/formats/tflite/detail/bodies.hpp>
#include <graft/formats/tflite/detail/builtins.hpp>
#include <graft/formats/tflite/detail/custom_rows.hpp>
#include <graft/formats/tflite/detail/encode_movements.hpp>
#include <graft/formats/tflite/detail/flex_map.hpp>
#include <graft/formats/tflite/detail/scales.hpp>

namespace graft::tflite::detail {

inline Encoding choose_builtin(const NewCall& call) {
  const TypeId id = graft::detail::ops::real_type_id(call.node);
  for (const Builtin& builtin : builtins) {
    for (const Encoder& encoder : builtin.translation.encoders) {
      if (encoder.id != id) continue;
      Encoding encoding = encoder.encode(call);
      if (encoding.name.empty()) encoding.name = builtin.name;
      return encoding;
    }
  }
  fail(to_string(call.format), " has no such operator");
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
  need(!is_wrapped || main.is_quantized() || builtin.scales == Scales::ignored, "a quantised input");
  need(has_usual_weights(call), "weights of 8 bits and a wide bias");
  need(scales_suit(builtin, call), "scales that its kernel obeys");
  need(!is_wrapped || builtin.scales != Scales::fixed || spans_range(builtin.name, call.type()),
       "levels that span its range");
  for (const EncodedInput& input : encoding.inputs) {
    need(is_wrapped || !input.value || !input.value.type().is_quantized(), "to be inside a Quantized");
  }
}

/// Throws unless one operator of the format does what the call does, and LiteRT has a kernel for it.
inline Encoding encode_call(Node call, Format format, CustomRows custom_rows) {
  for (const CustomRow& row : custom_rows) {
    if (row.make != nullptr && row.id == graft::detail::ops::real_type_id(call))
      return {.name = row.code,
              .inputs = NewCall{call, format}.operands(),
              .custom_options = flex_map(real_attributes(call))};
  }
  if (has_bodies(call)) return encode_control(call);
  Encoding encoding = choose_builtin({call, format});
  if (format == Format::tflite && *operator_code_named(encoding.name) < 0)
    fail("only Circle has ", encoding.name);
  const Builtin& builtin = *find_builtin(encoding.name);
  const Type& main = call.input(main_operand(graft::detail::ops::real_type_id(call))).type();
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
