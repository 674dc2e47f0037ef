#pragma once

// ONNX Runtime's attention over keys that follow their past, and its rotary embedding.

#include <graft/legalize/detail/definitions/quantized.hpp>
#include <graft/legalize/rules/attention.hpp>

namespace graft::legal::detail {

/// A scale of 0 stands for the usual one.
inline std::optional<float> attention_scale(UnknownCall& call) {
  const float scale = call.attribute("scale", 0.0F);
  return scale != 0 ? std::optional(scale) : std::nullopt;
}

/// `x` is by head or has `heads`, `positions` are [batch, sequence], and the tables have a row for each
/// position.
inline Node rotated(Builder& b, Node x, Node positions, std::array<Node, 2> tables, std::int64_t size,
                    bool is_interleaved, std::optional<std::int64_t> heads = {}) {
  for (Node& table : tables) table = part_of(b, b.call<op::Gather>(table, positions), 2, 0, size / 2);
  return b.call(op::RotaryEmbedding{is_interleaved, heads, size}, x, tables[0], tables[1]);
}

inline Results rotary_embedding(Builder& b, UnknownCall& call) {
  call.expect("is_packed_batching", false);
  call.expect("scale", 1.0F);
  const Node x = call[0];
  const std::int64_t table_size = 2 * static_size(call.of_rank(2, 2), 1),
                     size = call.integer("rotary_embedding_dim");
  std::int64_t heads = call.integer("num_heads");
  if (known_rank(x) != 4 && (heads <= 0 || size == 0))
    heads = static_size(call.of_rank(0, 3), 2) / table_size;
  if (known_rank(x) == 3 && (heads == 0 || static_size(x, 2) % heads != 0))
    undefined("with ", heads, " heads");
  const Node split = by_head(b, x, heads), length = size_along(b, split, 2);
  Node positions = in_type(b, call[1], ElementType::i64);
  // A single position is that of the first token.
  if (known_rank(positions) < 2) positions = plus(b, counting_to(b, length), reshaped(b, positions, {1}));
  positions = b.call<op::Expand>(
      positions, b.call(op::Concat{0}, b.call(op::Shape{0, 1}, split), b.call(op::Shape{2, 3}, split)));
  const Node turned = rotated(b, split, positions, {call[2], call[3]},
                              size != 0 ? size : static_size(split, 3), call.attribute("interleaved", false));
  return {with_heads_as(b, turned, x)};
}

/// What is added to the scores for a mask of lengths [batch], of keys [batch, keys] or of pairs.
inline Node padding_bias(Builder& b, UnknownCall& call, Node mask, Node query, Node key_count) {
  const float hidden = call.attribute("mask_filter_value", -10000.0F);
  if (!mask) return {};
  const std::size_t rank = known_rank(mask);
  if (rank < 1 || rank > 3 || equal(mask.shape()[0], query.shape()[0]) == Truth::no)
    undefined("with a mask of ", mask.type());
  Extents new_axes{1, 2, 3};
  new_axes.resize(4 - rank);
  mask = with_unit_axes(b, in_type(b, mask, ElementType::i64), new_axes);
  const Node is_seen =
      rank == 1 ? Node(b.call<op::Less>(counting_to(b, key_count), mask)) : b.call<op::Greater>(mask, 0);
  return b.call<op::Where>(is_seen, b.scalar(query.element_type(), 0),
                           b.scalar(query.element_type(), hidden));
}

/// Gives the output, the present keys and the present values. Keys and values may be by head already.
inline Results attended(Builder& b, UnknownCall& call, std::vector<Node> qkv, Node mask, Node bias,
                        std::array<Node, 2> past) {
  const Node query = qkv[0];
  const std::int64_t heads = call.count("num_heads");
  for (Node& x : qkv) {
    if (known_rank(x) != 4 && (known_rank(x) != 3 || static_size(x, 2) % heads != 0))
      undefined("on ", x.type());
    x = by_head(b, x, heads);
  }
  const op::Attention attention{.is_causal = call.attribute("unidirectional", false),
                                .scale = attention_scale(call)};
  if (attention.is_causal && equal(qkv[0].shape()[2], qkv[1].shape()[2]) != Truth::yes)
    undefined("that is unidirectional, on keys of another length");
  const Node key_count = plus(b, size_along(b, qkv[1], 2), past[0] ? size_along(b, past[0], 2) : Node());
  const Node padding = padding_bias(b, call, mask, query, key_count);
  if (padding) bias = plus(b, padding, bias);
  // The runtime's standard Attention wants a row for each query.
  if (bias && equal(bias.shape()[-2], qkv[0].shape()[2]) != Truth::yes)
    bias = b.call<op::Expand>(bias, b.call(op::Concat{0}, b.call(op::Shape{2, 3}, qkv[0]), ints({1})));
  const Node tuple = b.call(attention, qkv[0], qkv[1], qkv[2], bias, past[0], past[1]);
  const auto present = [&](std::size_t index) { return past[0] ? b.element(tuple, index) : qkv[index]; };
  return {with_heads_as(b, b.element(tuple, 0), query), present(1), present(2)};
}

inline Results multi_head_attention(Builder& b, UnknownCall& call) {
  std::vector qkv{call.of_rank(0, 3), call[1], call[2]};
  // Keys and values that are by head come from an earlier step, and have their biases.
  std::int64_t start = 0;
  for (std::size_t i = 0; call.optional(3) && i < (known_rank(qkv[1]) == 4 ? 1 : 3); ++i) {
    const std::int64_t end = start + static_size(qkv[i], 2);
    qkv[i] = plus(b, qkv[i], part_of(b, call[3], 0, std::exchange(start, end), end));
  }
  return attended(b, call, qkv, call.optional(4), call.optional(5), {call.optional(6), call.optional(7)});
}

/// The projection has the queries, keys and values side by side. The past and present have both caches.
inline Results self_attended(Builder& b, UnknownCall& call, Node projection, Node mask, Node bias,
                             Node past) {
  call.expect("do_rotary", false);
  call.expect("past_present_share_buffer", false);
  const Extents sizes = call.attribute("qkv_hidden_sizes", Extents(3, static_size(projection, 2) / 3));
  if (sizes.size() != 3) undefined("with ", sizes.size(), " hidden sizes");
  const auto cache = [&](std::int64_t which) {
    return past ? b.call<op::Gather>(past, Tensor::scalar(which)) : Node();
  };
  const Results results =
      attended(b, call, split_last_axis(b, projection, sizes), mask, bias, {cache(0), cache(1)});
  if (sizes[1] != sizes[2]) return {results[0]};
  const std::array caches{with_unit_axis(b, results[1], 0), with_unit_axis(b, results[2], 0)};
  return {results[0], b.call(op::Concat{0}, caches[0], caches[1])};
}

inline Results projected_attention(Builder& b, UnknownCall& call) {
  const Node projection = plus(b, b.call<op::MatMul>(call.of_rank(0, 3), call[1]), call.optional(2));
  return self_attended(b, call, projection, call.optional(3), call.optional(5), call.optional(4));
}

inline Results quantized_attention(Builder& b, UnknownCall& call) {
  const Node projection = scaled_product(b, {call.of_rank(0, 3), call[3], call.optional(6)},
                                         {call[1], call[4], call.optional(7)}, call[2]);
  return self_attended(b, call, projection, call.optional(5), {}, call.optional(8));
}

inline constexpr Definition attention_definitions[] = {
    {microsoft, "RotaryEmbedding", rotary_embedding},
    {microsoft, "MultiHeadAttention", multi_head_attention},
    {microsoft, "Attention", projected_attention},
    {microsoft, "QAttention", quantized_attention},
};

}  // namespace graft::legal::detail
