#pragma once

#include <graft/formats/openvino/data.hpp>
#include <graft/formats/openvino/port_map.hpp>
#include <graft/ir/func_graph.hpp>

namespace graft::openvino {

/// What feeds a layer that is being written: a node, a new constant, or `Layer::output`.
struct Input {
  Node node;
  /// If there is a node as well, this is that constant under other extents.
  Tensor tensor;
  /// Otherwise, an output of one of the same node's layers.
  std::size_t layer = 0;
  std::size_t port = 0;
  Type type;

  Input() = default;
  template <std::derived_from<Node> Handle>
  Input(const Handle& value) : node(value), type(node.type()) {}
  Input(const Tensor& value) : tensor(value), type(Type::of(value)) {}
};

/// A body of a layer that is being written. Each outer value that it uses becomes one more of the layer's
/// inputs, and a parameter that is neither used nor in the port map is left out.
struct LayerBody {
  FuncGraph graph;
  PortMap port_map = {};
  /// "body", "then_body" or "else_body".
  std::string name = "body";
};

/// A layer that is being written.
struct Layer {
  std::string type;
  /// The opset that introduced this version.
  int version = 1;
  /// Instead of that opset's name.
  std::string extension = {};
  Data data = {};
  std::vector<Input> inputs = {};
  std::vector<Type> outputs = {};
  std::vector<LayerBody> bodies = {};
  /// Among its node's layers.
  std::size_t position = 0;

  /// Sets an attribute.
  template <class T>
  Layer& set(std::string_view name, const T& value) {
    data.set(name, value);
    return *this;
  }

  Input output(std::size_t index = 0) const {
    Input input;
    input.layer = position;
    input.port = index;
    input.type = outputs.at(index);
    return input;
  }
};

}  // namespace graft::openvino
