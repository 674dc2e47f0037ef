#pragma once

// From builtins to node types: those that move or pick elements.

#include <graft/formats/tflite/detail/decode_layers.hpp>

namespace graft::tflite::detail::decode {

/// A size of 0 is literal. The options serve unless an input lists the sizes.
inline Draft reshape(X x) {
  const bool is_listed =
      x.has_input(1) && x.input(1).type.element_type() == ElementType::i32 && x.shape(1).has_rank(1);
  if (is_listed && !x.input(1).constant) return {op::Reshape{.allowzero = true}, x.operands()};
  require(is_listed || !x.has_input(1) || x.input(1).constant,
          "with computed sizes that are not known to be a list of i32");
  std::vector<Bits> sizes = is_listed ? x.integers(1) : x.list("new_shape");
  // Old converters had no other way to ask for a scalar.
  if (!is_listed && sizes == std::vector<Bits>{0}) sizes.clear();
  const op::Reshape op{.allowzero = std::find(sizes.begin(), sizes.end(), 0) != sizes.end()};
  return {op, {0, is_listed ? OperandSource(1) : index_list(sizes)}};
}

inline Draft squeeze(X x) {
  const std::vector<Bits> axes = x.list("squeeze_dims");
  return axes.empty() ? Draft{op::Squeeze{}, {0}} : Draft{op::Squeeze{}, {0, index_list(axes)}};
}

inline Draft expand_dims(X x) {
  require(x.shape(1).element_count().is(1), "with other than one axis");
  return {op::Unsqueeze{}, x.operands()};
}

inline Draft transpose(X x) {
  std::vector<Bits> order = x.integers(1);
  require(!order.empty(), "of a scalar");
  for (Bits& axis : order) axis = static_cast<Bits>(normalize_axis(axis, order.size()));
  return {op::Transpose{order}, {0}};
}

inline Draft concatenation(X x) {
  require(x.activation() == 0, "with a fused activation");
  return {op::Concat{x.option("axis")}, x.operands()};
}

/// An option that must be the number of outputs.
inline Bits result_count(X x, std::string_view option) {
  x.require_option(option, static_cast<Bits>(x.output_count()));
  return x.option(option);
}

inline Draft split_v(X x) {
  const op::Split op{x.integer(2), result_count(x, "num_splits")};
  std::vector<Bits> sizes = x.integers(1);
  const auto rest = std::find(sizes.begin(), sizes.end(), -1);
  if (rest == sizes.end()) return {op, {0, 1}};
  Bits left = x.size(0, op.axis);
  for (const Bits size : sizes) left -= std::clamp<Bits>(size, 0, INT32_MAX);
  *rest = left;
  return {op, {0, index_list(sizes)}};
}

inline Draft slice(X x) {
  const std::vector<Bits> starts = x.integers(1);
  std::vector<Bits> ends = x.integers(2);
  require(starts.size() == ends.size(), "with unequal lists");
  for (std::size_t axis = 0; axis < ends.size(); ++axis) {
    require(starts[axis] >= 0 && ends[axis] >= -1 && std::max(starts[axis], ends[axis]) <= INT32_MAX,
            "with bounds out of range");
    ends[axis] = ends[axis] == -1 ? INT64_MAX : starts[axis] + ends[axis];
  }
  return {op::Slice{}, {0, index_list(starts), index_list(ends)}};
}

inline Draft strided_slice(X x) {
  x.require_option("offset", 0);
  const auto mask = [&](std::string_view name) -> Bits { return static_cast<std::uint32_t>(x.option(name)); };
  return {op::StridedSlice{mask("begin_mask"), mask("end_mask"), mask("ellipsis_mask"), mask("new_axis_mask"),
                           mask("shrink_axis_mask")},
          x.operands()};
}

inline Draft reverse(X x) {
  const std::vector<Bits> axes = x.integers(1);
  const auto each = [&](Bits value) { return index_list(std::vector(axes.size(), value)); };
  return {op::Slice{}, {0, each(-1), each(INT64_MIN), index_list(axes), each(-1)}};
}

/// Column 0 or 1 of an input that has a row for each axis.
inline std::vector<Bits> column(X x, std::size_t place, std::size_t side) {
  const std::vector<Bits> pairs = x.integers(place);
  require(x.shape(place).has_rank(2) && x.size(place, 1) == 2, "with input ", place, " not pairs");
  std::vector<Bits> values;
  for (std::size_t i = side; i < pairs.size(); i += 2) {
    require(pairs[i] >= 0, "with negative pads");
    values.push_back(pairs[i]);
  }
  return values;
}

inline Draft pad_in_mode(X x, op::PadMode mode) {
  std::vector<Bits> pads = column(x, 1, 0);
  for (const Bits after : column(x, 1, 1)) pads.push_back(after);
  Draft draft{op::Pad{mode}, {0, index_list(pads)}};
  if (x.has_input(2)) draft.operands.emplace_back(2);
  return draft;
}

inline Draft pad(X x) { return pad_in_mode(x, op::PadMode::constant); }

inline Draft mirror_pad(X x) {
  return pad_in_mode(x, x.flag("mode") ? op::PadMode::symmetric : op::PadMode::reflect);
}

/// The file lists the spatial axes alone.
template <class Op>
Draft batch_blocks(X x) {
  const auto for_all_axes = [&](std::vector<Bits> spatial, Bits others) {
    require(spatial.size() < x.shape(0).rank(), "with too many blocks");
    spatial.insert(spatial.begin(), others);
    spatial.resize(x.shape(0).rank(), others);
    return index_list(spatial);
  };
  return {Op{},
          {0, for_all_axes(x.integers(1), 1), for_all_axes(column(x, 2, 0), 0),
           for_all_axes(column(x, 2, 1), 0)}};
}

template <class Op>
Draft depth_blocks(X x) {
  return {Op{x.option("block_size")}, x.operands()};
}

inline Draft gather(X x) {
  if (!x.flag("batch_dims")) return {op::Gather{x.option("axis")}, x.operands()};
  return {op::ov::BatchGather{x.option("axis"), x.option("batch_dims")}, x.operands()};
}

/// Unlike SELECT_V2, it would lay a shorter condition along the first axis.
inline Draft select(X x) {
  require(x.shape(0).has_rank(0) || x.shape(0).has_rank(x.shape(1).rank()),
          "with a condition of another rank");
  return {op::Where{}, x.operands()};
}

inline Draft shape(X x) {
  const ElementType type = x.output(0).type.element_type();
  return {type == ElementType::i64 ? AnyOp(op::Shape{}) : AnyOp(op::ov::ShapeOf{type}), x.operands()};
}

inline Draft reverse_sequence(X x) {
  return {op::ReverseSequence{x.option("batch_dim"), x.option("seq_dim")}, x.operands()};
}

inline Draft top_k(X x) {
  return {op::ov::TopK{.index_type = x.output(1).type.element_type(), .stable = true}, x.operands()};
}

inline Draft broadcast_to(X x) { return {op::Expand{}, x.operands()}; }

inline Draft embedding_lookup(X /*x*/) { return {op::Gather{}, {1, 0}}; }

inline Draft fill(X /*x*/) { return {op::Expand{}, {1, 0}}; }

inline Draft pack(X x) { return {op::tflite::Pack{x.option("axis")}, x.operands()}; }

inline Draft split(X x) { return {op::Split{x.integer(0), result_count(x, "num_splits")}, {1}}; }

inline Draft unpack(X x) {
  return {op::tflite::Unpack{x.option("axis"), result_count(x, "num")}, x.operands()};
}

template <class Op, std::size_t Count = Op::arity.max>
Draft twin(X x) {
  require(x.input_count() == Count, "with ", x.input_count(), " inputs");
  return {Op{}, x.operands()};
}

}  // namespace graft::tflite::detail::decode
