#pragma once

// ONNX's operators on sequences and optionals, but for SequenceMap, which has a body.

#include <graft/legalize/detail/sequences/listed_value.hpp>
#include <unordered_map>

namespace graft::legal::detail {

using ListedValues = std::unordered_map<Node, ListedValue>;

/// A call of the old model, with what stands for its operands in the new one.
struct ListCall : UnknownCall {
  ListCall(Call<op::Opaque> call, const ListedValues& known, Builder& builder)
      : UnknownCall(call), values(known), b(builder) {}

  const ListedValue& value(std::size_t index) { return values.at((*this)[index]); }
  Node tensor(std::size_t index) { return as_tensor(b, value(index)); }

  ListedValue sequence(std::size_t index) {
    if (!value(index).form.is_sequence) undefined("on a sequence that no operator on sequences made");
    return unwrapped(b, value(index));
  }

  const ListedValues& values;
  Builder& b;
};

/// Longer lists are packed, since each change to a known one costs nodes for all of its items.
inline constexpr std::int64_t most_known_items = 128;

inline ListedValue sequence_empty(Builder& b, ListCall& call) {
  return known_sequence(b, {}, call.attribute("dtype", ElementType::f32));
}

inline ListedValue sequence_construct(Builder& b, ListCall& call) {
  std::vector<Node> items(call.operand_count());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = call.tensor(i);
  return known_sequence(b, items);
}

inline ListedValue sequence_length(Builder& /*b*/, ListCall& call) {
  return tensor_value(call.sequence(0).length);
}

inline ListedValue sequence_at(Builder& b, ListCall& call) {
  const ListedValue list = call.sequence(0);
  return tensor_value(item_of(b, list, call.tensor(1)));
}

inline ListedValue sequence_insert(Builder& b, ListCall& call) {
  const ListedValue list = call.sequence(0);
  const Node item = call.tensor(1), given = call.optional(2) ? as_position(b, call.tensor(2)) : Node();
  const auto index = known_index(list, given ? given : list.length, 1);
  if (index && std::ssize(*list.items) < most_known_items) {
    std::vector<Node> items = *list.items;
    items.insert(items.begin() + *index, item);
    return known_sequence(b, items);
  }
  const ValueForm form = either_form(list.form, sequence_form(item));
  if (!given) return packed_value(b, form, end_to_end(b, {list.packed, packed_item(b, item)}));
  const Node distance =
      b.call<op::Gather>(counting_to(b, b.call<op::Add>(list.length, 1)), b.call<op::Abs>(given));
  const Node place =
      b.call<op::Where>(b.call<op::Less>(given, 0), b.call<op::Sub>(list.length, distance), distance);
  return packed_value(b, form, spliced(b, list.packed, place, place, {packed_item(b, item)}));
}

inline ListedValue sequence_erase(Builder& b, ListCall& call) {
  const ListedValue list = call.sequence(0);
  const Node given = call.optional(1) ? call.tensor(1) : position_constant(b, -1);
  if (const auto index = known_index(list, given)) {
    std::vector<Node> items = *list.items;
    items.erase(items.begin() + *index);
    return known_sequence(b, items, list.form.type.element_type());
  }
  const Node place = checked_position(b, list, given);
  return packed_value(b, list.form, spliced(b, list.packed, place, b.call<op::Add>(place, 1), {}));
}

/// Its items are made where they are used.
inline ListedValue lazy_sequence(Builder& b, Node length, const ItemMaker& make) {
  ListedValue list;
  if (const auto count = known_position(length); count && *count > 0 && *count <= most_known_items) {
    std::vector<Node> items(static_cast<std::size_t>(*count));
    for (std::int64_t i = 0; i < *count; ++i) items.begin()[i] = make(b, position_constant(b, i));
    list = known_sequence(b, items);
  } else {
    list = generated_sequences(b, length, [&](Builder& at, Node i) { return std::array{make(at, i)}; })[0];
  }
  list.item_at = make;
  return list;
}

/// Zero, but the run fails unless the scalar `fault` is zero too.
inline Node checked_zero(Builder& b, Node fault) {
  return b.call<op::Gather>(ints({0}), b.call<op::Abs>(fault));
}

inline ListedValue split_by_sizes(Builder& b, Node x, std::int64_t axis, Node sizes) {
  if (const auto count = sizes.shape()[0].constant(); count && *count > 0 && *count <= most_known_items) {
    const Node tuple = b.call(op::Split{axis, *count}, x, sizes);
    std::vector<Node> items(static_cast<std::size_t>(*count));
    for (std::size_t i = 0; i < items.size(); ++i) items[i] = b.element(tuple, i);
    return known_sequence(b, items);
  }
  const auto excess_of = [&](Node parts) {
    return checked_zero(b, b.call<op::Sub>(b.call(op::ReduceSum{false}, parts), size_along(b, x, axis)));
  };
  const Node zero = b.call<op::Add>(excess_of(sizes), excess_of(b.call<op::Abs>(sizes)));
  const Node ends = b.call<op::Add>(b.call<op::CumSum>(sizes, 0), zero);
  return lazy_sequence(b, size_along(b, sizes, 0), [=](Builder& at, Node i) {
    const Node end = at.call<op::Gather>(ends, i);
    return between(at, x, at.call<op::Sub>(end, at.call<op::Gather>(sizes, i)), end, axis);
  });
}

inline ListedValue split_to_sequence(Builder& b, ListCall& call) {
  const Node x = call.tensor(0);
  const std::int64_t axis = call.integer("axis");
  const bool keeps_axis = call.attribute("keepdims", true);
  const Node split = call.optional(1) ? in_type(b, call.tensor(1), ElementType::i64) : Node();
  // ONNX ignores `keepdims` beside a size. PyTorch's `unbind` gives a size of 1, and ONNX Runtime obliges.
  const bool may_unbind = split && !keeps_axis && known_rank(split) == 0;
  if (may_unbind && !known_position(split)) undefined("without 'keepdims' on a size that is not constant");
  if (!split || (may_unbind && known_position(split) == 1)) {
    return lazy_sequence(b, size_along(b, x, axis), [=](Builder& at, Node i) -> Node {
      return at.call(op::Gather{axis}, x, keeps_axis ? reshaped(at, i, {1}) : i);
    });
  }
  if (known_rank(split) > 1) undefined("with ", split.type(), " as operand 1");
  if (known_rank(split) == 1) return split_by_sizes(b, x, axis, split);
  Node step = split;
  if (known_position(split).value_or(0) < 1)
    step = b.call<op::Add>(split, checked_zero(b, in_type(b, b.call<op::Less>(split, 1), ElementType::i64)));
  const Node length =
      b.call<op::Div>(b.call<op::Add>(size_along(b, x, axis), b.call<op::Sub>(step, 1)), step);
  return lazy_sequence(b, length, [=](Builder& at, Node i) {
    const Node start = at.call<op::Mul>(i, step);
    return between(at, x, start, at.call<op::Add>(start, step), axis);
  });
}

/// Of a list whose rank is known.
inline Node stacked_items(Builder& b, const ListedValue& list, std::int64_t axis) {
  // An empty list is an error.
  const Node length = b.call<op::Add>(checked_position(b, list, position_constant(b, -1)), 1);
  const Node loop = counted_loop(b, length, [&](Builder& inner, Node i, std::vector<Node>& /*starts*/) {
    return std::array{list.item_at(inner, i)};
  });
  Extents order = first_axes(list.form.type.shape().rank() + 1);
  const auto place = static_cast<std::ptrdiff_t>(normalize_axis(axis, order.size()));
  std::rotate(order.begin(), order.begin() + 1, order.begin() + place + 1);
  return b.call(op::Transpose{order}, b.element(loop, 0));
}

inline ListedValue concat_from_sequence(Builder& b, ListCall& call) {
  const ListedValue list = call.sequence(0);
  if (call.find("axis") == nullptr) undefined("without attribute 'axis'");
  const std::int64_t axis = call.integer("axis");
  const bool stacks = call.attribute("new_axis", false);
  const auto piece = [&](Builder& at, Node item) { return stacks ? with_unit_axes(at, item, {axis}) : item; };
  if (list.items && !list.items->empty()) {
    std::vector<Node> pieces = *list.items;
    for (Node& item : pieces) item = piece(b, item);
    return tensor_value(b.call(op::Concat{axis}, pieces));
  }
  if (stacks && list.form.type.shape().has_rank()) return tensor_value(stacked_items(b, list, axis));
  const Node first = piece(b, item_of(b, list, position_constant(b, 0)));
  const auto step = [&](Builder& inner, Node i, std::vector<Node>& starts) {
    starts.push_back(first);
    const Node before = inner.parameter({}, sequence_form(first).without_sizes().type);
    const Node next = piece(inner, list.item_at(inner, inner.call<op::Add>(i, 1)));
    return std::array{Node(inner.call(op::Concat{axis}, before, next))};
  };
  return tensor_value(b.element(counted_loop(b, b.call<op::Sub>(list.length, 1), step), 0));
}

inline ListedValue optional_construct(Builder& b, ListCall& call) {
  const Extents type = call.attribute("type", Extents());
  if (call.optional(0)) return as_optional(b, call.value(0));
  if (type.size() != 2) undefined("without a type of tensor or sequence");
  ListedValue nothing = known_sequence(b, {}, static_cast<ElementType>(type[0]));
  nothing.form.is_sequence = type[1] != 0;
  nothing.form.is_optional = true;
  return nothing;
}

inline ListedValue optional_has_element(Builder& b, ListCall& call) {
  const bool is_given = static_cast<bool>(call.optional(0));
  if (is_given && call.value(0).form.is_optional)
    return tensor_value(b.call<op::Greater>(call.value(0).length, 0));
  const Node plain = is_given && call.value(0).form.is_tensor() ? call.tensor(0) : Node();
  if (plain && plain.element_type() == ElementType::unknown && !plain.is<Parameter>())
    undefined("on a value of unknown type");
  return tensor_value(b.constant(Tensor::scalar(is_given)));
}

inline ListedValue optional_get_element(Builder& b, ListCall& call) { return unwrapped(b, call.value(0)); }

struct ListOperator {
  std::string_view op_type;
  /// Null for SequenceMap.
  ListedValue (*build)(Builder&, ListCall&);
  int since;
};

/// Null for any other node.
inline const ListOperator* list_operator_of(Node node) {
  static constexpr ListOperator all[] = {{"SequenceEmpty", sequence_empty, 11},
                                         {"SequenceConstruct", sequence_construct, 11},
                                         {"SequenceLength", sequence_length, 11},
                                         {"SequenceAt", sequence_at, 11},
                                         {"SequenceInsert", sequence_insert, 11},
                                         {"SequenceErase", sequence_erase, 11},
                                         {"SplitToSequence", split_to_sequence, 11},
                                         {"ConcatFromSequence", concat_from_sequence, 11},
                                         {"Optional", optional_construct, 15},
                                         {"OptionalHasElement", optional_has_element, 15},
                                         {"OptionalGetElement", optional_get_element, 15},
                                         {"SequenceMap", nullptr, 17}};
  const auto call = node.as<op::Opaque>();
  if (!call || !call->domain.empty() || call->version > checked_opset) return nullptr;
  for (const ListOperator& one : all) {
    if (one.op_type == call->op_type && call->version >= one.since) return &one;
  }
  return nullptr;
}

}  // namespace graft::legal::detail
