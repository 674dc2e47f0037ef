#pragma once

// Giving a new call the version of its operator that a file is to have.

#include <graft/ir/node.hpp>
#include <graft/passes/detail/namespace.hpp>

namespace graft::passes::detail {

/// `made`, in the version of the operator that `model` has.
inline Node spelled_like(Node made, Node model) {
  made.set_spelling(model.spelling());
  return made;
}

/// `made`, as the layer that this opset of OpenVINO introduced.
inline Node as_layer_version(Node made, std::string_view type, int version) {
  made.set_spelling({"openvino", type, version});
  return made;
}

}  // namespace graft::passes::detail
