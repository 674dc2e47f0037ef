#pragma once

// One pattern for an operator on quantised values, however its format spells that.

#include <graft/ir/builder.hpp>
#include <graft/ops/linear_quantization.hpp>
#include <graft/ops/ov/quantization.hpp>
#include <graft/ops/qlinear.hpp>
#include <graft/ops/quantized.hpp>
#include <graft/pattern/expressions.hpp>
#include <vector>

namespace graft {

/// A handle to an Op on quantised values, whose attributes `->` reaches. The node is one of:
/// - TFLite's `op::Quantized`;
/// - ONNX's QLinearConv or QLinearMatMul;
/// - ONNX's QuantizeLinear of an Op whose first operand is a DequantizeLinear;
/// - OpenVINO's Op whose first operand is a FakeQuantize.
template <NodeType Op>
class QuantizedCall : public Node {
 public:
  using Operation = Op;
  /// For the matcher: the node types that such a call may have.
  using Roots = detail::Pack<op::Quantized, op::QLinearConv, op::QLinearMatMul, op::QuantizeLinear, Op>;
  static constexpr Traits traits = traits_of<Op>;
  /// For the matcher: how many calls may lie between an operand and this node.
  static constexpr int height = 3;

  /// What messages call it, such as "quantised Conv".
  static std::string title() { return detail::cat("quantised ", short_name<Op>); }

  /// Whether the node has one of the forms above.
  static bool fits(Node node) {
    if (const auto wrapper = node.as<op::Quantized>()) return wrapper->operation.is<Op>();
    if (node.is<op::QLinearConv>()) return std::is_same_v<Op, op::Conv>;
    if (node.is<op::QLinearMatMul>()) return std::is_same_v<Op, op::MatMul>;
    if (node.is<op::QuantizeLinear>())
      return node.input(0).is<Op>() && node.input(0).input(0).is<op::DequantizeLinear>();
    return node.is<Op>() && node.input(0).is<op::ov::FakeQuantize>();
  }

  const Op& operator*() const {
    if (const auto wrapper = as<op::Quantized>()) return *wrapper->operation.template as<Op>();
    if constexpr (std::is_same_v<Op, op::Conv>) {
      if (const auto conv = as<op::QLinearConv>()) return *conv;
    }
    return detail::ir::op_at<Op>(detail::ir::Access::live(inner()).payload);
  }
  const Op* operator->() const { return &**this; }

  /// The operator's own operands, taken from before any DequantizeLinear or FakeQuantize.
  std::vector<Node> operands() const {
    std::vector<Node> found;
    for (std::size_t i = 0; place_of(i) < inner().inputs().size(); ++i) {
      const Node operand = inner().input(place_of(i));
      found.push_back(is_conversion(operand) ? operand.input(0) : operand);
    }
    while (!found.empty() && !found.back()) found.pop_back();
    return found;
  }

  /// Makes a call with other attributes and operands, in the same format's form and with the same scales.
  Node with(Builder& builder, const Op& operation, std::span<const Node> operands) const {
    std::vector<Node> all = inner().inputs().to_vector();
    for (std::size_t i = 0; i < operands.size() || place_of(i) < all.size(); ++i) {
      all.resize(std::max(all.size(), place_of(i) + 1));
      Node& operand = all[place_of(i)];
      const Node given = i < operands.size() ? operands[i] : Node();
      operand = given && is_conversion(operand) ? on_first(builder, operand, given) : given;
    }
    if (const auto wrapper = as<op::Quantized>()) {
      op::Quantized changed = *wrapper;
      changed.operation = operation;
      return builder.call(changed, all);
    }
    if constexpr (std::is_same_v<Op, op::Conv>) {
      if (is<op::QLinearConv>()) return builder.call(op::QLinearConv{operation}, all);
    }
    if (is<op::QLinearMatMul>()) return builder.call_like(*this, all);
    const Node call = builder.call(operation, all);
    return is<op::QuantizeLinear>() ? on_first(builder, *this, call) : call;
  }

 private:
  Node inner() const { return is<op::QuantizeLinear>() ? input(0) : Node(*this); }

  bool is_conversion(Node operand) const {
    return is<op::QuantizeLinear>() ? operand.is<op::DequantizeLinear>()
                                    : is<Op>() && operand.is<op::ov::FakeQuantize>();
  }

  /// In a QLinear layer, scales and zero points stand between the operator's own operands.
  std::size_t place_of(std::size_t operand) const {
    if (!is<op::QLinearConv>() && !is<op::QLinearMatMul>()) return operand;
    return operand < 2 ? 3 * operand : 6 + operand;
  }

  static Node on_first(Builder& builder, Node call, Node first) {
    std::vector<Node> operands = call.inputs().to_vector();
    return std::exchange(operands[0], first) == first ? call : builder.call_like(call, operands);
  }
};

namespace pattern {

/// Matches an Op on quantised values in any of the forms that QuantizedCall lists, and is captured as one:
/// `quantized<op::Conv>(x, w, rest<>)`. The operands are the operator's own, from before any DequantizeLinear
/// or FakeQuantize. `rest` cannot take a name here, so capture a bias with `or_absent(any<"bias">)`. In a
/// replacement, `like` makes a new call of the same form and with the same scales.
template <NodeType Op, class... Inputs>
constexpr auto quantized(const Inputs&... operands) {
  static_assert(
      ((!detail::patterns::AsPattern<Inputs>::is_rest ||
        std::is_same_v<Inputs, detail::patterns::RestPattern<"">>) &&
       ...),
      "graft: in quantized<Op>(...), rest<> takes no name; name each operand, with or_absent for a bias");
  return detail::patterns::ViewPattern<QuantizedCall<Op>, detail::patterns::AsPattern<Inputs>...>{
      {},
      boost::hana::basic_tuple<detail::patterns::AsPattern<Inputs>...>(
          detail::patterns::as_pattern(operands)...)};
}

}  // namespace pattern
}  // namespace graft
