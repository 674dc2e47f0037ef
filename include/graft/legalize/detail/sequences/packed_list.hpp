#pragma once

// A list of tensors of any number and sizes, held in three tensors. Positions are i64 scalars from 0 up.

#include <graft/legalize/detail/definitions/unknown_call.hpp>

namespace graft::legal::detail {

struct PackedList {
  /// The items' elements, and their sizes, each end to end.
  Node elements = {}, sizes = {};
  /// A row for each item: how many entries it has in each of the other two.
  Node counts = {};

  static PackedList parameters(Builder& b, ElementType type) {
    return {b.parameter({}, {type, Shape::of_rank(1)}),
            b.parameter({}, {ElementType::i64, Shape::of_rank(1)}),
            b.parameter({}, {ElementType::i64, {Dim(), 2}})};
  }

  static PackedList in_tuple(Builder& b, Node tuple, std::size_t first) {
    return {b.element(tuple, first), b.element(tuple, first + 1), b.element(tuple, first + 2)};
  }

  void append_parts(std::vector<Node>& nodes) const { nodes.insert(nodes.end(), {elements, sizes, counts}); }
};

inline Node position_constant(Builder& b, std::int64_t value) { return b.constant(Tensor::scalar(value)); }

inline PackedList packed_nothing(Builder& b, ElementType type) {
  if (type == ElementType::unknown) undefined("with elements of unknown type");
  return {b.constant(Tensor::share(type, {0}, {}, nullptr)), b.constant(ints({})),
          b.constant(ints({}).reshaped({0, 2}))};
}

inline PackedList packed_item(Builder& b, Node item) {
  const Node elements = b.call<op::Reshape>(item, ints({-1})), sizes = b.call<op::Shape>(item);
  const Node counts = b.call(op::Concat{0}, b.call<op::Shape>(elements), b.call<op::Shape>(sizes));
  return {elements, sizes, with_unit_axes(b, counts, {0})};
}

inline PackedList end_to_end(Builder& b, const std::vector<PackedList>& lists) {
  const auto all = [&](Node PackedList::* part) -> Node {
    std::vector<Node> parts(lists.size());
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = lists[i].*part;
    return b.call(op::Concat{0}, parts);
  };
  return {all(&PackedList::elements), all(&PackedList::sizes), all(&PackedList::counts)};
}

/// The blank one has neither elements nor sizes.
inline PackedList after_blank_item(Builder& b, const PackedList& list) {
  return {list.elements, list.sizes, b.call(op::Concat{0}, ints({0, 0}).reshaped({1, 2}), list.counts)};
}

inline Node between(Builder& b, Node value, Node start, Node end, std::int64_t axis = 0) {
  return b.call<op::Slice>(value, reshaped(b, start, {1}), reshaped(b, end, {1}), ints({axis}));
}

inline PackedList items_between(Builder& b, const PackedList& list, Node start, Node end) {
  const Node offsets = b.call<op::CumSum>(after_blank_item(b, list).counts, 0);
  const Node from = b.call<op::Gather>(offsets, start), to = b.call<op::Gather>(offsets, end);
  const auto cut = [&](Node part, std::int64_t column) {
    return b.call<op::Slice>(part, b.call<op::Gather>(from, ints({column})),
                             b.call<op::Gather>(to, ints({column})));
  };
  return {cut(list.elements, 0), cut(list.sizes, 1), between(b, list.counts, start, end)};
}

/// With `middle` in place of the items from `start` up to `end`.
inline PackedList spliced(Builder& b, const PackedList& list, Node start, Node end,
                          std::vector<PackedList> middle) {
  middle.insert(middle.begin(), items_between(b, list, position_constant(b, 0), start));
  middle.push_back(items_between(b, list, end, size_along(b, list.counts, 0)));
  return end_to_end(b, middle);
}

/// `known` is what holds for the shape of every item.
inline Node unpacked_item(Builder& b, const PackedList& list, Node position, const Shape& known) {
  const PackedList one = items_between(b, list, position, b.call<op::Add>(position, 1));
  std::vector<Node> sizes{known.has_rank() ? b.constant(ints({})) : one.sizes};
  for (std::int64_t axis = 0; axis < std::ssize(known.dims()); ++axis) {
    const auto size = known[axis].constant();
    sizes.push_back(size ? Node(b.constant(ints({*size}))) : b.call<op::Gather>(one.sizes, ints({axis})));
  }
  return b.call(op::Reshape{.allowzero = true}, one.elements, b.call(op::Concat{0}, sizes));
}

/// A Loop of `count` trips. `step(builder, position, starts)` adds a parameter and a start for each value
/// that it carries, and gives the body's outputs after the condition.
template <class Step>
Node counted_loop(Builder& b, Node count, const Step& step) {
  std::vector<Node> operands;
  const Body body = b.body([&](Builder& inner) {
    const Node position = inner.parameter({}, {ElementType::i64, {}});
    std::vector<Output> outputs{inner.parameter({}, {ElementType::boolean, {}})};
    for (const Node next : step(inner, position, operands)) outputs.emplace_back(next);
    inner.outputs(outputs);
  });
  operands.insert(operands.begin(), {body, count, Node()});
  return b.call(op::Loop{}, operands);
}

}  // namespace graft::legal::detail
