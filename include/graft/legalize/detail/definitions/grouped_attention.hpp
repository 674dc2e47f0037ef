#pragma once

// ONNX Runtime's GroupQueryAttention. Each sample's cache has a length of its own, within a tensor that may
// have room to spare, and the new keys and values go right after it.

#include <graft/legalize/detail/definitions/attention.hpp>

namespace graft::legal::detail {

/// All are i64.
struct CachePlaces {
  /// [batch, 1]: how many tokens each sample had, and has after this step.
  Node before, after;
  /// [batch, sequence]: where the new tokens are.
  Node positions;
  /// 0, 1, ... for each row of the present cache.
  Node rows;

  CachePlaces(Builder& b, UnknownCall& call, Node query, Node past) {
    const auto wide = [&](Node value, const Extents& sizes) {
      return reshaped(b, in_type(b, value, ElementType::i64), sizes);
    };
    const Node count = size_along(b, query, 2), longest = wide(call[6], {});
    after = b.call<op::Add>(wide(call[5], {-1, 1}), 1);
    // A first prompt may be padded on the right, so that a sample has fewer tokens than were given.
    before = b.call<op::Where>(b.call<op::Equal>(count, longest), 0, b.call<op::Sub>(after, count));
    positions = plus(b, before, counting_to(b, count));
    rows = counting_to(b, past ? b.call<op::Max>(longest, size_along(b, past, 2)) : longest);
  }

  /// Picks each sample's old rows, then its new ones, then zeros. What the spare room held is never read.
  Node present(Builder& b, Node past, Node recent) const {
    const std::int64_t heads = static_size(recent, 1), size = static_size(recent, 3);
    Node all = b.call<op::Pad>(recent, ints({0, 0, 0, 0, 0, 0, 1, 0}));
    if (past) all = b.call(op::Concat{2}, past, all);
    const Node count = size_along(b, recent, 2),
               old = past ? size_along(b, past, 2) : b.scalar(ElementType::i64, 0);
    const Node later = plus(b, b.call<op::Min>(b.call<op::Sub>(rows, before), count), old);
    const Node sources = with_unit_axis(b, b.call<op::Where>(b.call<op::Less>(rows, before), rows, later), 1);
    const Node planes = counting_to(b, b.call<op::Mul>(size_along(b, recent, 0), heads));
    const Node starts =
        reshaped(b, b.call<op::Mul>(planes, b.call<op::Add>(plus(b, old, count), 1)), {-1, heads, 1});
    return b.call<op::Gather>(reshaped(b, all, {-1, size}), plus(b, starts, sources));
  }

  /// [batch, 1, sequence, rows]. A window counts the query's own token.
  Node visible(Builder& b, std::int64_t window) const {
    const Node last = with_unit_axes(b, b.call<op::Min>(positions, b.call<op::Sub>(after, 1)), {1, 3});
    const Node is_earlier = b.call<op::LessOrEqual>(rows, last);
    if (window < 0) return is_earlier;
    return b.call<op::And>(is_earlier, b.call<op::Greater>(rows, b.call<op::Sub>(last, window)));
  }
};

/// The queries, keys and values by head. They may come side by side in the first operand.
inline std::vector<Node> grouped_heads(Builder& b, UnknownCall& call) {
  const std::int64_t heads = call.count("num_heads"), shared = call.count("kv_num_heads");
  const std::int64_t size =
      static_size(call.of_rank(0, 3), 2) / (call.optional(1) ? heads : heads + 2 * shared);
  std::vector<Node> qkv = call.optional(1)
                              ? std::vector{call[0], call.of_rank(1, 3), call.of_rank(2, 3)}
                              : split_last_axis(b, call[0], {heads * size, shared * size, shared * size});
  for (std::size_t i = 0; i < qkv.size(); ++i) qkv[i] = by_head(b, qkv[i], i == 0 ? heads : shared);
  return qkv;
}

inline Results group_query_attention(Builder& b, UnknownCall& call) {
  call.expect("causal", true);
  call.expect("sliding_window_cache", false);
  call.expect("qk_output", 0);
  call.expect("k_quant_type", std::string("NONE"));
  call.expect("v_quant_type", std::string("NONE"));
  call.find("qk_norm_epsilon");  // only for operands that are not taken
  if (call.integer("smooth_softmax") == 1) undefined("with attribute 'smooth_softmax' = 1");
  std::vector<Node> qkv = grouped_heads(b, call);
  const CachePlaces places(b, call, qkv[0], call.optional(3));
  const bool rotates = call.attribute("do_rotary", false),
             is_interleaved = call.attribute("rotary_interleaved", false);
  const std::array tables{call.optional(7), call.optional(8)};
  for (std::size_t i = 0; rotates && i < 2; ++i)
    qkv[i] = rotated(b, qkv[i], places.positions, {tables[0], call[8]},
                     2 * static_size(call.of_rank(7, 2), 1), is_interleaved);
  const Node keys = places.present(b, call.optional(3), qkv[1]);
  const Node values = places.present(b, call.optional(4), qkv[2]);
  Node mask = places.visible(b, call.integer("local_window_size", -1));
  if (call.optional(10)) {
    const Node bias = call.of_rank(10, 4), last = b.call<op::Sub>(size_along(b, bias, 3), 1);
    mask =
        b.call<op::Where>(mask, b.call(op::Gather{3}, bias, b.call<op::Min>(places.rows, last)), -HUGE_VAL);
  }
  const op::Attention attention{.scale = attention_scale(call), .softcap = call.attribute("softcap", 0.0F)};
  return {with_heads_as(b, b.element(b.call(attention, qkv[0], keys, values, mask), 0), call[0]), keys,
          values};
}

inline constexpr Definition grouped_attention_definitions[] = {
    {microsoft, "GroupQueryAttention", group_query_attention}};

}  // namespace graft::legal::detail
