#pragma once

// The forms of ShapeOf, Broadcast, scatter and TopK that no ONNX operator holds.

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/ov/movement.hpp>

namespace graft::openvino {
namespace detail {

constexpr std::string_view pdpd_axis_name(int version) {
  return version == 1 ? "mode.auto_broadcast_axis" : "mode.mode.axis";
}

inline Node decode_broadcast(Decoding& in) {
  using enum op::ov::BroadcastMode;
  op::ov::Broadcast broadcast;
  if (in.data().is("mode", "none")) {
    broadcast.mode = explicit_axes;
  } else if (!in.data().read("mode", broadcast.mode)) {
    return {};
  }
  if (broadcast.mode == pdpd) broadcast.axis = in.data().get<std::int64_t>(pdpd_axis_name(in.version()), 0);
  if (broadcast.mode == explicit_axes) return in.call(broadcast, in.input(0), in.input(1), in.input(2));
  return in.call(broadcast, in.input(0), in.input(1));
}

inline bool encode_broadcast(Encoding& out) {
  using enum op::ov::BroadcastMode;
  const auto [mode, axis] = out.attributes<op::ov::Broadcast>();
  const int version = out.version({1, 3});
  std::vector<Input> inputs{out.operand(0), out.as_list(out.operand(1))};
  if (mode == explicit_axes) inputs.push_back(out.as_list(out.operand(2)));
  // Version 1 cannot do without its third input, even where it does not read it.
  if (mode != explicit_axes && version == 1) inputs.emplace_back(Tensor::scalar(std::uint8_t{0}));
  Layer& layer = out.add("Broadcast", version, std::move(inputs)).set("mode", mode);
  if (mode == pdpd) layer.set(pdpd_axis_name(version), axis);
  return true;
}

inline Node decode_any_top_k(Decoding& in) {
  auto top = in.attributes<op::ov::TopK>();
  if (!top || !(in.data().is("mode", "max") || in.data().is("mode", "min"))) return {};
  top->largest = in.data().is("mode", "max");
  return in.call(*top, in.inputs());
}

inline bool encode_any_top_k(Encoding& out) {
  const op::ov::TopK& top = out.attributes<op::ov::TopK>();
  const Node k = out.operand(1);
  const bool is_plain_k = holds_sizes(k.element_type()) || k.element_type() == ElementType::i8;
  const int version = top.stable ? 11 : out.version(is_plain_k ? Versions{1, 3, 11} : Versions{3, 11});
  Layer& layer = out.plain({out.operand(0), out.as_scalar(k)});
  layer.version = version;
  layer.set("mode", top.largest ? "max" : "min");
  if (version < 11) layer.data.erase("stable");
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::ov::ShapeOf>{.name = "ShapeOf", .versions = {3}, .decode = [](Decoding& in) {
                                            return in.data().is("output_type", "i32") ? in.plain() : Node();
                                          }};

template <>
inline constexpr Row row<op::ov::Broadcast>{.name = "Broadcast",
                                            .versions = {1, 3},
                                            .decode = detail::decode_broadcast,
                                            .encode = detail::encode_broadcast};

template <>
inline constexpr Row row<op::ov::ScatterUpdate>{
    .name = "ScatterUpdate", .versions = {3}, .differences = {constant_input("axis", 3)}};

template <>
inline constexpr Row row<op::ov::TopK>{
    .name = "TopK",
    .versions = {1, 3, 11},
    .differences = {ignored("largest"), renamed("index_type", "index_element_type")},
    .decode = detail::decode_any_top_k,
    .encode = detail::encode_any_top_k};

}  // namespace graft::openvino
