#pragma once

#include <graft/formats/openvino/detail/attribute_writer.hpp>
#include <graft/formats/openvino/detail/versions.hpp>
#include <graft/formats/openvino/layer.hpp>
#include <graft/formats/openvino/row_description.hpp>
#include <graft/ops/shape.hpp>

namespace graft::openvino {
namespace detail {
class NodeLayers;
}

/// The layers that a row makes of one node. The node's results are the last layer's outputs, unless
/// `set_results` says otherwise. The Target has the node if it is one layer, constants aside.
class Encoding {
 public:
  /// The call that is being written.
  Node node() const { return node_; }
  /// Empty if it is omitted.
  Node operand(std::size_t index) const { return node_.input(index); }

  /// `Op` must be the node's type.
  template <class Op>
  const Op& attributes() const {
    return *node_.as<Op>();
  }

  /// Whether the node was read from such a layer, or a rule has asked for one.
  bool is_spelled(std::string_view type) const {
    return node_.spelling().format == detail::format_name && detail::same_word(node_.spelling().op, type);
  }

  /// Of the versions that mean the same as the node, the one that it is spelled with, or else the first.
  int version(const Versions& fitting) const {
    const bool is_ours =
        is_spelled(row_->name) || (!row_->other_name.empty() && is_spelled(row_->other_name));
    const int spelled = node_.spelling().version;
    return is_ours && detail::includes(fitting, spelled) ? spelled : fitting[0];
  }

  /// Adds a layer with the node's own result types. The reference is good until the next is added.
  Layer& add(std::string_view type, int version, std::vector<Input> inputs) {
    return add(type, version, std::move(inputs), node_.type());
  }

  /// The same for a layer that gives `result`, which is a tuple if there are several outputs.
  [[gnu::noinline]] Layer& add(std::string_view type, int version, std::vector<Input> inputs,
                               const Type& result) {
    layers_.push_back(Layer(type, version, std::move(inputs), result, layers_.size()));
    return layers_.back();
  }

  /// The one that was added last. Throws if there is none.
  Layer& last_layer() {
    if (layers_.empty()) detail::fail("its row has added no layer yet");
    return layers_.back();
  }

  /// Adds the layer that the row's differences alone describe.
  Layer& plain() {
    std::vector<Node> operands = node_.inputs().to_vector();
    while (!operands.empty() && !operands.back()) operands.pop_back();
    return plain({operands.begin(), operands.end()});
  }

  /// The same, on other operands.
  Layer& plain(std::vector<Input> operands) {
    Layer& layer = add(row_->name, version(row_->versions), std::move(operands));
    layer.domain = row_->domain;
    detail::AttributeWriter writer(*row_, layer);
    if (write_attributes_ != nullptr) write_attributes_(node_, writer);
    for (const auto& [kind, name, text, unused] : row_->differences) {
      if (kind == Difference::Kind::fixed || kind == Difference::Kind::broadcasting) layer.set(name, text);
    }
    return layer;
  }

  /// `value` under other extents. It takes a Reshape layer unless it is a constant, has them already, or is
  /// a Reshape of something that has.
  Input reshaped(Node value, const Extents& extents) {
    const Shape shape(extents);
    if (value.shape() == shape) return value;
    if (value.is<op::Reshape>() && value.input(0).shape() == shape) return value.input(0);
    if (const auto constant = value.as<Constant>()) {
      Input view = constant->reshaped(extents);
      view.node_ = value;
      return view;
    }
    const Type type(value.element_type(), shape);
    return add("Reshape", 1, {value, Tensor::list(extents)}, type).set("special_zero", false).output();
  }

  /// For an operand that may be a scalar, where the layer wants a list.
  Input as_list(Node value) { return value.shape().has_rank(0) ? reshaped(value, {1}) : Input(value); }
  /// For an operand of one element, where the layer wants a scalar.
  Input as_scalar(Node value) { return value.shape().has_rank() ? reshaped(value, {}) : Input(value); }

  /// One for each of the node's results.
  void set_results(std::vector<Input> results) { results_ = std::move(results); }

  /// Has the Target accept the node, however many layers it takes.
  void count_as_one() { counts_as_one_ = true; }

 private:
  friend class detail::NodeLayers;

  Encoding(Node node, const Row& row, detail::WriteAttributes write_attributes)
      : node_(node), row_(&row), write_attributes_(write_attributes) {}

  Node node_;
  const Row* row_;
  detail::WriteAttributes write_attributes_;
  std::vector<Layer> layers_;
  std::vector<Input> results_;
  bool counts_as_one_ = false;
};

}  // namespace graft::openvino
