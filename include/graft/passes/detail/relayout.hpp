#pragma once

// What the layout, version and smart-reshape passes build with.

#include <algorithm>
#include <graft/ops/movement.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/spelling.hpp>
#include <graft/passes/detail/transposing.hpp>
#include <graft/pattern.hpp>
#include <graft/rewrite/rewriter.hpp>

namespace graft::passes::detail {

/// Matches twice. The capture "fallback" is set the second time, which comes only if the first result was
/// refused. So a rule can offer another operator to a format that lacks its first choice.
constexpr auto with_fallback(const auto& wanted) { return either(wanted, bind<"fallback">(wanted)); }

/// The same call, in the same version, with one operand changed.
inline Node with_operand(Builder& builder, Node call, std::size_t index, Node operand) {
  std::vector<Node> operands = call.inputs().to_vector();
  operands[index] = operand;
  return spelled_like(builder.call_like(call, operands), call);
}

inline Node integer_list(Builder& builder, const Extents& values) {
  return builder.constant(Tensor::list(values));
}

/// The elements of a constant of integers, however many. Nothing for any other node.
inline std::optional<Extents> constant_integer_list(Node node) {
  const auto constant = node.as<Constant>();
  if (!constant || !is_integral(constant.element_type())) return std::nullopt;
  return constant->to_vector<std::int64_t>();
}

/// Axes that an operand lists, counted from 0, ascending, and each once. Nothing unless it is a constant.
inline std::optional<Extents> sorted_constant_axes(Node operand, std::size_t rank) {
  auto axes = constant_integer_list(operand);
  if (!axes) return std::nullopt;
  for (std::int64_t& axis : *axes) axis = static_cast<std::int64_t>(normalize_axis(axis, rank));
  std::sort(axes->begin(), axes->end());
  return std::adjacent_find(axes->begin(), axes->end()) == axes->end() ? axes : std::nullopt;
}

/// Whether the shape has an axis of size 0, which a Reshape's target would take to mean "copy".
inline bool has_empty_axis(const Shape& shape) {
  return std::find(shape.dims().begin(), shape.dims().end(), Dim(0)) != shape.dims().end();
}

}  // namespace graft::passes::detail
