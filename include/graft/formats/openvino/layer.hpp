#pragma once

#include <graft/formats/openvino/data.hpp>
#include <graft/formats/openvino/port_map.hpp>
#include <graft/ir/func_graph.hpp>

namespace graft::openvino {
namespace detail {
class GraphPlan;
class GraphWriter;
}  // namespace detail

/// What feeds a layer that is being written: a node, a new constant, or `Layer::output`.
class Input {
 public:
  /// To be assigned later.
  Input() = default;
  template <std::derived_from<Node> Handle>
  Input(const Handle& value) : node_(value), type_(node_.type()) {}
  Input(const Tensor& value) : tensor_(value), type_(Type::of(value)) {}

  const Type& type() const { return type_; }

 private:
  friend class Encoding;
  friend class Layer;
  friend class detail::GraphPlan;
  friend class detail::GraphWriter;

  Node node_;
  /// If there is a node as well, this is that constant under other extents.
  Tensor tensor_;
  /// Otherwise, an output of one of the same node's layers.
  std::size_t layer_ = 0;
  std::size_t port_ = 0;
  Type type_;
};

/// A body of a layer that is being written. Each outer value that it uses becomes one more of the layer's
/// inputs, and a parameter that is neither used nor in the port map is left out.
struct LayerBody {
  FuncGraph graph;
  PortMap port_map = {};
  /// "body", "then_body" or "else_body".
  std::string name = "body";
};

/// A layer that is being written. `Encoding::add` makes one.
class Layer {
 public:
  std::string type;
  /// The opset that introduced this version.
  int version;
  /// As a Row's: it is written instead of that opset's name.
  std::string domain;
  Data data;
  std::vector<Input> inputs;
  std::vector<Type> outputs;
  std::vector<LayerBody> bodies;

  /// Sets an attribute.
  template <class T>
  Layer& set(std::string_view name, const T& value) {
    data.set(name, value);
    return *this;
  }

  /// To feed a later layer of the same node, or to be one of its results.
  Input output(std::size_t index = 0) const {
    Input input;
    input.layer_ = position_;
    input.port_ = index;
    input.type_ = outputs.at(index);
    return input;
  }

 private:
  friend class Encoding;

  Layer(std::string_view layer_type, int layer_version, std::vector<Input> operands, const Type& result,
        std::size_t position)
      : type(layer_type),
        version(layer_version),
        inputs(std::move(operands)),
        outputs(result.is_tuple() ? result.members() : std::vector{result}),
        position_(position) {}

  /// Among its node's layers.
  std::size_t position_;
};

}  // namespace graft::openvino
