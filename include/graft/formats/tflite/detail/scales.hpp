#pragma once

// What kernels make of the scales of their tensors.

#include <cmath>
#include <graft/formats/tflite/detail/builtin.hpp>

namespace graft::tflite::detail {

/// Whether to work on the stored integers is the same as to work on reals and round: all have one scale, and
/// f32 tells their levels apart.
inline bool has_one_exact_scale(std::span<const Node> operands, const Type& result) {
  const Type& first = result.is_tuple() ? result.members().at(0) : result;
  const Quantization& scale = first.quantization();
  const auto agrees = [&](Node operand) {
    return !operand || !operand.type().is_quantized() || operand.type().quantization() == scale;
  };
  if (!std::all_of(operands.begin(), operands.end(), agrees)) return false;
  return !scale ||
         (!scale.is_per_axis() && std::isnormal(scale.scales[0]) && bit_width(first.element_type()) <= 16);
}

/// Kernels that squash to a range ask for the 8-bit levels to span just that.
inline bool spans_range(std::string_view name, const Type& result) {
  const bool is_signed = is_among(name, {"TANH", "L2_NORMALIZATION"});
  const bool is_negative = name == "LOG_SOFTMAX";
  const float span = is_negative ? 16.0F : is_signed ? 2.0F : 1.0F;
  const Bits zero = is_negative ? 255 : is_signed ? 128 : 0;
  const Bits lowest = result.element_type() == ElementType::i8 ? -128 : 0;
  const Quantization& levels = result.quantization();
  // Converters have written 1/255 for 1/256, which is one level at most.
  return bit_width(result.element_type()) == 8 && levels.zero_points == std::vector{lowest + zero} &&
         std::abs(levels.scales[0] * 256 / span - 1) < 0.004F;
}

/// Whether a kernel takes a quantised layer's weights and bias for what they say. It looks at no zero point
/// of a bias or of signed weights, and takes a list of scales to be one for each filter.
inline bool has_usual_weights(Node call) {
  const auto quantized = call.as<op::Quantized>();
  if (!quantized) return true;
  const AnyOp& layer = quantized->operation;
  const bool is_depthwise = layer.is<op::ChannelsLastDepthwiseConv>();
  if (!is_depthwise && !layer.is<op::ChannelsLastConv>() && !layer.is<op::ChannelsLastConvTranspose>() &&
      !layer.is<op::FullyConnected>())
    return true;
  const auto is_symmetric = [](const Type& type) {
    const std::vector<std::int64_t>& points = type.quantization().zero_points;
    return std::count(points.begin(), points.end(), 0) == std::ssize(points);
  };
  const Node bias = call.input(2);
  if (bias && (bit_width(bias.element_type()) < 32 || !is_symmetric(bias.type()))) return false;
  const Type& weights = call.input(1).type();
  if (weights.quantization().is_per_axis() && weights.quantization().axis != (is_depthwise ? 3 : 0))
    return false;
  if (call.input(0).element_type() == ElementType::u8)
    return weights.element_type() == ElementType::u8 && !weights.quantization().is_per_axis();
  return weights.element_type() == ElementType::i8 && is_symmetric(weights);
}

/// Whether the builtin's kernel gives the scales of the call's tensors the meaning that the call does.
inline bool scales_suit(const Builtin& builtin, Node call) {
  const auto quantized = call.as<op::Quantized>();
  if (!quantized) return true;
  const Type& main = call.input(main_operand(graft::detail::ops::real_type_id(call))).type();
  if (quantized->ignores_scales)
    return builtin.scales == Scales::ignored && main.element_type() == quantized->to;
  if (builtin.works_on_stored())
    return main.element_type() == quantized->to &&
           has_one_exact_scale(std::vector<Node>(call.inputs().begin(), call.inputs().end()), call.type());
  // Other kernels take the first scale of a list for all, except in weights.
  if (main.quantization().is_per_axis() || quantized->quantization.is_per_axis())
    return builtin.name == "SHAPE";
  // LOGISTIC and TANH fill a table from any scales, and wider types have their own.
  const bool assumes_range = builtin.scales == Scales::fixed && bit_width(quantized->to) == 8 &&
                             !is_among(builtin.name, {"LOGISTIC", "TANH"});
  return has_usual_weights(call) && (!assumes_range || spans_range(builtin.name, call.type()));
}

}  // namespace graft::tflite::detail
