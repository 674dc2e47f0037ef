#pragma once

#include <graft/ops/detail/checks.hpp>
#include <graft/ops/detail/posing.hpp>
#include <initializer_list>

namespace graft::detail::ops {

/// The shape that `op` gives for some of another call's operands, which may be integers of several types.
template <class Op>
Shape shape_on_integers(const Op& op, std::initializer_list<Node> operands) {
  std::vector<Edge> edges(operands.size());
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i].value = Access::raw(operands.begin()[i]);
  const Operands chosen(edges);
  PosingOperands posing(chosen);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    require_integers(chosen[i], "each quantised operand");
    if (chosen[i]) posing.pose(i, {ElementType::i32, chosen[i].shape()});
  }
  return op.infer(posing.operands()).shape();
}

}  // namespace graft::detail::ops
