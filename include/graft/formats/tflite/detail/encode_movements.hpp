#pragma once

// From node types to builtins: those that move or pick elements. Each throws if no one operator will do.

#include <functional>
#include <graft/formats/tflite/detail/encode_layers.hpp>

namespace graft::tflite::detail::encode {

/// The sizes of a shape as RESHAPE takes them. Nothing unless one -1 can stand for all that is not constant.
inline std::optional<std::vector<Bits>> sizes_with_remainder(const Shape& shape) {
  std::vector<Bits> sizes;
  for (const Dim& dim : shape.dims()) sizes.push_back(dim.constant().value_or(-1));
  const auto open = std::count(sizes.begin(), sizes.end(), -1);
  const bool is_empty = std::find(sizes.begin(), sizes.end(), 0) != sizes.end();
  return shape.has_rank() && open <= (is_empty ? 0 : 1) ? std::optional(sizes) : std::nullopt;
}

/// Older runtimes read the sizes from the options.
inline Encoding reshape_to(Node value, const std::vector<Bits>& sizes) {
  return {"RESHAPE", {value, int32_list(sizes)}, {}, 1, "new_shape", sizes};
}

inline Encoding reshape_to_result(X x) {
  const auto sizes = sizes_with_remainder(x.node.shape());
  need(sizes.has_value(), "a result with at most one dynamic size");
  return reshape_to(x[0], *sizes);
}

inline Encoding reshape(X x) {
  const bool zero_is_literal = x.op<op::Reshape>().allowzero;
  const auto sizes = known_integers(x[1]);
  if (sizes && (zero_is_literal || std::find(sizes->begin(), sizes->end(), 0) == sizes->end())) {
    Encoding encoding = reshape_to(x[0], *sizes);
    encoding.inputs[1] = as_int32_list(x[1]);
    return encoding;
  }
  if (zero_is_literal && x[1].element_type() == ElementType::i32)
    return {"RESHAPE", {x[0], as_int32_list(x[1])}};
  return reshape_to_result(x);
}

inline Encoding squeeze(X x) {
  return {"SQUEEZE", {x[0]}, {}, 1, "squeeze_dims", x[1] ? constant_integers(x[1]) : std::vector<Bits>()};
}

inline Encoding unsqueeze(X x) {
  if (!x[1].shape().element_count().is(1)) return reshape_to_result(x);
  return {"EXPAND_DIMS", {x[0], x[1].element_type() == ElementType::i32 ? x[1] : as_int32_list(x[1])}};
}

inline Encoding transpose(X x) {
  std::vector<Bits> order;
  for (const std::size_t axis : graft::detail::ops::permutation(x.op<op::Transpose>().perm, x.rank()))
    order.push_back(static_cast<Bits>(axis));
  return {"TRANSPOSE", {x[0], int32_list(order)}, {}, x.rank() > 5 ? 6 : x.rank() > 4 ? 4 : 1};
}

inline Encoding split(X x) {
  const auto& op = x.op<op::Split>();
  const Tensor axis = int32_scalar(op.axis);
  std::vector<Dim> sizes;
  for (const Type& part : x.node.type().members()) sizes.push_back(part.shape()[op.axis]);
  const auto is_like_first = [&](const Dim& size) { return equal(size, sizes[0]) == Truth::yes; };
  if (std::all_of(sizes.begin(), sizes.end(), is_like_first) && x[0].element_type() != ElementType::i64)
    return {"SPLIT", {axis, x[0]}, {{"num_splits", op.num_outputs}}};
  const auto listed = sizes_with_remainder(sizes);
  if (!listed && x[1] && x[1].element_type() == ElementType::i32)
    return {"SPLIT_V", {x[0], as_int32_list(x[1]), axis}, {{"num_splits", op.num_outputs}}};
  need(listed.has_value(), "at most one part of a dynamic size");
  return {"SPLIT_V", {x[0], int32_list(*listed), axis}, {{"num_splits", op.num_outputs}}};
}

/// The bounds of every axis, as numbers from the start wherever the size is known.
struct SliceLists {
  std::vector<Bits> starts;
  std::vector<Bits> ends;
  std::vector<Bits> steps;
  Bits open_ends = 0;

  explicit SliceLists(X x) : starts(x.rank()), ends(x.rank(), INT32_MAX), steps(x.rank(), 1) {
    const auto all_bounds = graft::detail::ops::known_slice_bounds(x.node.inputs());
    need(all_bounds && x.rank() < 32, "constant bounds");
    for (const graft::detail::ops::SliceBounds& bounds : *all_bounds) {
      need(bounds.start.is_constant() && bounds.end.is_constant() && bounds.step.is_constant(),
           "constant bounds");
      starts[bounds.axis] = *bounds.start.constant();
      ends[bounds.axis] = *bounds.end.constant();
      steps[bounds.axis] = std::clamp<Bits>(*bounds.step.constant(), -INT32_MAX, INT32_MAX);
    }
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
      const auto size = x[0].shape().dims()[axis].constant();
      if (size) {
        const auto [first, count] =
            graft::detail::ops::slice_of(*size, {axis, starts[axis], ends[axis], steps[axis]});
        if (count <= 1) steps[axis] = 1;
        starts[axis] = first;
        ends[axis] = count == 0 ? first : first + (count - 1) * steps[axis] + (steps[axis] > 0 ? 1 : -1);
      }
      if (size ? ends[axis] < 0 : ends[axis] >= INT32_MAX) open_ends |= Bits{1} << axis;
    }
  }
};

inline Encoding slice(X x) {
  const SliceLists lists(x);
  std::vector<Bits> sizes;
  for (std::size_t axis = 0; axis < x.rank() && lists.steps[axis] == 1; ++axis) {
    if (x[0].shape().dims()[axis].is_constant()) {
      sizes.push_back(lists.ends[axis] - lists.starts[axis]);
    } else if (lists.starts[axis] == 0 && lists.ends[axis] >= INT32_MAX) {
      sizes.push_back(-1);
    }
  }
  // SLICE believes the sizes that its result declares, and an unknown one may be declared wrongly.
  const std::vector<Dim>& dims = x.node.shape().dims();
  if (sizes.size() == x.rank() && std::none_of(dims.begin(), dims.end(), std::mem_fn(&Dim::is_unknown)))
    return {"SLICE", {x[0], int32_list(lists.starts), int32_list(sizes)}, {}, x.rank() > 4 ? 5 : 1};
  return {"STRIDED_SLICE",
          {x[0], int32_list(lists.starts), int32_list(lists.ends), int32_list(lists.steps)},
          {{"end_mask", lists.open_ends}},
          x.rank() > 4 ? 4 : 1};
}

inline Encoding strided_slice(X x) {
  const auto& op = x.op<op::StridedSlice>();
  const auto count = static_cast<std::size_t>(constant_size(x[1].shape().element_count()));
  need(count < 32, "fewer than 32 indices");
  const Bits used = (Bits{1} << count) - 1;
  return {"STRIDED_SLICE",
          {x[0], as_int32_list(x[1]), as_int32_list(x[2]),
           x[3] ? as_int32_list(x[3]) : int32_list(std::vector<Bits>(count, 1))},
          {{"begin_mask", op.begin_mask & used},
           {"end_mask", op.end_mask & used},
           {"ellipsis_mask", op.ellipsis_mask & used},
           {"new_axis_mask", op.new_axis_mask & used},
           {"shrink_axis_mask", op.shrink_axis_mask & used}},
          op.ellipsis_mask != 0 || op.new_axis_mask != 0 ? 6
          : x.rank() > 4                                 ? 4
                                                         : 1};
}

/// A row for each axis: what goes before it, and what after.
inline Tensor pairs(const std::vector<Bits>& before, const std::vector<Bits>& after) {
  std::vector<Bits> both;
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    need(before[axis] >= 0 && after.at(axis) >= 0, "pads that do not crop");
    both.insert(both.end(), {before[axis], after[axis]});
  }
  return int32_list(both).reshaped({std::ssize(before), 2});
}

inline Encoding pad(X x) {
  const op::PadMode mode = x.op<op::Pad>().mode;
  const std::vector<Bits> pads = constant_integers(x[1]);
  const std::vector<Bits> axes = x[3] ? constant_integers(x[3]) : graft::detail::ops::first_axes(x.rank());
  std::vector<Bits> before(x.rank());
  std::vector<Bits> after(x.rank());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    before[normalize_axis(axes[i], x.rank())] = pads.at(i);
    after[normalize_axis(axes[i], x.rank())] = pads.at(i + axes.size());
  }
  const Tensor paddings = pairs(before, after);
  if (mode == op::PadMode::reflect || mode == op::PadMode::symmetric)
    return {"MIRROR_PAD", {x[0], paddings}, {{"mode", mode == op::PadMode::symmetric}}};
  need(mode == op::PadMode::constant, "a constant or mirrored border");
  const auto fill = x[2].as<Constant>();
  const int version = x.rank() > 4 ? 4 : 1;
  if (!x[2] || (fill && !fill.type().is_quantized() && fill->at(0) == 0))
    return {"PAD", {x[0], paddings}, {}, version};
  return {"PADV2", {x[0], paddings, x[2]}, {}, version};
}

inline Encoding batch_blocks(std::string_view name, X x) {
  need(x.rank() >= 3, "a spatial axis");
  const auto spatial = [&](std::size_t operand, Bits others) {
    const std::vector<Bits> all = constant_integers(x[operand]);
    need(all.front() == others && all.back() == others, "blocks on the spatial axes alone");
    return std::vector(all.begin() + 1, all.end() - 1);
  };
  return {name,
          {x[0], int32_list(spatial(1, 1)), pairs(spatial(2, 0), spatial(3, 0))},
          {},
          x.rank() != 4 ? 3 : 1};
}

inline Encoding depth_blocks(std::string_view name, X x, Bits size) {
  return {name, x.operands(), {{"block_size", size}}};
}

/// Kernels take i32 and i64, and no index that counts from the end.
inline EncodedInput indices(Node operand, const Dim& size) {
  need(graft::detail::ops::holds_sizes(operand.element_type()), "indices of 32 or 64 bits");
  const auto constant = operand.as<Constant>();
  std::vector<Bits> values = constant ? constant->to_vector<Bits>() : std::vector<Bits>();
  if (std::none_of(values.begin(), values.end(), [](Bits index) { return index < 0; })) return operand;
  for (Bits& index : values) index += index < 0 ? constant_size(size) : 0;
  return int32_list(values).reshaped(constant->extents());
}

inline Encoding gather(X x, const op::ov::BatchGather& op) {
  return {"GATHER",
          {x[0], indices(x[1], x[0].shape()[op.axis])},
          {{"axis", op.axis}, {"batch_dims", op.batch_dims}},
          op.batch_dims != 0 ? 5 : 1};
}

inline Encoding gather_nd(X x) {
  need(x.op<op::GatherND>().batch_dims == 0, "no batch axes");
  return {"GATHER_ND", {x[0], indices(x[1], {})}};
}

/// Unlike Expand, the kernel does not broadcast the other way.
inline Encoding expand(X x) {
  if (const auto extents = x.node.shape().extents()) return {"BROADCAST_TO", {x[0], int32_list(*extents)}};
  const auto sizes = known_values(x[1]);
  need(sizes && broadcasts_into(x[0].shape(), *sizes), "a shape that is the result's");
  return {"BROADCAST_TO", {x[0], x[1].element_type() == ElementType::i64 ? x[1] : as_int32_list(x[1])}};
}

inline Encoding broadcast(X x) {
  need(x.op<op::ov::Broadcast>().mode == op::ov::BroadcastMode::numpy, "NumPy's broadcasting");
  return x[1].element_type() == ElementType::i64 && !x.node.shape().is_static()
             ? Encoding{"BROADCAST_TO", {x[0], x[1]}}
             : expand(x);
}

inline Encoding shape_of(X x) {
  return {"SHAPE", {x[0]}, {{"out_type", type_number(x.node.element_type())}}};
}

inline Encoding shape(X x) {
  need(x.op<op::Shape>().start == 0 && !x.op<op::Shape>().end, "the whole shape");
  return shape_of(x);
}

inline Encoding pack(X x) {
  return {"PACK",
          x.operands(),
          {{"values_count", std::ssize(x.node.inputs())}, {"axis", x.op<op::tflite::Pack>().axis}}};
}

inline Encoding unpack(X x) {
  const auto& op = x.op<op::tflite::Unpack>();
  return {"UNPACK", x.operands(), {{"num", op.num}, {"axis", op.axis}}};
}

inline Encoding reverse_sequence(X x) {
  const auto& op = x.op<op::ReverseSequence>();
  return {"REVERSE_SEQUENCE",
          {x[0], indices(x[1], {})},
          {{"seq_dim", op.time_axis}, {"batch_dim", op.batch_axis}}};
}

inline Encoding top_k(X x) {
  const auto& op = x.op<op::ov::TopK>();
  need(x.is_last_axis(op.axis) && op.largest && op.sort != op::ov::TopKOrder::index &&
           op.index_type == ElementType::i32,
       "the largest of the last axis, with i32 indices");
  const Dim count = x.node.type().members().at(0).shape()[-1];
  if (!count.is_constant() && x[1].element_type() == ElementType::i32) return {"TOPK_V2", x.operands()};
  return {"TOPK_V2", {x[0], int32_scalar(constant_size(count))}};
}

/// The kernel sums into zeros, and takes no index that counts from the end.
inline Encoding scatter_nd(X x) {
  const auto zeros = x[0].as<Constant>();
  need(x.op<op::ScatterND>().reduction == op::ScatterReduction::add && zeros &&
           std::ranges::all_of(zeros->bytes(), [](std::byte each) { return each == std::byte{}; }),
       "to add into zeros");
  need(x[1].element_type() == ElementType::i32 && x[1].shape().rank() > 1, "a list of i32 indices");
  return {"SCATTER_ND", {indices(x[1], {}), x[2], int32_list(zeros->extents())}};
}

inline Encoding concatenation(X x) {
  return {"CONCATENATION", x.operands(), {{"axis", x.op<op::Concat>().axis}}};
}

inline Encoding space_to_batch(X x) { return batch_blocks("SPACE_TO_BATCH_ND", x); }

inline Encoding batch_to_space(X x) { return batch_blocks("BATCH_TO_SPACE_ND", x); }

inline Encoding channels_last_depth_to_space(X x) {
  return depth_blocks("DEPTH_TO_SPACE", x, x.op<op::ChannelsLastDepthToSpace>().blocksize);
}

inline Encoding channels_last_space_to_depth(X x) {
  return depth_blocks("SPACE_TO_DEPTH", x, x.op<op::ChannelsLastSpaceToDepth>().blocksize);
}

inline Encoding plain_gather(X x) { return gather(x, {x.op<op::Gather>().axis}); }

inline Encoding batch_gather(X x) { return gather(x, x.op<op::ov::BatchGather>()); }

inline Encoding tile(X x) { return {"TILE", {x[0], as_int32_list(x[1])}}; }

}  // namespace graft::tflite::detail::encode
