#pragma once

// Reshapes and transposes that add no node if they move nothing, or move a constant.

#include <algorithm>
#include <graft/eval/detail/copy.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/namespace.hpp>

namespace graft::passes::detail {

[[gnu::noinline]] inline Node moved_to_extents(Builder& builder, Node x, const Extents& extents) {
  if (x.shape().extents() == extents) return x;
  if (const auto constant = x.as<Constant>()) return builder.constant(constant->reshaped(extents));
  const bool is_empty = std::find(extents.begin(), extents.end(), 0) != extents.end();
  return builder.call(op::Reshape{is_empty}, x, Tensor::list(extents));
}

[[gnu::noinline]] inline Node moved_to_order(Builder& builder, Node x, const Extents& order) {
  if (std::is_sorted(order.begin(), order.end())) return x;
  if (x.is<Constant>() && is_computable(x.element_type()))
    return builder.constant(transposed(*x.as<Constant>(), order));
  return builder.call(op::Transpose{order}, x);
}

/// `x`, whose rank is known, with leading axes of size 1 up to `rank`.
inline Node moved_to_rank(Builder& builder, Node x, std::size_t rank) {
  const std::size_t missing = rank - x.shape().rank();
  if (missing == 0) return x;
  if (!x.is<Constant>()) return builder.call<op::Unsqueeze>(x, Tensor::list(first_axes(missing)));
  Extents extents = *x.shape().extents();
  extents.insert(extents.begin(), missing, 1);
  return moved_to_extents(builder, x, extents);
}

}  // namespace graft::passes::detail
