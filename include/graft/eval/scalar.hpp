#pragma once

#include <graft/eval/detail/elementwise.hpp>

namespace graft::op {

/// A node type that has a `scalar` needs no evaluator of its own.
template <graft::detail::ir::HasScalar Op>
Tensor evaluate(const Op& op, Inputs x) {
  return detail::eval::map_scalar(op, x);
}

}  // namespace graft::op
