#pragma once

// QuantizeLinear and DequantizeLinear of whole tensors. They vanish around calls that only move or pick
// elements, and otherwise become part of the calls beside them.

#include <graft/runtime/detail/lowering/transposes.hpp>

namespace graft::detail::fast {

inline bool holds_plain_bytes(Node node) {
  return is_byte(node.element_type()) && !node.type().is_quantized();
}

inline std::optional<Levels> levels_between(Node reals, Node bytes, Node call) {
  const Node scale = call.input(1), zero_point = call.input(2);
  if (call.is_interpreted() || reals.element_type() != ElementType::f32 || !holds_plain_bytes(bytes) ||
      scale.element_type() != ElementType::f32 ||
      (zero_point && (zero_point.element_type() != bytes.element_type() || !only_number(zero_point))))
    return {};
  const float step = only_number(scale).value_or(0);
  // Only the outermost level may overflow, since that saturates to itself. An attention mask's can.
  if (!std::isnormal(step) || step < 0 || !std::isfinite(step * (UINT8_MAX - 1))) return {};
  return Levels{bytes.element_type(), step,
                zero_point ? static_cast<std::int32_t>(*only_number(zero_point)) : 0};
}

/// Of a QuantizeLinear from f32 to bytes with one constant scale.
inline std::optional<Levels> levels_given(Node node) {
  const auto quantize = node.as<op::QuantizeLinear>();
  if (!quantize || (quantize->precision != ElementType::unknown && quantize->precision != ElementType::f32))
    return {};
  return levels_between(node.input(0), node, node);
}

/// Of a DequantizeLinear that does the reverse.
inline std::optional<Levels> levels_taken(Node node) {
  return node.is<op::DequantizeLinear>() ? levels_between(node, node.input(0), node) : std::nullopt;
}

/// A QuantizeLinear or a DequantizeLinear like `model`, of another value.
inline Node converted_like(Rewriter& rewriter, Node model, Node value) {
  std::vector<Node> operands = model.inputs().to_vector();
  operands[0] = value;
  return labeled(rewriter.call_like(model, operands), model);
}

inline bool is_one_number_for(Node parameter, Node tensor) {
  return parameter.shape().element_count().is(1) && broadcasts_into(parameter.shape(), tensor.shape());
}

/// The zero point may be omitted, or known only in the run.
inline bool has_one_zero_point(Node bytes, Node zero_point) {
  return holds_plain_bytes(bytes) && (!zero_point || (zero_point.element_type() == bytes.element_type() &&
                                                      is_one_number_for(zero_point, bytes)));
}

inline Node steps_as_floats(Rewriter& rewriter, Node bytes, Node zero_point) {
  const auto floats = [&](Node x) -> Node {
    return rewriter.call<op::DequantizeLinear>(x, Tensor::scalar(1.0F));
  };
  return zero_point ? Node(rewriter.call<op::Sub>(floats(bytes), floats(zero_point))) : floats(bytes);
}

/// A scale and a zero point that are known only in the run become stages.
struct ExpandDynamicDequantization {
  static constexpr auto pattern = call<op::DequantizeLinear>(rest<>).where(is_plain_f32);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Operands x = rewriter.root().inputs();
    if (only_number(x[1]) && (!x[2] || only_number(x[2]))) return rewriter.decline("they are constant");
    if (x[1].element_type() != ElementType::f32 || !is_one_number_for(x[1], x[0]) ||
        !has_one_zero_point(x[0], x[2]))
      return rewriter.decline("it has no single scale for bytes");
    return rewriter.replace(rewriter.call<op::Mul>(steps_as_floats(rewriter, x[0], x[2]), x[1]));
  }
};

/// Levels that are only moved or picked from need not become floats on the way.
struct StayInBytes {
  static constexpr auto pattern = call<op::QuantizeLinear>(rest<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) { return bypass(rewriter.root(), rewriter); }

 private:
  static bool keeps_elements(Node call) {
    return call.is<op::Reshape>() || call.is<op::Flatten>() || call.is<op::Squeeze>() ||
           call.is<op::Unsqueeze>() || call.is<op::Transpose>() || call.is<op::MaxPool>() ||
           call.is<op::Concat>();
  }

  static bool bypass(Node root, Rewriter& rewriter) {
    const Node source = root.input(0);
    const std::optional<Levels> levels = levels_given(root);
    if (!levels) return rewriter.decline("it has no single scale for bytes");
    if (levels_taken(source) == levels) return rewriter.replace(source.input(0));
    if (!keeps_elements(source) || source.is_interpreted())
      return rewriter.decline("its operand is computed");
    const bool joins = source.is<op::Concat>();
    std::vector<Node> operands = source.inputs().to_vector();
    for (Node& operand : std::span(operands).first(joins ? operands.size() : 1)) {
      const std::optional<Levels> own = levels_taken(operand);
      if (joins ? !own : own != levels) return rewriter.decline("an operand has other levels");
      operand = own == levels ? operand.input(0) : converted_like(rewriter, root, operand);
    }
    return rewriter.replace(labeled(rewriter.call_like(source, operands), source));
  }
};

/// Follows the fusion of stages.
struct FuseLevels {
  static constexpr auto pattern = call<op::DequantizeLinear, Elementwise, op::QuantizeLinear>(rest<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) { return fuse(rewriter.root(), rewriter); }

 private:
  struct Draft {
    QuantizedElementwise op;
    std::vector<Node> operands;
  };

  static bool fuse(Node root, Rewriter& rewriter) {
    if (root.is<Elementwise>()) return take_bytes(root, rewriter);
    if (const auto levels = levels_given(root)) return give_bytes(root, *levels, rewriter);
    const auto levels = levels_taken(root);
    if (!levels) return rewriter.decline("it has no single scale for bytes");
    return finish({{{{summary_of(root)}}, {*levels}}, {root.input(0)}}, root, rewriter);
  }

  static bool finish(const Draft& draft, Node original, Rewriter& rewriter) {
    return rewriter.replace(labeled(rewriter.call(draft.op, draft.operands), original));
  }

  static bool only_dequantizes(Node node) {
    const auto chain = node.as<QuantizedElementwise>();
    return chain && chain->stages.empty() && chain->target.is_real();
  }

  static Draft draft_of(Node call) {
    if (const auto chain = call.as<QuantizedElementwise>()) return {*chain, call.inputs().to_vector()};
    return {{*call.as<Elementwise>(), std::vector<Levels>(call.inputs().size())}, call.inputs().to_vector()};
  }

  static bool take_bytes(Node root, Rewriter& rewriter) {
    const Operands inputs = root.inputs();
    if (std::none_of(inputs.begin(), inputs.end(), only_dequantizes))
      return rewriter.decline("no operand was bytes");
    Draft draft = draft_of(root);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!only_dequantizes(inputs[i])) continue;
      draft.op.sources[i] = inputs[i].as<QuantizedElementwise>()->sources[0];
      draft.operands[i] = inputs[i].input(0);
    }
    return finish(draft, root, rewriter);
  }

  static bool give_bytes(Node root, const Levels& levels, Rewriter& rewriter) {
    const Node source = root.input(0);
    const bool is_private = source.use_count() == 1 && source.graph() == root.graph();
    if (const auto layer = source.as<QuantizedLinear>(); layer && is_private) {
      if (const std::optional<QuantizedLinear> op = rounding_to(levels, *layer))
        return rewriter.replace(labeled(rewriter.call(*op, layer.input(0), layer.input(1)), layer));
    }
    const bool is_chain = source.is<Elementwise>() || source.is<QuantizedElementwise>();
    if (!only_dequantizes(source) && !(is_chain && is_private))
      return finish({{{{summary_of(root)}}, {Levels()}, levels}, {source}}, root, rewriter);
    Draft draft = draft_of(source);
    draft.op.target = levels;
    draft.op.summary += "+QuantizeLinear";
    return finish(draft, source, rewriter);
  }

  /// Nothing if the layer does more to its floats than clamp them.
  static std::optional<QuantizedLinear> rounding_to(const Levels& levels, QuantizedLinear op) {
    if (op.stages.size() > 1 || (!op.stages.empty() && op.stages[0].operation != Operation::copy)) return {};
    for (std::vector<float>* numbers : {&op.scales, &op.bias}) {
      for (float& number : *numbers) {
        number /= levels.scale;
        if (!std::isfinite(number)) return {};
      }
    }
    const Bounds reals = op.stages.empty() ? Bounds() : op.stages[0].bounds, all = levels.steps();
    op.steps = {std::clamp(reals.low / levels.scale, all.low, all.high),
                std::clamp(reals.high / levels.scale, all.low, all.high)};
    op.stages.clear();
    op.to = levels.type;
    op.zero_point = levels.zero_point;
    op.summary += "+QuantizeLinear";
    return op;
  }
};

}  // namespace graft::detail::fast
