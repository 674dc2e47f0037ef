#pragma once

// A model that tests a value for NaN or infinity counts on where they arise, which a fusion may move.

#include <algorithm>
#include <graft/ir/manager.hpp>
#include <graft/ir/model.hpp>
#include <graft/ops/logic.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/ops/shape.hpp>
#include <unordered_set>
#include <vector>

namespace graft::detail::fast {

/// Marks an elementwise call that is to be computed as it is written.
struct Guarded {};

inline bool is_guard(Node node) {
  return node.is<op::IsNaN>() || node.is<op::IsInf>() ||
         (node.is<op::Equal>() && node.input(0) == node.input(1));
}

inline bool hands_on_special_values(Node call) {
  return call.is<op::Reshape>() || call.is<op::Flatten>() || call.is<op::Squeeze>() ||
         call.is<op::Unsqueeze>() || call.is<op::Transpose>() || call.is<op::ReduceSum>() ||
         call.is<op::ReduceMean>() || call.is<op::ReduceMax>() || call.is<op::ReduceMin>();
}

/// Marks the arithmetic between each guard and the layers before it.
inline void mark_guarded(const Model& model) {
  std::vector<Node> pending;
  for_each_node(model.graph(), [&](Node node) {
    if (is_guard(node)) pending.push_back(node.input(0));
  });
  std::unordered_set<Node> seen;
  while (!pending.empty()) {
    const Node node = pending.back();
    pending.pop_back();
    if (!node || node.kind() != NodeKind::call || !is_floating(node.element_type()) ||
        !seen.insert(node).second)
      continue;
    const bool is_elementwise = has(node.op().traits, Traits::elementwise);
    if (is_elementwise) node.set_user_data(Guarded());
    if (is_elementwise || hands_on_special_values(node))
      pending.insert(pending.end(), node.inputs().begin(), node.inputs().end());
  }
}

/// Whether rules must leave the call alone. Folding it changes nothing.
inline bool is_guarded(Node call) {
  const Operands operands = call.inputs();
  return call.has_user_data<Guarded>() && has(call.op().traits, Traits::elementwise) &&
         std::any_of(operands.begin(), operands.end(), [](Node x) { return x && !x.is<Constant>(); });
}

}  // namespace graft::detail::fast
