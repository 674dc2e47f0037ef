#pragma once

// What the legaliser's rules are written with.

#include <graft/legalize/detail/lifted_target.hpp>
#include <graft/ops.hpp>
#include <graft/ops/detail/made_constants.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/passes/detail/static_moves.hpp>
#include <graft/passes/detail/transposing.hpp>
#include <graft/rewrite.hpp>

namespace graft::legal {

using namespace pattern;

namespace detail {

inline bool has_ranked_operands(Node call) {
  const Operands inputs = call.inputs();
  return std::all_of(inputs.begin(), inputs.end(), [](Node input) {
    return !input || (input.shape().has_rank() && !input.type().is_quantized());
  });
}

inline constexpr auto on_known_ranks = predicate("operands of known rank", has_ranked_operands);
/// In a narrower type, squares and sums on the way may overflow where the result does not.
inline constexpr auto is_wide_float = predicate("f32 or f64", [](Node node) {
  return node.element_type() == ElementType::f32 || node.element_type() == ElementType::f64;
});
inline constexpr auto has_elements = predicate("a static shape that is not empty", [](Node node) {
  return node.shape().element_count().constant().value_or(0) > 0 && node.shape().is_static();
});

struct OnAnything {
  static constexpr auto x = any<"x">;
  static constexpr auto y = any<"y">;
};

struct OnReals : OnAnything {
  static constexpr auto x = any<"x">(is_float);
};

struct OnWideReals : OnAnything {
  static constexpr auto x = any<"x">(is_wide_float && has_static_rank);
};

struct OnIntegers : OnAnything {
  static constexpr auto x = any<"x">(is_integer);
};

inline Tensor ints(const Extents& values) { return Tensor::list(values); }

inline Extents axes_from(std::int64_t axis, Node value) {
  const Extents all = first_axes(value.shape().rank());
  return {all.begin() + static_cast<std::ptrdiff_t>(normalize_axis(axis, all.size())), all.end()};
}

inline Node reshaped(Builder& builder, Node value, const Extents& sizes) {
  if (const auto constant = value.as<Constant>(); constant && sizes == Extents{-1})
    return builder.constant(constant->reshaped({std::ssize(*constant)}), value.type().quantization());
  if (const auto constant = value.as<Constant>(); constant && std::count(sizes.begin(), sizes.end(), -1) == 0)
    return builder.constant(constant->reshaped(sizes));
  return builder.call<op::Reshape>(value, ints(sizes));
}

/// A list with a number for each channel, laid out to broadcast against an image whose channels are first.
inline Node along_channels(Builder& builder, Node list, Node image) {
  Extents sizes(image.shape().rank() - 1, 1);
  sizes.at(0) = list.shape().element_count().constant().value_or(-1);
  return reshaped(builder, list, sizes);
}

inline Extents channels_last_order(std::size_t rank) {
  Extents order = first_axes(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

inline Extents channels_first_order(std::size_t rank) {
  Extents order = first_axes(rank);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

inline Node in_type(Builder& builder, Node value, ElementType type) {
  if (value.element_type() == type) return value;
  if (const auto constant = value.as<Constant>()) return builder.constant(cast(constant->aligned(), type));
  return builder.call(op::Cast{.to = type}, value);
}

inline Node with_last_axes_swapped(Builder& builder, Node value, bool swaps = true) {
  Extents order = first_axes(value.shape().rank());
  if (!swaps || order.size() < 2) return value;
  std::swap(order.back(), order.end()[-2]);
  return builder.call(op::Transpose{order}, value);
}

inline Node part_of(Builder& builder, Node value, std::int64_t axis, std::int64_t start, std::int64_t end,
                    std::int64_t step = 1) {
  if (start == 0 && step == 1 && at_most(value.shape()[axis], end) == Truth::yes) return value;
  if (step == 1) return builder.call<op::Slice>(value, ints({start}), ints({end}), ints({axis}));
  return builder.call<op::Slice>(value, ints({start}), ints({end}), ints({axis}), ints({step}));
}

/// The terms, of which there is at least one, joined two at a time.
template <class Op>
Node joined(Builder& builder, std::span<const Node> terms) {
  Node total = terms[0];
  for (const Node term : terms.subspan(1)) total = builder.call<Op>(total, term);
  return total;
}

inline std::vector<Node> operands_with(Node call, std::size_t index, Node operand) {
  std::vector<Node> operands = call.inputs().to_vector();
  operands.resize(std::max(operands.size(), index + 1));
  operands[index] = operand;
  return operands;
}

}  // namespace detail
}  // namespace graft::legal
