#pragma once

#include <graft/formats/openvino/layer.hpp>
#include <graft/formats/openvino/row_description.hpp>
#include <graft/ops/shape.hpp>

namespace graft::openvino {

/// The layers that a row makes of one node. The node's results are the last layer's outputs, unless
/// `set_results` says otherwise. The Target has the node if it is one layer, constants aside.
class Encoding {
 public:
  /// Visits a node's attributes for `plain`.
  class AttributeWriter {
   public:
    AttributeWriter(const Row& row, Layer& layer) : row_(row), layer_(layer) {}

    template <class T>
    [[gnu::noinline]] void operator()(std::string_view name, const T& field) {
      const Difference* operand = detail::find_difference(row_, Difference::Kind::constant_input, name);
      if constexpr (std::is_same_v<T, std::int64_t>) {
        if (operand != nullptr) return insert(operand->input, Tensor::scalar(field));
      } else if constexpr (std::is_same_v<T, Extents>) {
        if (operand != nullptr) return insert(operand->input, Tensor::list(field));
      }
      if constexpr (!std::is_same_v<T, Tensor>) {
        const std::string_view key = detail::name_in_layer(row_, name);
        if (!key.empty()) layer_.set(key, field);
      }
    }

   private:
    void insert(std::size_t index, const Tensor& value) {
      std::vector<Input>& inputs = layer_.inputs;
      inputs.emplace(inputs.begin() + static_cast<std::ptrdiff_t>(std::min(index, inputs.size())), value);
    }

    const Row& row_;
    Layer& layer_;
  };

  using WriteAttributes = void (*)(Node, AttributeWriter&);

  Encoding(Node node, const Row& row, WriteAttributes write_attributes = nullptr)
      : node_(node), row_(&row), write_attributes_(write_attributes) {}

  Node node() const { return node_; }
  /// Empty if it is omitted.
  Node operand(std::size_t index) const { return node_.input(index); }

  template <class Op>
  const Op& attributes() const {
    return *node_.as<Op>();
  }

  /// Whether the node was read from such a layer, or a rule has asked for one.
  bool is_spelled(std::string_view type) const {
    return node_.spelling().format == format_name && detail::same_word(node_.spelling().op, type);
  }

  /// Of the versions that mean the same as the node, the one that it is spelled with, or else the first.
  int version(const Versions& fitting) const {
    const bool is_ours =
        is_spelled(row_->type) || (!row_->other_type.empty() && is_spelled(row_->other_type));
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
    layers_.push_back({.type = std::string(type),
                       .version = version,
                       .inputs = std::move(inputs),
                       .outputs = result.is_tuple() ? result.members() : std::vector{result},
                       .position = layers_.size()});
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
    Layer& layer = add(row_->type, version(row_->versions), std::move(operands));
    layer.extension = row_->extension;
    AttributeWriter writer(*row_, layer);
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
      view.node = value;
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

  bool is_native() const { return counts_as_one_ || layers_.size() <= 1; }
  std::vector<Layer>& layers() { return layers_; }
  const std::vector<Layer>& layers() const { return layers_; }

  std::size_t result_count() const {
    return results_.empty() && !layers_.empty() ? layers_.back().outputs.size() : results_.size();
  }

  Input result(std::size_t index) const {
    return results_.empty() ? layers_.back().output(index) : results_.at(index);
  }

 private:
  Node node_;
  const Row* row_;
  WriteAttributes write_attributes_;
  std::vector<Layer> layers_;
  std::vector<Input> results_;
  bool counts_as_one_ = false;
};

}  // namespace graft::openvino
