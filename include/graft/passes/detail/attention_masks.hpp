#pragma once

// From what an exporter adds to the scores to the mask of an Attention.

#include <cmath>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/generation.hpp>
#include <graft/ops/logic.hpp>
#include <graft/passes/detail/attention_operands.hpp>
#include <graft/passes/detail/never_saved.hpp>

namespace graft::passes::detail {

/// ONNX Runtime takes a row of the lowest number to be masked out and gives zeros, where a softmax gives
/// equal weights. The next number up hides a key just as well, and is not special.
inline Node without_lowest(Builder& builder, Node mask) {
  const bool is_half = mask.element_type() == ElementType::f16;
  const float lowest = is_half ? -65504 : std::numeric_limits<float>::lowest();
  const float next = is_half ? -65472 : std::nextafter(lowest, 0.0F);
  const auto raised = [&](Constant constant) -> Node {
    std::vector<float> values = constant->to_vector<float>();
    if (std::find(values.begin(), values.end(), lowest) == values.end()) return constant;
    std::replace(values.begin(), values.end(), lowest, next);
    return builder.constant(
        is_half ? Tensor::of(constant->extents(), std::vector<Half>(values.begin(), values.end()))
                : Tensor::of(constant->extents(), values));
  };
  if (mask.is<Constant>()) return raised(mask.as<Constant>());
  if (mask.is<op::Where>() && mask.input(1).is<Constant>() && mask.input(2).is<Constant>())
    return builder.call<op::Where>(mask.input(0), raised(mask.input(1).as<Constant>()),
                                   raised(mask.input(2).as<Constant>()));
  return builder.call<op::Where>(builder.call<op::Equal>(mask, lowest), next, mask);
}

inline bool is_filled_with_zeros(Node node) {
  const auto filled = node.as<op::ConstantOfShape>();
  return filled && filled->value.at(0) == 0;
}

/// `x`, if the call is an Expand of it or adds zeros to it. Else the call.
inline Node before_repeating(Node call) {
  if (call.is<op::Expand>()) return call.input(0);
  if (!call.is<op::Add>()) return call;
  if (is_filled_with_zeros(call.input(0))) return call.input(1);
  return is_filled_with_zeros(call.input(1)) ? call.input(0) : call;
}

/// Whether the call is a Where between two numbers that are no wider than its condition.
inline bool turns_flags_into_numbers(Node call) {
  const auto is_number = [](Node node) {
    return node.is<Constant>() && is_one_element(node) && node.shape().rank() <= 1;
  };
  return call.is<op::Where>() && is_number(call.input(1)) && is_number(call.input(2)) &&
         call.input(0).shape().dims().size() > 1;
}

/// The mask before it was repeated for samples or heads. A file's stays repeated for queries and keys, if it
/// would take more calls to repeat it again.
inline Node unrepeated(Builder& builder, Node mask) {
  const bool has_flags = turns_flags_into_numbers(mask);
  const Node all = has_flags ? mask.input(0) : mask;
  const Node few = before_repeating(all);
  const auto keeps = [&](std::int64_t axis) { return few.shape()[axis] == all.shape()[axis]; };
  if (few == all || few.shape().dims().size() < 2) return mask;
  if (all.is<op::Expand>() && !is_never_saved(mask.graph()) && !(keeps(-1) && keeps(-2))) return mask;
  return has_flags ? Node(builder.call<op::Where>(few, mask.input(1), mask.input(2))) : few;
}

/// The mask with numbers that every runtime takes. Each layer may cut its own from the same flags, so the cut
/// comes last, and the layers share the rest.
inline Node with_usual_numbers(Builder& builder, Node mask) {
  const auto usual = [&](Node all) {
    return is_never_saved(all.graph()) ? all : without_lowest(builder, all);
  };
  if (!turns_flags_into_numbers(mask) || !mask.input(0).is<op::Slice>()) return usual(mask);
  std::vector<Node> operands = mask.input(0).inputs().to_vector();
  operands[0] = usual(builder.call<op::Where>(operands[0], mask.input(1), mask.input(2)));
  return builder.call_like(mask.input(0), operands);
}

/// Whether adding the mask leaves the shape of the scores as it is, wherever the graph runs at all. Longer
/// rows would not fit values that are as many as the keys.
inline bool fits_scores(Node mask, Node query, Node key, Node value) {
  std::vector<Dim> scores = query.shape().dims();
  scores.back() = value.shape()[-2];
  std::vector<Dim> own = mask.shape().dims();
  if (own.empty()) return mask.shape().has_rank();
  if (equal(key.shape()[-2], scores.back()) == Truth::yes) own.back() = 1;
  return broadcasts_into(own, scores);
}

/// For a mask that `fits_scores`. A row that is too short would be padded, and ONNX Runtime also wants one
/// for each query.
inline Node attention_mask(Builder& builder, Node mask, Node query, Node value) {
  const auto rank = std::ssize(query.shape().dims());
  mask = with_usual_numbers(builder, unrepeated(builder, mask));
  if (mask.shape().rank() < 2)
    mask = builder.call<op::Unsqueeze>(mask, Tensor::list(first_axes(2 - mask.shape().rank())));
  if (rank == 3 && mask.shape().has_rank(3))
    mask = builder.call<op::Unsqueeze>(mask, Tensor::list(Extents{1}));
  if (!is_never_saved(query.graph())) mask = stretched(builder, mask, -2, query, rank - 2);
  return stretched(builder, mask, -1, value, rank - 2);
}

}  // namespace graft::passes::detail
