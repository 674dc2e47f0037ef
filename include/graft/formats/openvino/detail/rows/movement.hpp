#pragma once

// Layers that move, repeat or pad elements.

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/ov/edges.hpp>
#include <graft/ops/rearrangement.hpp>

namespace graft::openvino {
namespace detail {

/// The layer has no negative axes, and no order is spelled out where the rank is known.
inline bool encode_transpose(Encoding& out) {
  const Extents& perm = out.attributes<op::Transpose>().perm;
  const std::vector<std::size_t> axes = permutation(perm, out.node().shape().dims().size());
  out.add("Transpose", 1, {out.operand(0), Tensor::list(Extents(axes.begin(), axes.end()))});
  return true;
}

/// The shorter of the shape and the repeats gets leading ones. A negative repeat is 0.
inline Node decode_tile(Decoding& in) {
  const Shape& shape = in.input(0).shape();
  const auto count = in.input(1).shape().element_count().constant();
  if (!shape.has_rank() || !count || *count > std::ssize(shape.dims()))
    return in.decline("with repeats that may raise the rank");
  if (*count == std::ssize(shape.dims()) && holds_negative(in.input(1)) != Truth::yes) return in.plain();
  auto repeats = in.integers(1);
  if (!repeats) return in.decline("with operand 1 not constant");
  for (std::int64_t& repeat : *repeats) repeat = std::max<std::int64_t>(repeat, 0);
  repeats->insert(repeats->begin(), shape.rank() - repeats->size(), 1);
  return in.call<op::Tile>(in.input(0), Tensor::list(*repeats));
}

/// The node type has one list of pads. Computed ones are joined by a Concat, which the writer takes out.
inline Node joined_pads(Decoding& in) {
  const Node begin = in.input(1);
  const Node end = in.input(2);
  if (begin.is<Constant>() && end.is<Constant>() && in.integers(1) && in.integers(2)) {
    Extents pads = *in.integers(1);
    const Extents at_end = *in.integers(2);
    if (pads.size() != at_end.size()) fail("pads_begin and pads_end differ in length");
    pads.insert(pads.end(), at_end.begin(), at_end.end());
    return in.constant(Tensor::list(pads));
  }
  const bool can_join = begin.type().without_values() == end.type().without_values() &&
                        begin.shape().has_rank(1) && begin.shape().is_static();
  return can_join ? in.call<op::Concat>(begin, end) : in.decline("with lists of pads that differ in type");
}

/// The layer mirrors before it crops, and `op::Pad` after.
inline bool may_mirror_cropped(Decoding& in) {
  return !in.data().is("pad_mode", "constant", "constant") &&
         (holds_negative(in.input(1)) != Truth::no || holds_negative(in.input(2)) != Truth::no);
}

inline Node decode_pad(Decoding& in) {
  const auto pad = in.attributes<op::Pad>();
  const Node pads = pad && !may_mirror_cropped(in) ? joined_pads(in) : Node();
  if (!pads) return {};
  if (pad->mode != op::PadMode::constant || !in.optional_input(3)) return in.call(*pad, in.input(0), pads);
  return in.call(*pad, in.input(0), pads, in.input(3));
}

inline Node decode_cropping_pad(Decoding& in) {
  const auto pad = may_mirror_cropped(in) ? in.attributes<op::ov::Pad>() : std::nullopt;
  return pad ? in.call(*pad, in.input(0), in.input(1), in.input(2)) : Node();
}

inline bool encode_cropping_pad(Encoding& out) {
  if (out.attributes<op::ov::Pad>().mode == op::PadMode::wrap) return false;
  out.plain().version = out.version({12, 1});
  return true;
}

/// The halves of a list that is computed as a whole.
inline std::array<Input, 2> split_pads(Encoding& out, Node pads) {
  const Type half(pads.element_type(), {pads.shape()[0] / 2});
  const Layer& split = out.add("Split", 1, {pads, Tensor::scalar(std::int64_t{0})}, Type::tuple({half, half}))
                           .set("num_splits", 2);
  return {split.output(0), split.output(1)};
}

/// pads_begin and pads_end, with an entry for every axis.
inline std::optional<std::array<Input, 2>> pad_lists(Encoding& out) {
  const Node pads = out.operand(1);
  const Node listed_axes = out.operand(3);
  const bool is_joined = pads.is<op::Concat>() && pads.inputs().size() == 2 &&
                         pads.input(0).shape().is_static() && pads.input(0).shape() == pads.input(1).shape();
  if (is_joined && !listed_axes) return std::array<Input, 2>{pads.input(0), pads.input(1)};
  const auto values = constant_integers(pads);
  if (!values && !listed_axes) return split_pads(out, pads);
  if (!values || (listed_axes && !out.operand(0).shape().has_rank())) return std::nullopt;
  const auto axes = listed_axes ? constant_integers(listed_axes) : first_axes(values->size() / 2);
  if (!axes) return std::nullopt;
  const std::size_t rank = listed_axes ? out.operand(0).shape().rank() : axes->size();
  Extents begin(rank);
  Extents end(rank);
  for (std::size_t i = 0; i < axes->size(); ++i) {
    begin[normalize_axis((*axes)[i], rank)] = values->at(i);
    end[normalize_axis((*axes)[i], rank)] = values->at(axes->size() + i);
  }
  return std::array<Input, 2>{Tensor::list(begin), Tensor::list(end)};
}

inline bool encode_pad(Encoding& out) {
  const op::PadMode mode = out.attributes<op::Pad>().mode;
  const auto lists = pad_lists(out);
  if (!lists || mode == op::PadMode::wrap) return false;
  if (mode != op::PadMode::constant && holds_negative(out.operand(1)) != Truth::no) return false;
  std::vector<Input> inputs{out.operand(0), (*lists)[0], (*lists)[1]};
  if (mode == op::PadMode::constant && out.operand(2)) inputs.push_back(out.as_scalar(out.operand(2)));
  out.plain(std::move(inputs)).version = version_for_signs(out, out.operand(1), {1, 12}, 12);
  return true;
}

inline Node decode_depth_to_space(Decoding& in) {
  const bool blocks_first = in.data().is("mode", "blocks_first");
  if (!in.input(0).shape().has_rank(4) || (!blocks_first && !in.data().is("mode", "depth_first"))) return {};
  const auto mode = blocks_first ? op::DepthToSpaceMode::dcr : op::DepthToSpaceMode::crd;
  return in.call(op::DepthToSpace{in.data().get<std::int64_t>("block_size", 1), mode}, in.inputs());
}

/// Any other form is an `op::ov::SpaceToDepth`.
inline Node decode_space_to_depth(Decoding& in) {
  if (!in.input(0).shape().has_rank(4) || !in.data().is("mode", "blocks_first", "blocks_first")) return {};
  return in.call(op::SpaceToDepth{in.data().get<std::int64_t>("block_size", 1)}, in.inputs());
}

template <class Op>
bool encode_block_move(Encoding& out) {
  const bool blocks_first = out.attributes<Op>().mode == op::DepthToSpaceMode::dcr;
  out.plain().set("mode", blocks_first ? "blocks_first" : "depth_first");
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::Concat>{.name = "Concat"};

template <>
inline constexpr Row row<op::Transpose>{
    .name = "Transpose", .differences = {constant_input("perm", 1)}, .encode = detail::encode_transpose};

template <>
inline constexpr Row row<op::Expand>{
    .name = "Broadcast",
    .versions = {3},
    .differences = {fixed("mode", "bidirectional")},
    .decode =
        [](Decoding& in) { return in.data().has("mode") && in.inputs().size() == 2 ? in.plain() : Node(); },
    .encode = detail::encode_with_list};

template <>
inline constexpr Row row<op::Tile>{
    .name = "Tile", .decode = detail::decode_tile, .encode = detail::encode_with_list};

template <>
inline constexpr Row row<op::Pad>{.name = "Pad",
                                  .versions = {1, 12},
                                  .differences = {renamed("mode", "pad_mode")},
                                  .decode = detail::decode_pad,
                                  .encode = detail::encode_pad};

template <>
inline constexpr Row row<op::ov::Pad>{.name = "Pad",
                                      .versions = {1, 12},
                                      .differences = {renamed("mode", "pad_mode")},
                                      .decode = detail::decode_cropping_pad,
                                      .encode = detail::encode_cropping_pad};

template <>
inline constexpr Row row<op::DepthToSpace>{.name = "DepthToSpace",
                                           .differences = {renamed("blocksize", "block_size")},
                                           .decode = detail::decode_depth_to_space,
                                           .encode = detail::encode_block_move<op::DepthToSpace>};

template <>
inline constexpr Row row<op::SpaceToDepth>{.name = "SpaceToDepth",
                                           .differences = {renamed("blocksize", "block_size")},
                                           .decode = detail::decode_space_to_depth,
                                           .encode = detail::encode_block_move<op::SpaceToDepth>};

template <>
inline constexpr Row row<op::ReverseSequence>{
    .name = "ReverseSequence",
    .differences = {renamed("time_axis", "seq_axis"), defaulted("batch_axis", "0"),
                    defaulted("seq_axis", "1")},
    .decode = [](Decoding& in) {
      return is_floating(in.input(1).element_type()) ? in.decline("with lengths that are not integers")
                                                     : in.plain();
    }};

}  // namespace graft::openvino
