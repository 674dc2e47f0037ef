#pragma once

// Small questions about a node that rules of many families ask.

#include <algorithm>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/namespace.hpp>

namespace graft::passes::detail {

template <class... Ops>
bool is_call_of(Node node) {
  return (node.is<Ops>() || ...);
}

/// Whether it is a Reshape, a Squeeze or an Unsqueeze.
inline bool only_reshapes(Node node) { return is_call_of<op::Reshape, op::Squeeze, op::Unsqueeze>(node); }

/// Whether `test(Node)` holds for a call that has the value as an operand.
bool any_user(Node value, const auto& test) {
  const std::vector<Use> uses = value.users();
  return std::any_of(uses.begin(), uses.end(), [&](const Use& use) { return test(use.user); });
}

}  // namespace graft::passes::detail
