#pragma once

// ONNX Runtime's GroupQueryAttention. Each sample's cache has a length of its own, within a tensor that may
// have room to spare, and the new keys and values go right after it. A sliding cache drops its oldest rows.

#include <graft/legalize/detail/definitions/attention.hpp>

namespace graft::legal::detail {

/// The value itself. The run fails if it is above the limit.
inline Node checked_at_most(Builder& b, Node value, Node limit) {
  return b.call<op::Gather>(counting_to(b, b.call<op::Add>(limit, 1)), value);
}

/// All are i64.
struct TokenCounts {
  /// Scalars: the new tokens, and all of the longest sample.
  Node recent, longest;
  /// [batch, 1]: how many each sample had, and has after this step.
  Node before, after;
  /// [batch, sequence]: the positions of the new tokens.
  Node positions;

  TokenCounts(Builder& b, UnknownCall& call) : recent(size_along(b, call.of_rank(0, 3), 1)) {
    const auto wide = [&](Node value, const Extents& sizes) {
      return reshaped(b, in_type(b, value, ElementType::i64), sizes);
    };
    longest = wide(call[6], {});
    after = b.call<op::Add>(wide(call[5], {-1, 1}), 1);
    // A first prompt may be padded on the right, so that a sample has fewer tokens than were given.
    before = b.call<op::Where>(b.call<op::Equal>(recent, longest), 0, b.call<op::Sub>(after, recent));
    positions = plus(b, before, counting_to(b, recent));
  }
};

/// All of a call but its cache and its mask.
struct GroupedCall {
  std::int64_t heads, shared_heads;
  TokenCounts lengths;
  op::Attention attention;
  /// With their heads merged, and rotated. They may come side by side in the first operand.
  std::array<Node, 3> qkv;

  GroupedCall(Builder& b, UnknownCall& call)
      : heads(call.count("num_heads")),
        shared_heads(call.count("kv_num_heads")),
        lengths(b, call),
        attention{.scale = attention_scale(call), .softcap = call.attribute("softcap", 0.0F)} {
    call.expect("causal", true);
    call.expect("qk_output", 0);
    call.expect("k_quant_type", std::string("NONE"));
    call.expect("v_quant_type", std::string("NONE"));
    call.find("qk_norm_epsilon");  // only for operands that are not taken
    if (call.integer("smooth_softmax") == 1) undefined("with attribute 'smooth_softmax' = 1");
    if (!call.optional(3) != !call.optional(4)) undefined("with half a past");
    if (call.optional(1)) {
      qkv = {call[0], call.of_rank(1, 3), call.of_rank(2, 3)};
    } else {
      const std::int64_t size = static_size(call[0], 2) / (heads + 2 * shared_heads);
      const std::vector parts =
          split_last_axis(b, call[0], {heads * size, shared_heads * size, shared_heads * size});
      qkv = {parts[0], parts[1], parts[2]};
    }
    const bool rotates = call.attribute("do_rotary", false),
               is_interleaved = call.attribute("rotary_interleaved", false);
    const std::array tables{call.optional(7), call.optional(8)};
    for (std::size_t i = 0; rotates && i < 2; ++i)
      qkv[i] = rotated(b, qkv[i], lengths.positions, {tables[0], call[8]},
                       2 * static_size(call.of_rank(7, 2), 1), is_interleaved, i == 0 ? heads : shared_heads);
  }
};

/// Where tokens are, by their positions in the whole sequence. All are i64.
class CachePlaces {
 public:
  /// [rows] or [batch, rows]: the tokens that the queries may meet, and those that the present cache holds.
  Node keys, kept;

  CachePlaces(Builder& b, UnknownCall& call, const TokenCounts& counts)
      : queries_(counts.positions),
        count_(counts.recent),
        room_(call.optional(3) ? size_along(b, call[3], 2) : b.scalar(ElementType::i64, 0)),
        before_(counts.before),
        after_(counts.after) {
    if (call.attribute("sliding_window_cache", false)) {
      slide(b, call.count("local_window_size", -1));
    } else {
      before_ = checked_at_most(b, before_, room_);
      keys = kept = counting_to(b, b.call<op::Max>(counts.longest, room_));
    }
  }

  /// The rows for these tokens, with zeros for those yet to come. What the spare room held is never read.
  Node rows_of(Builder& b, Node tokens, Node past, Node recent) const {
    const std::int64_t heads = static_size(recent, 1), size = static_size(recent, 3);
    Node all = b.call<op::Pad>(recent, ints({0, 0, 0, 0, 0, 0, 1, 0}));
    if (past) all = b.call(op::Concat{2}, past, all);
    const Node earlier = dropped_ ? b.call<op::Sub>(tokens, dropped_) : tokens;
    const Node later = plus(b, b.call<op::Min>(b.call<op::Sub>(tokens, before_), count_), room_);
    const Node rows =
        with_unit_axis(b, b.call<op::Where>(b.call<op::Less>(tokens, before_), earlier, later), 1);
    const Node planes = counting_to(b, b.call<op::Mul>(size_along(b, recent, 0), heads));
    const Node starts =
        reshaped(b, b.call<op::Mul>(planes, b.call<op::Add>(plus(b, room_, count_), 1)), {-1, heads, 1});
    return b.call<op::Gather>(reshaped(b, all, {-1, size}), plus(b, starts, rows));
  }

  /// [batch, 1, queries, keys]. A window counts the query's own token.
  Node visible(Builder& b, std::int64_t window) const {
    const Node last = with_unit_axes(b, b.call<op::Min>(queries_, b.call<op::Sub>(after_, 1)), {1, 3});
    const Node tokens = dropped_ ? with_unit_axes(b, keys, {1, 2}) : keys;
    const Node is_earlier = b.call<op::LessOrEqual>(tokens, last);
    if (window < 0) return is_earlier;
    return b.call<op::And>(is_earlier, b.call<op::Greater>(tokens, b.call<op::Sub>(last, window)));
  }

 private:
  /// When the cache is full, it drops all that it can without losing the window.
  void slide(Builder& b, std::int64_t window) {
    const Node slack = b.call<op::Sub>(
        room_, checked_at_most(b, b.scalar(ElementType::i64, static_cast<double>(window)), room_));
    const Node step = b.call<op::Add>(slack, 1);
    const auto dropped_by = [&](Node length) -> Node {
      const Node excess = b.call<op::Max>(b.call<op::Sub>(length, room_), 0);
      return b.call<op::Mul>(b.call<op::Div>(plus(b, excess, slack), step), step);
    };
    dropped_ = dropped_by(before_);
    keys = plus(b, dropped_, counting_to(b, plus(b, room_, count_)));
    kept = plus(b, dropped_by(after_), counting_to(b, room_));
  }

  Node queries_;
  /// Scalars: the new tokens, and the rows of the past.
  Node count_, room_;
  /// [batch, 1]: how many tokens each sample had, has after this step, and had dropped from a sliding cache.
  Node before_, after_, dropped_;
};

inline Results group_query_attention(Builder& b, UnknownCall& call) {
  const GroupedCall grouped(b, call);
  const CachePlaces places(b, call, grouped.lengths);
  std::array<Node, 3> qkv = grouped.qkv;
  for (std::size_t i = 0; i < qkv.size(); ++i)
    qkv[i] = by_head(b, qkv[i], i == 0 ? grouped.heads : grouped.shared_heads);
  const auto rows_of = [&](Node tokens, std::size_t i) {
    return places.rows_of(b, tokens, call.optional(2 + i), qkv[i]);
  };
  const bool slides = places.kept != places.keys;
  const Node keys = rows_of(places.keys, 1), values = rows_of(places.keys, 2);
  Node mask = places.visible(b, call.integer("local_window_size", -1));
  if (!slides && call.optional(10)) {
    const Node bias = call.of_rank(10, 4), last = b.call<op::Sub>(size_along(b, bias, 3), 1);
    mask =
        b.call<op::Where>(mask, b.call(op::Gather{3}, bias, b.call<op::Min>(places.keys, last)), -HUGE_VAL);
  }
  const Node output =
      with_heads_as(b, b.element(b.call(grouped.attention, qkv[0], keys, values, mask), 0), call[0]);
  return slides ? Results{output, rows_of(places.kept, 1), rows_of(places.kept, 2)}
                : Results{output, keys, values};
}

inline constexpr Definition grouped_attention_definitions[] = {
    {microsoft, "GroupQueryAttention", group_query_attention}};

}  // namespace graft::legal::detail
