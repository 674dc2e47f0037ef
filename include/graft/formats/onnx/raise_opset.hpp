#pragma once

#include <graft/formats/onnx/detail/raiser.hpp>

namespace graft::onnx {

/// Moves a model to a newer opset without changing what it computes. If that cannot be done it throws an
/// Error that names the node at fault, and leaves the model as it was. A model built in code gets this opset,
/// and its target from `Ops`.
template <class Ops = op::All>
void raise_opset(Model& model, int opset) {
  detail::raise(model, opset, detail::table_of<Ops>());
}

}  // namespace graft::onnx
