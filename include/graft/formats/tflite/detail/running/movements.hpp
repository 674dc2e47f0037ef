#pragma once

// What the converter makes of the lists of tensors in a loop.

#include <graft/formats/tflite/detail/running/building.hpp>

namespace graft::tflite::detail::running {

inline Node unquantized(X x, std::size_t place) {
  const Type& type = x.input(place).type;
  require(!type.is_quantized() && is_computable(type.element_type()), "on ", type);
  return operand(x, place);
}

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

inline Effects zeros_like(Builder& b, X x) {
  const Node model = unquantized(x, 0);
  return {{b.call<op::Expand>(Tensor::filled(model.element_type(), {}, 0), b.call<op::Shape>(model))}};
}

}  // namespace graft::tflite::detail::running
