#pragma once

// Help for writing a node type's `infer`.

#include <graft/ir/func_graph.hpp>
#include <optional>
#include <vector>

namespace graft {

/// The elements of a small integer or boolean tensor as far as they are known, from a constant or by
/// following sizes through the graph. Nothing if the node is omitted, or not even their number is known.
inline std::optional<std::vector<Dim>> known_values(Node node) {
  if (!node || node.type().is_quantized()) return std::nullopt;
  if (!node.type().values().empty()) return node.type().values();
  const ElementType type = node.element_type();
  const auto count = node.shape().element_count().constant();
  if (!(is_integral(type) || type == ElementType::boolean) || !count || *count < 0 ||
      *count > std::int64_t{Type::max_values})
    return std::nullopt;
  std::vector<Dim> values(static_cast<std::size_t>(*count));
  if (const auto constant = node.as<Constant>()) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto value = constant->at<std::int64_t>(i);
      if (value >= 0 || type != ElementType::u64) values[i] = value;
    }
  }
  return values;
}

/// The same, if every element is a known number.
inline std::optional<std::vector<std::int64_t>> known_integers(Node node) {
  const auto values = known_values(node);
  return values ? Shape(*values).extents() : std::nullopt;
}

/// The element type that the operands share, as far as any of them says. Throws if two differ.
inline ElementType common_element_type(Operands operands) {
  ElementType common = ElementType::unknown;
  for (const Node operand : operands) {
    const ElementType type = operand ? operand.element_type() : ElementType::unknown;
    if (common == ElementType::unknown) common = type;
    if (type != ElementType::unknown && type != common)
      detail::fail("operands of types ", common, " and ", type, " do not mix");
  }
  return common;
}

/// A tensor of `element_type` with the shape that all operands broadcast to.
inline Type broadcast_type(ElementType element_type, Operands operands) {
  // Mostly one operand has that type already, and sharing it saves an allocation.
  const Type* widest = &operands[0].type();
  Type widened;
  for (const Node operand : operands.after(1)) {
    const Shape& shape = operand.shape();
    if (&shape == &widest->shape() || broadcasts_into(shape, widest->shape())) continue;
    widest = broadcasts_into(widest->shape(), shape)
                 ? &operand.type()
                 : &(widened = {element_type, broadcast(widest->shape(), shape)});
  }
  return widest->element_type() == element_type ? widest->without_values()
                                                : Type(element_type, widest->shape());
}

namespace detail::ops {

constexpr bool holds_sizes(ElementType type) { return type == ElementType::i64 || type == ElementType::i32; }

/// `type` with those of `values` that are worth following and that its elements can hold.
[[gnu::noinline]] inline Type with_known_values(const Type& type, std::vector<Dim> values) {
  const ElementType element_type = type.element_type();
  if (!holds_sizes(element_type) && element_type != ElementType::boolean) return type;
  bool any_known = false;
  for (Dim& value : values) {
    const auto number = value.constant();
    if (number && element_type == ElementType::i32 && *number != static_cast<std::int32_t>(*number))
      value = {};
    any_known = any_known || !value.is_unknown();
  }
  return any_known ? type.with_values(std::move(values)) : type;
}

/// The base of a node type that maps each element to another of the same type.
struct Unary {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

}  // namespace detail::ops
}  // namespace graft
