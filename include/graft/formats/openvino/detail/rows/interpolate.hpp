#pragma once

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/ov/interpolate.hpp>

namespace graft::openvino {
namespace detail {

inline Node decode_interpolate1(Decoding& in) {
  auto interpolate = in.attributes<op::ov::Interpolate1>();
  if (!interpolate) return {};
  if (interpolate->mode == op::ov::InterpolateMode::linear_onnx)
    return in.decline("with a mode that its version lacks");
  // The layer's axes are a set, whatever their order in the file.
  std::sort(interpolate->axes.begin(), interpolate->axes.end());
  return in.call(*interpolate, in.inputs());
}

inline bool encode_interpolate1(Encoding& out) {
  const auto& interpolate = out.attributes<op::ov::Interpolate1>();
  const Extents& axes = interpolate.axes;
  const bool is_set = std::is_sorted(axes.begin(), axes.end()) && (axes.empty() || axes[0] >= 0);
  return is_set && interpolate.mode != op::ov::InterpolateMode::linear_onnx && encode_with_list(out);
}

inline bool is_layer(const op::ov::Interpolate4& interpolate) {
  return interpolate.mode != op::ov::InterpolateMode::area &&
         interpolate.coordinate_transformation_mode != op::CoordinateMode::half_pixel_symmetric &&
         interpolate.coordinate_transformation_mode != op::CoordinateMode::tf_crop_and_resize;
}

/// The operand that holds whichever of sizes and scales is read.
inline std::size_t deciding_operand(const op::ov::Interpolate4& interpolate) {
  return interpolate.shape_calculation_mode == op::ov::ShapeCalculationMode::sizes ? 1 : 2;
}

/// Version 11 takes only that one.
inline Node decode_interpolate4(Decoding& in) {
  const auto interpolate = in.attributes<op::ov::Interpolate4>();
  if (!interpolate || !is_layer(*interpolate)) return {};
  if (in.version() == 4) return in.call(*interpolate, in.inputs());
  std::vector<Node> operands{in.input(0), {}, {}, in.optional_input(2)};
  operands[deciding_operand(*interpolate)] = in.input(1);
  return in.call(*interpolate, operands);
}

inline bool encode_interpolate4(Encoding& out) {
  const auto& interpolate = out.attributes<op::ov::Interpolate4>();
  if (!is_layer(interpolate)) return false;
  const Node deciding = out.operand(deciding_operand(interpolate));
  const auto count = axis_count_of(deciding);
  const int version = count || (out.operand(1) && out.operand(2)) ? out.version({4, 11}) : 11;
  const auto list_or_ones = [&](Node list, ElementType type) {
    return list ? out.as_list(list) : Input(Tensor::filled(type, {*count}, 1));
  };
  std::vector<Input> inputs{out.operand(0)};
  if (version == 4) {
    inputs.push_back(list_or_ones(out.operand(1), ElementType::i64));
    inputs.push_back(list_or_ones(out.operand(2), ElementType::f32));
  } else {
    inputs.push_back(out.as_list(deciding));
  }
  if (out.operand(3)) inputs.push_back(out.as_list(out.operand(3)));
  out.plain(std::move(inputs)).version = version;
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::ov::Interpolate1>{
    .name = "Interpolate", .decode = detail::decode_interpolate1, .encode = detail::encode_interpolate1};

template <>
inline constexpr Row row<op::ov::Interpolate4>{.name = "Interpolate",
                                               .versions = {4, 11},
                                               .decode = detail::decode_interpolate4,
                                               .encode = detail::encode_interpolate4};

}  // namespace graft::openvino
