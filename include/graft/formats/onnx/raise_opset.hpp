#pragma once

#include <graft/formats/onnx/detail/raiser.hpp>
#include <vector>

namespace graft::onnx {

/// Moves a model to a newer opset without changing what it computes. If that cannot be done it throws an
/// Error that names the node at fault, and leaves the model as it was. A model built in code gets this opset,
/// and its target from `Ops`.
template <class Ops = op::All>
void raise_opset(Model& model, int opset) {
  detail::raise(model, opset, detail::table_of<Ops>());
}

/// The computed values that must be constants before `raise_opset` can reach this opset. Fold them first.
inline std::vector<Node> values_to_fold(const Model& model, int opset) {
  std::vector<Node> values;
  for_each_node(model.graph(), [&](Node node) {
    // How it rounds depends on its scales.
    const auto resize = node.as<op::Resize10>();
    if (resize && resize->mode == op::ResizeMode::nearest && opset > row<op::Resize10>.until &&
        !node.input(1).is<Constant>())
      values.push_back(node.input(1));
  });
  return values;
}

}  // namespace graft::onnx
