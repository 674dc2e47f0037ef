#pragma once

// Node types that only move elements, as boxes to copy. Like the other forms, this serves each back end.

#include <graft/ops.hpp>
#include <graft/runtime/detail/forms/walk.hpp>

namespace graft::detail::fast {

/// A box of elements that goes from an operand to a result.
struct Piece {
  std::size_t operand, result;
  Extents sizes;
  Layout from, to;
};

/// It is empty if the result is just the first operand under another shape.
using Movement = std::vector<Piece>;
using MaybeMovement = std::optional<Movement>;

inline bool has_usual_width(const Value& value) {
  return value.width() == 1 || value.width() == 2 || value.width() == 4 || value.width() == 8;
}

inline Layout dense_layout(const Value& value, Index offset = 0) {
  return {offset, row_major_strides(value.extents)};
}

/// `sizes` are the result's, with its axes cut up in any way.
inline MaybeMovement rearranging(const Request& request, const Extents& sizes, const Layout& source) {
  const Value& result = request.result();
  if (!has_usual_width(result)) return {};
  const Layout target{0, row_major_strides(sizes)};
  const Walk walk(sizes, {source.strides, target.strides});
  const bool is_in_order = source.offset == 0 && walk.all_rows() == 1 && walk.column_stride(0) == 1;
  if (is_in_order && result.size() == request[0].size()) return Movement();
  return Movement{{0, 0, sizes, source, target}};
}

/// Transposes the operand, seen as having `sizes`.
inline MaybeMovement transposing(const Request& request, const Extents& sizes, const Extents& order) {
  Extents moved;
  for (const std::size_t axis : permutation(order, sizes.size())) moved.push_back(sizes[axis]);
  return rearranging(request, moved, transposed_layout(sizes, order));
}

inline MaybeMovement movement_of(const op::Transpose& op, const Request& request) {
  return transposing(request, request[0].extents, op.perm);
}

inline MaybeMovement movement_of(const op::DepthToSpace& op, const Request& request) {
  const Extents& x = request[0].extents;
  const Index block = op.blocksize, channels = request.result().extents[1];
  if (op.mode == op::DepthToSpaceMode::dcr)
    return transposing(request, {x[0], block, block, channels, x[2], x[3]}, {0, 3, 4, 1, 5, 2});
  return transposing(request, {x[0], channels, block, block, x[2], x[3]}, {0, 1, 4, 2, 5, 3});
}

inline MaybeMovement movement_of(const op::SpaceToDepth& op, const Request& request) {
  const Extents& x = request[0].extents;
  const Index block = op.blocksize;
  return transposing(
      request, {x[0], x[1], x[2] / block, block, x[3] / block, block},
      op.mode == op::DepthToSpaceMode::dcr ? Extents{0, 3, 5, 1, 2, 4} : Extents{0, 1, 3, 5, 2, 4});
}

/// An Expand along a new axis before each old one.
inline MaybeMovement movement_of(const op::Tile&, const Request& request) {
  const Extents& x = request[0].extents;
  Extents once, repeated;
  for (std::size_t axis = 0; axis < x.size(); ++axis) {
    once.insert(once.end(), {1, x[axis]});
    repeated.insert(repeated.end(), {request.result().extents[axis] / x[axis], x[axis]});
  }
  return rearranging(request, repeated, broadcast_layout(once, once.size()));
}

inline MaybeMovement movement_of(const op::StridedSlice& op, const Request& request) {
  const auto slice = resolve_strided_slice(op, ValuesAsOperands(request.operands).operands());
  const auto layout = slice ? slice->layout(request[0].extents) : std::nullopt;
  return layout ? rearranging(request, *slice->counts().extents(), *layout) : std::nullopt;
}

inline MaybeMovement movement_of(const op::Expand&, const Request& request) {
  const Extents& sizes = request.result().extents;
  return rearranging(request, sizes, broadcast_layout(request[0].extents, sizes.size()));
}

inline MaybeMovement movement_of(const op::ov::Broadcast& op, const Request& request) {
  const Extents& sizes = request.result().extents;
  const auto aligned =
      aligned_for_broadcast(ValuesAsOperands(request.operands).operands(), op.mode, op.axis, sizes.size());
  if (!aligned) return {};
  return rearranging(request, sizes, broadcast_layout(*Shape(*aligned).extents(), sizes.size()));
}

inline MaybeMovement movement_of(const op::Slice&, const Request& request) {
  const auto is_known = [](const Value& value) { return !value || value.constant; };
  if (!std::all_of(request.operands.begin() + 1, request.operands.end(), is_known)) return {};
  const auto bounds = known_slice_bounds(ValuesAsOperands(request.operands).operands());
  const auto is_fixed = [](const SliceBounds& one) {
    return one.start.is_constant() && one.end.is_constant();
  };
  if (!bounds || !std::all_of(bounds->begin(), bounds->end(), is_fixed)) return {};
  return rearranging(request, request.result().extents, slice_layout(request[0].extents, *bounds));
}

/// Concat if it `joins`, or else Split.
inline MaybeMovement moving_parts(const Request& request, std::int64_t signed_axis, bool joins) {
  const Value& whole = joins ? request.result() : request[0];
  const std::vector<Value>& parts = joins ? request.operands : request.results;
  if (!has_usual_width(whole)) return {};
  const std::size_t axis = normalize_axis(signed_axis, whole.extents.size());
  Layout place = dense_layout(whole);
  Movement pieces;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].size() == 0) continue;
    const Layout own = dense_layout(parts[i]);
    pieces.push_back(
        {joins ? i : 0, joins ? 0 : i, parts[i].extents, joins ? own : place, joins ? place : own});
    place.offset += parts[i].extents.at(axis) * place.strides[axis];
  }
  return pieces;
}

inline MaybeMovement movement_of(const op::Concat& op, const Request& request) {
  return moving_parts(request, op.axis, true);
}
inline MaybeMovement movement_of(const op::Split& op, const Request& request) {
  return moving_parts(request, op.axis, false);
}

/// The same for parts that lack the axis.
inline MaybeMovement moving_slices(Request request, std::int64_t axis, bool joins) {
  for (Value& part : joins ? request.operands : request.results)
    part.extents.insert(
        part.extents.begin() + static_cast<Index>(normalize_axis(axis, part.extents.size() + 1)), 1);
  return moving_parts(request, axis, joins);
}

inline MaybeMovement movement_of(const op::tflite::Pack& op, const Request& request) {
  return moving_slices(request, op.axis, true);
}
inline MaybeMovement movement_of(const op::tflite::Unpack& op, const Request& request) {
  return moving_slices(request, op.axis, false);
}

inline MaybeMovement movement_of(const op::ChannelsLastDepthToSpace& op, const Request& request) {
  const Extents& x = request[0].extents;
  return transposing(request, {x[0] * x[1], x[2], op.blocksize, x[3] / op.blocksize}, {0, 2, 1, 3});
}

inline MaybeMovement movement_of(const op::ChannelsLastSpaceToDepth& op, const Request& request) {
  const Extents& y = request.result().extents;
  return transposing(request, {y[0] * y[1], op.blocksize, y[2], y[3] / op.blocksize}, {0, 2, 1, 3});
}

template <bool ToSpace>
MaybeMovement movement_of(const op::ov::DepthBlocks<ToSpace>& op, const Request& request) {
  const Regrouping steps = (ToSpace ? depth_to_space_steps : space_to_depth_steps)(
      request[0].type.shape().dims(), op.block_size, op.mode == op::ov::BlockOrder::depth_first);
  return transposing(request, *Shape(steps.view).extents(), steps.order);
}

using Movements = TypeList<op::Transpose, op::DepthToSpace, op::SpaceToDepth, op::Tile, op::StridedSlice,
                           op::Expand, op::ov::Broadcast, op::Slice, op::Concat, op::Split, op::tflite::Pack,
                           op::tflite::Unpack, op::ChannelsLastDepthToSpace, op::ChannelsLastSpaceToDepth,
                           op::ov::DepthBlocks<true>, op::ov::DepthBlocks<false>>;

inline bool is_movement(Node call) {
  bool is_one = false;
  for_each_type<Movements>([&]<class Op> { is_one = is_one || call.is<Op>(); });
  return is_one;
}

/// Nothing for any other call, and where the bounds are known only in the run.
inline MaybeMovement movement_of(const Request& request) {
  MaybeMovement movement;
  for_each_type<Movements>([&]<class Op> {
    if (request.call.is<Op>()) movement = movement_of(*request.call.as<Op>(), request);
  });
  return movement;
}

}  // namespace graft::detail::fast
