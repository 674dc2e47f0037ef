#pragma once

// Movements with computed bounds, and what the converter makes of the lists of tensors in a loop.

#include <concepts>
#include <graft/formats/tflite/detail/running/building.hpp>
#include <numeric>

namespace graft::tflite::detail::running {

/// As i64, with one for each axis of the first input.
inline Node index_operand(Builder& b, X x, std::size_t place) {
  require(x.shape(0).has_rank(), "on an input of unknown rank");
  require(is_integral(x.input(place).type.element_type()), "with input ", place, " not integers");
  return b.call(op::Cast{.to = ElementType::i64}, shaped(x, place, {std::ssize(x.shape(0).dims())}));
}

/// With bounds that are computed. A size of -1 reaches the end.
inline Effects computed_slice(Builder& b, X x) {
  require(!x.input(1).constant || !x.input(2).constant, "with bounds out of range");
  const Node whole = unquantized(x, 0), starts = index_operand(b, x, 1), sizes = index_operand(b, x, 2);
  const Node is_open = b.call<op::Equal>(sizes, -1), length = b.call<op::Shape>(whole);
  const Node ends = b.call<op::Where>(is_open, length, b.call<op::Add>(starts, sizes));
  return {{b.call<op::Slice>(whole, starts, ends)}};
}

/// The start moves back as far as it must for the update to fit.
inline Effects update_slice(Builder& b, X x) {
  const Node whole = unquantized(x, 0), asked = index_operand(b, x, 2);
  const std::size_t rank = whole.shape().rank();
  const Node update = shaped(x, 1, Shape::of_rank(rank)), sizes = b.call<op::Shape>(update);
  const Node room = b.call<op::Sub>(b.call<op::Shape>(whole), sizes);
  const Node starts = b.call<op::Max>(b.call<op::Min>(asked, room), 0);
  // Axes that the update fills need no index, if they come last.
  std::size_t indexed = rank;
  while (indexed > 1 &&
         equal(whole.shape().dims()[indexed - 1], update.shape().dims()[indexed - 1]) == Truth::yes)
    --indexed;
  require(rank > 0, "on a scalar");
  const auto count = static_cast<Bits>(indexed);
  Node indices = part_of(b, starts, 0, 0, count);
  for (std::size_t axis = 0; axis < indexed; ++axis) {
    Extents along(indexed + 1, 1), unit(indexed, 0);
    along[axis] = -1;
    unit[axis] = 1;
    const Node size = b.call<op::Gather>(sizes, Tensor::scalar(static_cast<Bits>(axis)));
    const Node places = reshaped(b, b.call<op::Range>(0, size, 1), along);
    indices = b.call<op::Add>(indices, b.call<op::Mul>(places, index_list(unit)));
  }
  return {{b.call<op::ScatterND>(whole, indices, update)}};
}

/// With pads or crops that are computed. The file lists the spatial axes alone.
template <class Op>
Effects computed_blocks(Builder& b, X x) {
  const Builtin& builtin =
      *find_builtin(std::same_as<Op, op::ov::SpaceToBatch> ? "SPACE_TO_BATCH_ND" : "BATCH_TO_SPACE_ND");
  require(x.shape(0).has_rank(), "on an input of unknown rank");
  const Extents blocks = x.integers(1);
  const Bits others = std::ssize(x.shape(0).dims()) - std::ssize(blocks) - 1;
  require(others >= 0, "with too many blocks");
  const auto for_all_axes = [&](Node spatial, double rest) {
    return joined(b, 0,
                  {b.constant(Tensor::filled(ElementType::i64, {1}, rest)), spatial,
                   b.constant(Tensor::filled(ElementType::i64, {others}, rest))});
  };
  require(is_integral(x.input(2).type.element_type()), "with input 2 not integers");
  const Node margins = b.call(op::Cast{.to = ElementType::i64}, shaped(x, 2, {std::ssize(blocks), 2}));
  std::vector<Node> operands{operand(x, 0), for_all_axes(b.constant(index_list(blocks)), 1)};
  for (const Bits side : {0, 1})
    operands.push_back(for_all_axes(b.call(op::Gather{1}, margins, Tensor::scalar(side)), 0));
  const AnyOp op = wrapped_for(Op{}, builtin.scales, operands, x.output(0).type);
  const Node call = b.call_erased(op.info(), op.erased(), operands);
  require_kernel(builtin, call);
  return {{call}};
}

/// Unlike OneHot, it takes a negative index to be out of range.
inline Effects one_hot(Builder& b, X x) {
  require(x.shape(0).has_rank(), "on an input of unknown rank");
  require(is_integral(x.input(0).type.element_type()), "with input 0 not integers");
  const std::size_t rank = x.shape(0).rank() + 1, axis = normalize_axis(x.option("axis"), rank);
  const auto as_index = [&](Node value) -> Node { return b.call(op::Cast{.to = ElementType::i64}, value); };
  const auto scalar = [&](std::size_t place) { return reshaped(b, unquantized(x, place), {}); };
  Extents later_axes(rank - axis - 1);
  std::iota(later_axes.begin(), later_axes.end(), 1);
  Node places = b.call<op::Range>(0, as_index(scalar(1)), 1);
  if (!later_axes.empty()) places = b.call<op::Unsqueeze>(places, index_list(later_axes));
  const Node indices =
      b.call<op::Unsqueeze>(as_index(unquantized(x, 0)), index_list({static_cast<Bits>(axis)}));
  return {{b.call<op::Where>(b.call<op::Equal>(indices, places), scalar(2), scalar(3))}};
}

/// WHERE gives a row for each element that is not zero.
inline Effects coordinates(Builder& b, X x) {
  require(!x.shape(0).dims().empty(), "on a scalar, or an input of unknown rank");
  return {{b.call(op::Transpose{{1, 0}}, b.call<op::NonZero>(unquantized(x, 0)))}};
}

inline Effects scattered_sums(Builder& b, X x) {
  const Node updates = unquantized(x, 1);
  const auto integers_at = [&](std::size_t place) {
    return b.call(op::Cast{ElementType::i64}, unquantized(x, place));
  };
  const Node zeros = b.call<op::Expand>(Tensor::filled(updates.element_type(), {}, 0), integers_at(2));
  return {{b.call(op::ScatterND{op::ScatterReduction::add}, zeros, integers_at(0), updates)}};
}

inline Effects zeros_like(Builder& b, X x) {
  const Node model = unquantized(x, 0);
  return {{b.call<op::Expand>(Tensor::filled(model.element_type(), {}, 0), b.call<op::Shape>(model))}};
}

}  // namespace graft::tflite::detail::running
