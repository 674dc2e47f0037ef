#pragma once

// What stands for one value of a model that has sequences and optionals.

#include <functional>
#include <graft/legalize/detail/sequences/packed_list.hpp>

namespace graft::legal::detail {

/// An optional tensor is a list of at most one item. An optional sequence that is there has a blank item
/// before its own.
struct ValueForm {
  bool is_sequence = false, is_optional = false;
  /// Of the tensor, or what holds for every item.
  Type type = {};
  /// It is sure to be empty, so `type` tells only the element type.
  bool has_no_items = false;

  bool is_tensor() const { return !is_sequence && !is_optional; }

  ValueForm without_sizes() const {
    const Shape& shape = type.shape();
    return with_shape(shape.has_rank() ? Shape::of_rank(shape.rank()) : shape);
  }

  ValueForm with_shape(const Shape& shape) const {
    return {is_sequence, is_optional, Type(type.element_type(), shape), has_no_items};
  }

  friend bool operator==(const ValueForm&, const ValueForm&) = default;
};

/// One that fits both. As in ONNX Runtime, a plain value may stand where an optional one does.
inline ValueForm either_form(const ValueForm& a, const ValueForm& b) {
  if (a.is_sequence != b.is_sequence) fail("a value is a sequence on one path, and a tensor on another");
  const Shape shape = a.has_no_items   ? b.type.shape()
                      : b.has_no_items ? a.type.shape()
                                       : either_type(a.type, b.type).shape();
  const ElementType type = (a.type.element_type() != ElementType::unknown ? a : b).type.element_type();
  return {a.is_sequence, a.is_optional || b.is_optional, Type(type, shape), a.has_no_items && b.has_no_items};
}

using ItemMaker = std::function<Node(Builder&, Node position)>;

struct ListedValue {
  ValueForm form = {};
  /// If their number is known. A tensor is its one item.
  std::optional<std::vector<Node>> items = {};
  /// These are built for every list, in the graph that makes it, and are dropped if nothing uses them.
  PackedList packed = {};
  Node length = {};
  /// Gives the item at a position that is in range.
  ItemMaker item_at = {};
};

inline ListedValue tensor_value(Node tensor) {
  return {{.type = tensor ? tensor.type() : Type()}, std::vector{tensor}};
}

inline ListedValue packed_value(Builder& b, const ValueForm& form, const PackedList& list) {
  return {form, {}, list, size_along(b, list.counts, 0), [list, form](Builder& at, Node position) {
            return unpacked_item(at, list, position, form.type.shape());
          }};
}

inline ValueForm sequence_form(Node item) { return {true, false, item.type().without_values()}; }

/// `type` is needed only if there are no items.
inline ListedValue known_sequence(Builder& b, const std::vector<Node>& items, ElementType type = {}) {
  ValueForm form{true, false, Type(type, Shape::unranked()), true};
  std::vector<PackedList> parts;
  bool are_alike = !items.empty();
  for (const Node item : items) {
    form = either_form(form, sequence_form(item));
    parts.push_back(packed_item(b, item));
    are_alike = are_alike && equal(item.shape(), items[0].shape()) == Truth::yes;
  }
  ListedValue list = packed_value(b, form, items.empty() ? packed_nothing(b, type) : end_to_end(b, parts));
  list.items = items;
  list.length = position_constant(b, std::ssize(items));
  if (!are_alike) return list;
  std::vector<Node> layers = items;
  for (Node& layer : layers) layer = with_unit_axes(b, layer, {0});
  list.item_at = [stack = Node(b.call(op::Concat{0}, layers))](Builder& at, Node position) -> Node {
    return at.call<op::Gather>(stack, position);
  };
  return list;
}

inline std::optional<std::int64_t> known_position(Node position) {
  const auto values = known_integers(position);
  return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
}

/// As an i64 scalar.
inline Node as_position(Builder& b, Node number) {
  if (const auto known = known_position(number)) return position_constant(b, *known);
  return in_type(b, reshaped(b, number, {}), ElementType::i64);
}

/// Counted from the start. The run fails if there is no such item.
inline Node checked_position(Builder& b, const ListedValue& list, Node position) {
  return b.call<op::Gather>(counting_to(b, list.length), as_position(b, position));
}

/// Counted from the start, if the items are known and it is provably among the first `size + beyond`.
inline std::optional<std::ptrdiff_t> known_index(const ListedValue& list, Node position, int beyond = 0) {
  const auto index = known_position(position);
  if (!index || !list.items) return std::nullopt;
  const std::ptrdiff_t size = std::ssize(*list.items);
  if (*index < -size || *index >= size + beyond) return std::nullopt;
  return *index < 0 ? *index + size : *index;
}

inline Node item_of(Builder& b, const ListedValue& list, Node position) {
  if (const auto index = known_index(list, position)) return list.items->begin()[*index];
  return list.item_at(b, checked_position(b, list, position));
}

inline ListedValue as_optional(Builder& b, const ListedValue& value) {
  if (value.form.is_optional) return value;
  ListedValue optional = value.form.is_tensor()
                             ? known_sequence(b, *value.items)
                             : packed_value(b, value.form, after_blank_item(b, value.packed));
  optional.form.is_sequence = value.form.is_sequence;
  optional.form.is_optional = true;
  return optional;
}

/// What an optional holds, or any other value itself. The run fails if it holds nothing.
inline ListedValue unwrapped(Builder& b, const ListedValue& value) {
  if (!value.form.is_optional) return value;
  if (!value.form.is_sequence) return tensor_value(item_of(b, value, position_constant(b, 0)));
  ValueForm form = value.form;
  form.is_optional = false;
  const Node second = b.call<op::Add>(checked_position(b, value, position_constant(b, 0)), 1);
  return packed_value(b, form, items_between(b, value.packed, second, value.length));
}

inline Node as_tensor(Builder& b, const ListedValue& value) {
  if (value.form.is_sequence) fail("a sequence stands where only a tensor can");
  return unwrapped(b, value).items->front();
}

/// Appends the tensors that take a value into or out of a body.
inline void append_tensors(Builder& b, const ListedValue& value, const ValueForm& form,
                           std::vector<Node>& tensors) {
  if (form.is_tensor()) return tensors.push_back(value.items->front());
  (form.is_optional ? as_optional(b, value) : value).packed.append_parts(tensors);
}

/// The values of these forms that a tuple holds.
inline std::vector<ListedValue> values_in_tuple(Builder& b, Node tuple, const std::vector<ValueForm>& forms) {
  std::vector<ListedValue> values;
  values.reserve(forms.size());
  std::size_t next = 0;
  for (const ValueForm& form : forms) {
    values.push_back(form.is_tensor() ? tensor_value(b.element(tuple, next))
                                      : packed_value(b, form, PackedList::in_tuple(b, tuple, next)));
    next += form.is_tensor() ? 1 : 3;
  }
  return values;
}

/// Several sequences of one length. `make(builder, position)` gives an item of each.
template <class Make>
std::vector<ListedValue> generated_sequences(Builder& b, Node length, const Make& make) {
  std::vector<ValueForm> forms;
  const Node loop = counted_loop(b, length, [&](Builder& inner, Node position, std::vector<Node>& starts) {
    std::vector<Node> next;
    for (const Node item : make(inner, position)) {
      forms.push_back(sequence_form(item));
      packed_nothing(b, item.element_type()).append_parts(starts);
      const PackedList before = PackedList::parameters(inner, item.element_type());
      end_to_end(inner, {before, packed_item(inner, item)}).append_parts(next);
    }
    return next;
  });
  std::vector<ListedValue> lists = values_in_tuple(b, loop, forms);
  for (ListedValue& list : lists) list.length = length;
  return lists;
}

}  // namespace graft::legal::detail
