#pragma once

#include <algorithm>
#include <graft/ops/convolution.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/queries.hpp>

namespace graft::passes::detail {

/// OpenVINO has layers of their own for these, even with a single group.
inline bool is_grouped_convolution(Node node) {
  const auto forward = node.as<op::Conv>();
  const auto backward = node.as<op::ConvTranspose>();
  if (!forward && !backward) return false;
  return (forward ? forward->group : backward->group) > 1 || node.spelling().op.starts_with("Group");
}

/// Whether the value goes into a grouped convolution, at once or through the Reshape that merges the groups'
/// axis of OpenVINO's weights into the next.
inline bool feeds_grouped_convolution(Node value) {
  return any_user(value, [](Node user) {
    return is_grouped_convolution(user) || (user.is<op::Reshape>() && any_user(user, is_grouped_convolution));
  });
}

}  // namespace graft::passes::detail
