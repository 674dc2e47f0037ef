#pragma once

#include <graft/formats/openvino/detail/windows.hpp>
#include <graft/ops/ov/quantization.hpp>

namespace graft::openvino {
namespace detail {

/// A file may have fewer than two levels, or limits with more axes than the data. The node type may not.
inline Node decode_fake_quantize(Decoding& in) {
  const auto quantize = in.attributes<op::ov::FakeQuantize>();
  if (!quantize) return {};
  if (quantize->levels < 2) return in.decline("with fewer than two levels");
  const Shape& data = in.input(0).shape();
  for (const Node limit : in.inputs()) {
    if (data.has_rank() && limit.shape().dims().size() > data.rank())
      return in.decline("with limits of more axes than the data");
  }
  return in.plain();
}

/// The weights keep their bytes: this layer takes the lowest bit first, as a Tensor does, though OpenVINO
/// elsewhere starts from the highest. So only a constant has a known order.
inline Node decode_binary_convolution(Decoding& in) {
  op::ov::BinaryConvolution conv{.pad_value = in.data().get<float>("pad_value")};
  const Node weights = in.input(1);
  const bool has_bits = weights.is<Constant>() && weights.element_type() == ElementType::u1;
  const bool pads_with_a_sign = conv.pad_value == 0 || conv.pad_value == 1 || conv.pad_value == -1;
  const bool fits = has_bits && pads_with_a_sign && weights.shape().has_rank(4) &&
                    in.data().is("mode", "xnor-popcount", "xnor-popcount") && read_window(in.data(), conv);
  return fits
             ? in.call(conv, in.inputs())
             : in.decline("other than xnor-popcount in two dimensions, on constant bits, padded with a sign");
}

inline bool encode_binary_convolution(Encoding& out) {
  const auto& conv = out.attributes<op::ov::BinaryConvolution>();
  Layer& layer = out.add("BinaryConvolution", 1, {out.operand(0), out.operand(1)});
  write_window(layer, Window::of(conv), 2)
      .set("mode", std::string_view("xnor-popcount"))
      .set("pad_value", conv.pad_value);
  return true;
}

/// Without a mode, ties go to even.
inline Node decode_round_away(Decoding& in) { return in.data().has("mode") ? in.plain() : Node(); }

}  // namespace detail

template <>
inline constexpr Row row<op::ov::FakeQuantize>{
    .name = "FakeQuantize", .differences = {numpy_broadcasting}, .decode = detail::decode_fake_quantize};

template <>
inline constexpr Row row<op::ov::BinaryConvolution>{.name = "BinaryConvolution",
                                                    .decode = detail::decode_binary_convolution,
                                                    .encode = detail::encode_binary_convolution};

template <>
inline constexpr Row row<op::ov::RoundAwayFromZero>{.name = "Round",
                                                    .versions = {5},
                                                    .differences = {fixed("mode", "half_away_from_zero")},
                                                    .decode = detail::decode_round_away};

}  // namespace graft::openvino
