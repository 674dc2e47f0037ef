#pragma once

// Between a quantised type's scales and the operands of QuantizeLinear and DequantizeLinear.

#include <graft/eval/detail/unpack.hpp>
#include <graft/legalize/detail/building.hpp>
#include <graft/passes/casts.hpp>

namespace graft::legal::detail {

constexpr bool can_be_levels(ElementType type) {
  return is_integral(type) || type == ElementType::i4 || type == ElementType::u4;
}

/// How the integers of a QuantizeLinear or a DequantizeLinear stand for reals.
struct LinearLevels {
  ElementType type;
  Quantization quantization;

  bool operator==(const LinearLevels&) const = default;

  /// Nothing for any other call, and unless it has positive constant f32 scales and no blocks.
  static std::optional<LinearLevels> of(Node call) {
    const auto quantize = call.as<op::QuantizeLinear>();
    const auto dequantize = call.as<op::DequantizeLinear>();
    if (!quantize && !dequantize) return {};
    const Node stored = quantize ? call : call.input(0), reals = quantize ? call.input(0) : call;
    const auto scales = call.input(1).as<Constant>(), zeros = call.input(2).as<Constant>();
    if ((quantize ? quantize->block_size : dequantize->block_size) != 0 || !scales ||
        (call.input(2) && !zeros) || scales.element_type() != ElementType::f32 ||
        reals.element_type() != ElementType::f32 || !can_be_levels(stored.element_type()) ||
        (quantize && quantize->precision != ElementType::unknown))
      return {};
    LinearLevels levels{stored.element_type(), {scales->to_vector<float>()}};
    auto& [all_scales, zero_points, axis] = levels.quantization;
    if (zeros)
      zero_points = cast(unpacked_integers(zeros->aligned()), ElementType::i64).to_vector<std::int64_t>();
    if (zero_points.size() <= 1)
      zero_points.assign(all_scales.size(), zero_points.empty() ? 0 : std::int64_t{zero_points[0]});
    if (all_scales.empty() || zero_points.size() != all_scales.size() ||
        !std::ranges::all_of(all_scales, [](float scale) { return scale > 0 && std::isfinite(scale); }))
      return {};
    if (all_scales.size() == 1) return levels;
    if (!stored.shape().has_rank()) return {};
    axis = static_cast<std::int64_t>(
        normalize_axis(quantize ? quantize->axis : dequantize->axis, stored.shape().rank()));
    return stored.shape()[axis].is(std::ssize(all_scales)) ? std::optional(levels) : std::nullopt;
  }

  static LinearLevels of(const Type& type) { return {type.element_type(), type.quantization()}; }

  bool is_byte() const { return type == ElementType::i8 || type == ElementType::u8; }
  double lowest() const {
    return has_sign(type) || type == ElementType::i4 ? -std::ldexp(1, bit_width(type) - 1) : 0;
  }
  double highest() const { return lowest() + std::ldexp(1, bit_width(type)) - 1; }
  /// The real that a level stands for, with the scale of that index.
  double real_at(double level, std::size_t index = 0) const {
    return (level - static_cast<double>(quantization.zero_points[index])) * quantization.scales[index];
  }

  Node quantize(Builder& builder, Node reals) const {
    return builder.call(op::QuantizeLinear{axis()}, reals, scales(), zero_points());
  }

  Node dequantize(Builder& builder, Node stored) const {
    const bool needs_zeros =
        bit_width(type) == 8 || std::ranges::any_of(quantization.zero_points, std::identity());
    return builder.call(op::DequantizeLinear{axis()}, stored, scales(),
                        needs_zeros ? builder.constant(zero_points()) : Node());
  }

 private:
  std::int64_t axis() const { return quantization.is_per_axis() ? quantization.axis : 1; }
  Tensor listed(const Tensor& all) const { return quantization.is_per_axis() ? all : all.reshaped({}); }
  Tensor scales() const { return listed(Tensor::list(quantization.scales)); }
  Tensor zero_points() const { return listed(in_levels(Tensor::list(quantization.zero_points), type)); }

 public:
  /// Like `cast`, but also to 4 bits.
  static Tensor in_levels(const Tensor& whole_numbers, ElementType to) {
    if (bit_width(to) != 4) return cast(whole_numbers, to);
    const Tensor bytes = cast(whole_numbers, ElementType::i8);
    return Tensor::generate_bytes(to, bytes.extents(), [&](std::span<std::byte> out) {
      std::ranges::fill(out, std::byte{});
      for (std::size_t i = 0; i < bytes.size(); ++i)
        out[i / 2] |= (bytes.bytes()[i] & std::byte{15}) << i % 2 * 4;
    });
  }
};

/// A constant, or a DequantizeLinear of one, perhaps transposed.
inline bool is_weights(Node value) {
  if (value.is<op::Transpose>()) value = value.input(0);
  return (value.is<op::DequantizeLinear>() ? value.input(0) : value).is<Constant>();
}

/// Whether each element of its results is zero or one of its first operand, as it stands or once that is
/// rounded.
inline bool keeps_levels(Node call) {
  if (const auto pad = call.as<op::Pad>())
    return !call.input(2) || (call.input(2).is<Constant>() && call.input(2).as<Constant>()->at(0) == 0);
  if (const auto resize = call.as<op::tflite::Resize>()) return resize->nearest;
  return is_call_of<op::Transpose, op::Reshape, op::Squeeze, op::Unsqueeze, op::Flatten, op::Slice,
                    op::StridedSlice, op::Gather, op::Split, op::MaxPool, op::ChannelsLastMaxPool,
                    op::DepthToSpace, op::SpaceToDepth, op::ChannelsLastDepthToSpace,
                    op::ChannelsLastSpaceToDepth>(call);
}

}  // namespace graft::legal::detail
