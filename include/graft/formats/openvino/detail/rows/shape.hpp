#pragma once

// Layers that read a shape, change it, or make a tensor from one.

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/generation.hpp>
#include <graft/ops/ov/random.hpp>
#include <graft/ops/shape.hpp>

namespace graft::openvino {
namespace detail {

inline bool encode_shape_of(Encoding& out) {
  const auto& [start, end] = out.attributes<op::Shape>();
  if (start != 0 || end) return false;
  Layer& layer = out.plain();
  if (layer.version == 1) layer.data.erase("output_type");
  return true;
}

/// A scalar for the shape asks OpenVINO for a scalar.
inline Node decode_reshape(Decoding& in) {
  if (in.input(1).shape().has_rank(0)) return in.decline("with a scalar for its shape");
  return in.call(op::Reshape{.allowzero = !in.data().get("special_zero", false)}, in.inputs());
}

inline bool encode_reshape(Encoding& out) {
  encode_with_list(out);
  out.last_layer().set("special_zero", !out.attributes<op::Reshape>().allowzero);
  return true;
}

/// OpenVINO skips a listed axis whose size is not 1, and computed axes may prove to list one.
inline Node decode_squeeze(Decoding& in) {
  const auto axes = in.optional_input(1) ? in.integers(1) : std::nullopt;
  if (in.optional_input(1) && !axes) return in.decline("with operand 1 not constant");
  for (const std::int64_t axis : axes.value_or(Extents())) {
    if (equal(in.input(0).shape()[axis], 1) == Truth::no)
      return in.decline("with an axis whose size is not 1");
  }
  return in.plain();
}

/// The layer's axes are a set.
inline Node decode_unsqueeze(Decoding& in) {
  Extents axes = in.integers(1).value_or(Extents());
  std::sort(axes.begin(), axes.end());
  const auto end = std::unique(axes.begin(), axes.end());
  if (end == axes.end()) return in.plain();
  return in.call<op::Unsqueeze>(in.input(0), Tensor::list(Extents(axes.begin(), end)));
}

/// Version 4 converts its inputs to `output_type`.
inline Node decode_range(Decoding& in) {
  const ElementType type =
      in.version() == 1 ? in.input(0).element_type() : element_type_named(in.data().text("output_type"));
  std::vector<Node> operands = in.inputs();
  for (Node& operand : operands) {
    if (operand.element_type() == type) continue;
    const auto number = constant_number(operand);
    if (!number || !is_computable(type) || Tensor::filled(type, {}, *number).at(0) != *number)
      return in.decline("with an operand that is not of its output_type, nor a constant that this holds");
    operand = in.scalar(type, *number);
  }
  return in.call(op::Range{}, operands);
}

inline bool encode_range(Encoding& out) {
  Layer& layer = out.plain(
      {out.as_scalar(out.operand(0)), out.as_scalar(out.operand(1)), out.as_scalar(out.operand(2))});
  if (layer.version == 4) layer.set("output_type", out.node().element_type());
  return true;
}

inline bool encode_constant_of_shape(Encoding& out) {
  const Tensor value = out.attributes<op::ConstantOfShape>().value.reshaped({});
  out.add("Broadcast", 1, {value, out.as_list(out.operand(0))}).set("mode", "numpy");
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::Shape>{
    .name = "ShapeOf",
    .versions = {1, 3},
    .differences = {ignored("start"), ignored("end"), fixed("output_type", "i64")},
    .encode = detail::encode_shape_of};

template <>
inline constexpr Row row<op::Reshape>{.name = "Reshape",
                                      .differences = {ignored("allowzero")},
                                      .decode = detail::decode_reshape,
                                      .encode = detail::encode_reshape};

template <>
inline constexpr Row row<op::Squeeze>{.name = "Squeeze",
                                      .versions = {1, 15},
                                      .differences = {fixed("allow_axis_skip", "false")},
                                      .decode = detail::decode_squeeze,
                                      .encode = [](Encoding& out) {
                                        Layer& layer = out.plain();
                                        if (layer.version == 1) layer.data.erase("allow_axis_skip");
                                        return true;
                                      }};

template <>
inline constexpr Row row<op::Unsqueeze>{.name = "Unsqueeze", .decode = detail::decode_unsqueeze};

template <>
inline constexpr Row row<op::Range>{
    .name = "Range", .versions = {1, 4}, .decode = detail::decode_range, .encode = detail::encode_range};

template <>
inline constexpr Row row<op::ConstantOfShape>{
    .name = "Broadcast", .decode = never_read, .encode = detail::encode_constant_of_shape};

template <>
inline constexpr Row row<op::ov::RandomUniform>{.name = "RandomUniform", .versions = {8}};

}  // namespace graft::openvino
