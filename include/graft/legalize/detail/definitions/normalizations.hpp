#pragma once

// ONNX Runtime's normalisations, with the sums and embeddings that it fuses into them.

#include <climits>
#include <graft/legalize/detail/definitions/unknown_call.hpp>

namespace graft::legal::detail {

inline constexpr float fused_epsilon = 1e-12F;

/// The runtime takes it in opsets that lack it.
inline Results early_layer_norm(Builder& b, UnknownCall& call) {
  const Node x = in_type(b, call[0], call[1].element_type());
  return {b.call(call.settings<op::LayerNormalization>(), x, call[1], call.optional(2))};
}

inline Results simplified_layer_norm(Builder& b, UnknownCall& call) {
  return {b.call(call.settings<op::RMSNormalization>(), call[0], call[1])};
}

inline Results skip_layer_norm(Builder& b, UnknownCall& call) {
  const Node sum = plus(b, plus(b, call[0], call.optional(4)), call[1]);
  const op::LayerNormalization norm{-1, call.attribute("epsilon", fused_epsilon)};
  return {b.call(norm, sum, call[2], call.optional(3)), {}, {}, sum};
}

inline Results skip_simplified_layer_norm(Builder& b, UnknownCall& call) {
  const Node sum = plus(b, plus(b, call[0], call.optional(3)), call[1]);
  const op::RMSNormalization norm{-1, call.attribute("epsilon", fused_epsilon)};
  return {b.call(norm, sum, call[2]), {}, {}, sum};
}

/// `reals(values, operand)` makes floats of values from one of the operands 2 to 6.
Results embedded(Builder& b, UnknownCall& call, Node positions, const auto& reals) {
  const Node words = call.of_rank(0, 2), segments = call.optional(1), mask = call.optional(7);
  const auto rows = [&](std::size_t table, Node ids) {
    return reals(b.call<op::Gather>(call[table], ids), table);
  };
  Node sum = rows(2, words);
  sum = plus(b, sum, rows(3, positions ? positions : counting_to(b, size_along(b, words, 1))));
  if (segments) sum = plus(b, sum, rows(4, segments));
  const Node counted =
      mask ? in_type(b, b.call<op::Equal>(mask, 1), ElementType::i32) : b.call<op::Mul>(words, 0);
  const Node lengths = b.call(op::ReduceSum{false}, counted, ints({1}));
  const Node scale = reals(call[5], 5), bias = reals(call[6], 6);
  return {b.call(op::LayerNormalization{-1, call.attribute("epsilon", fused_epsilon)}, sum, scale, bias),
          lengths, sum};
}

inline Results embed_layer_norm(Builder& b, UnknownCall& call) {
  call.find("mask_index_type");  // a hint for shape inference
  return embedded(b, call, call.optional(8), [](Node values, std::size_t /*operand*/) { return values; });
}

inline Results quantized_embed_layer_norm(Builder& b, UnknownCall& call) {
  return embedded(b, call, {}, [&](Node values, std::size_t operand) -> Node {
    return b.call<op::DequantizeLinear>(values, call[operand + 6], call[operand + 11]);
  });
}

inline constexpr Definition normalization_definitions[] = {
    {"", "LayerNormalization", early_layer_norm, 1, 16},
    {"", "SimplifiedLayerNormalization", simplified_layer_norm, 1, INT_MAX},
    {microsoft, "SkipLayerNormalization", skip_layer_norm},
    {microsoft, "SkipSimplifiedLayerNormalization", skip_simplified_layer_norm},
    {microsoft, "EmbedLayerNormalization", embed_layer_norm},
    {microsoft, "QEmbedLayerNormalization", quantized_embed_layer_norm},
};

}  // namespace graft::legal::detail
