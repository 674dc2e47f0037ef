#pragma once

#include <algorithm>
#include <graft/ops/convolution.hpp>
#include <graft/ops/shape.hpp>

namespace graft::detail {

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
  const auto has_grouped_user = [](Node node) {
    const std::vector<Use> uses = node.users();
    return std::any_of(uses.begin(), uses.end(),
                       [](const Use& use) { return is_grouped_convolution(use.user); });
  };
  for (const Use& use : value.users()) {
    if (use.user.is<op::Reshape>() && has_grouped_user(use.user)) return true;
  }
  return has_grouped_user(value);
}

}  // namespace graft::detail
