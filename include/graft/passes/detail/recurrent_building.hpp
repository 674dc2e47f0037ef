#pragma once

// What the rules for recurrent and detection layers build with.

#include <graft/ir/any_op.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <graft/rewrite/rewriter.hpp>

namespace graft::passes::detail {

/// The results of a new call, whether or not it gives a tuple.
inline std::vector<Node> results_of(Builder& builder, const AnyOp& op, const std::vector<Node>& operands) {
  const Node call = builder.call_erased(op.info(), op.erased(), operands);
  if (!call.type().is_tuple()) return {call};
  std::vector<Node> members(call.type().members().size());
  for (std::size_t i = 0; i < members.size(); ++i) members[i] = builder.element(call, i);
  return members;
}

/// The size of each part is spelled out only where inference does not know it.
inline std::vector<Node> equal_parts(Builder& builder, Node value, std::int64_t axis, std::int64_t count,
                                     std::int64_t size) {
  std::vector<Node> operands{value};
  if (!value.shape()[axis].is_constant())
    operands.push_back(builder.constant(Tensor::list(Extents(static_cast<std::size_t>(count), size))));
  return results_of(builder, op::Split{axis, count}, operands);
}

inline Node without_unit_axis(Builder& builder, Node value, std::int64_t axis) {
  return builder.call<op::Squeeze>(value, Tensor::list<std::int64_t>({axis}));
}

inline Node with_unit_axis(Builder& builder, Node value, std::int64_t axis) {
  return builder.call<op::Unsqueeze>(value, Tensor::list<std::int64_t>({axis}));
}

/// Replaces a root that gives a tuple, by new nodes. They are labelled as IR version 10 addresses the results
/// of one layer: "name.0", "name.1".
inline bool replace_each_result(Rewriter& rewriter, const std::vector<Node>& results) {
  const std::string_view label = rewriter.root().label();
  for (std::size_t i = 0; !label.empty() && i < results.size(); ++i)
    results[i].set_label(results.size() == 1 ? std::string(label) : cat(label, ".", i));
  return rewriter.replace(rewriter.call(op::MakeTuple{}, results));
}

}  // namespace graft::passes::detail
