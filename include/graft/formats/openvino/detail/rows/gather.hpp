#pragma once

// Every version of Gather gives zeros for an index outside the axis. Before version 8, a negative one is
// outside.

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/ov/edges.hpp>

namespace graft::openvino {
namespace detail {

/// Whether an older version does what version 8 does. OpenVINO counts from the end while it loads a model:
/// for a lone index into an axis of fixed size, and where it folds the layer.
inline bool versions_agree(Node data, Node indices, std::int64_t axis) {
  if (holds_negative(indices) == Truth::no) return true;
  const auto known = constant_integers(indices);
  return known && (data.is<Constant>() || known_integers(data) ||
                   (known->size() == 1 && data.shape()[axis].is_constant()));
}

inline bool has_index_outside(Node indices, const Dim& size) {
  const auto known = size.is_constant() ? constant_integers(indices) : std::nullopt;
  return known &&
         std::any_of(known->begin(), known->end(), [last = *size.constant() - 1](std::int64_t index) {
           return index > last || index < -last - 1;
         });
}

inline Node decode_gather(Decoding& in) {
  auto gather = in.attributes<op::ov::GatherOrZero>();
  if (!gather) return {};
  const Node data = in.input(0);
  const Node indices = in.input(1);
  gather->counts_from_end = in.version() == 8 || versions_agree(data, indices, gather->axis);
  const bool may_give_zeros =
      !gather->counts_from_end || has_index_outside(indices, data.shape()[gather->axis]);
  return may_give_zeros ? in.call(*gather, data, indices) : Node();
}

/// A Gather or a BatchGather reads the layers that `decode_gather` leaves.
template <class Op>
Node decode_gather_inside(Decoding& in) {
  const auto gather = in.attributes<Op>();
  if (!gather || has_index_outside(in.input(1), in.input(0).shape()[gather->axis])) return {};
  return in.version() == 8 || versions_agree(in.input(0), in.input(1), gather->axis) ? in.plain() : Node();
}

template <class Op>
bool encode_gather(Encoding& out) {
  const Op& gather = out.attributes<Op>();
  bool has_batches = false;
  bool counts_from_end = true;
  if constexpr (requires { gather.batch_dims; }) has_batches = gather.batch_dims != 0;
  if constexpr (requires { gather.counts_from_end; }) counts_from_end = gather.counts_from_end;
  const int oldest = has_batches ? 7 : 1;
  Layer& layer = out.plain();
  if (!counts_from_end) {
    layer.version = out.version({oldest, 7});
  } else if (holds_negative(out.operand(1)) == Truth::no) {
    layer.version = out.version({oldest, 7, 8});
  } else {
    const bool any_does = versions_agree(out.operand(0), out.operand(1), gather.axis);
    layer.version = any_does ? out.version({8, oldest, 7}) : 8;
  }
  if (layer.version == 1) layer.data.erase("batch_dims");
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::Gather>{.name = "Gather",
                                     .versions = {1, 7, 8},
                                     .differences = {constant_input("axis", 2), fixed("batch_dims", "0")},
                                     .decode = detail::decode_gather_inside<op::Gather>,
                                     .encode = detail::encode_gather<op::Gather>};

template <>
inline constexpr Row row<op::ov::BatchGather>{
    .name = "Gather",
    .versions = {7, 8},
    .differences = {constant_input("axis", 2)},
    .decode =
        [](Decoding& in) {
          return in.data().get("batch_dims", 0) != 0 ? detail::decode_gather_inside<op::ov::BatchGather>(in)
                                                     : Node();
        },
    .encode = detail::encode_gather<op::ov::BatchGather>};

template <>
inline constexpr Row row<op::ov::GatherOrZero>{
    .name = "Gather",
    .versions = {1, 7, 8},
    .differences = {constant_input("axis", 2), ignored("counts_from_end")},
    .decode = detail::decode_gather,
    .encode = detail::encode_gather<op::ov::GatherOrZero>};

}  // namespace graft::openvino
