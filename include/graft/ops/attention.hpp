#pragma once

// Attention and RotaryEmbedding take [batch, heads, sequence, head size], or [batch, sequence, heads * head
// size] with the number of heads as an attribute.

#include <array>
#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detail/values.hpp>
#include <string_view>

namespace graft {
namespace op {

/// What an Attention does with a query whose softmax is NaN. Files have only `zero_if_masked`.
enum class NanWeights : std::uint8_t {
  /// Its weights are zeros if it may see no key.
  zero_if_masked,
  /// They stay NaN, as after a Softmax.
  kept,
  /// They are zeros whatever the cause, as after PyTorch's IsNaN and Where.
  zero
};

constexpr std::array<std::string_view, 3> enum_names(NanWeights) {
  return {"zero_if_masked", "kept", "zero"};
}

/// `(query, key, value, [mask], [past_key], [past_value], [key_lengths]) -> (output, present_key,
/// present_value, scores)`: softmax(query * transposed key * scale + mask) * value, with the past put before
/// the keys and values. Several query heads may share a key and value head.
///
/// A boolean mask says which keys take part, and a mask that is too short hides the remaining keys. A query
/// that may see no key gives zeros. The queries' positions follow the past. With key lengths instead, the
/// queries are the last of each sample's keys.
struct Attention {
  static constexpr Arity arity{3, 7};

  /// Whether a query sees only the keys up to its own position.
  bool is_causal = false;
  /// The number of query heads, for operands of rank 3.
  std::optional<std::int64_t> q_num_heads = {};
  /// The number of key and value heads, for operands of rank 3.
  std::optional<std::int64_t> kv_num_heads = {};
  /// By default 1 / sqrt(head size).
  std::optional<float> scale = {};
  /// If positive, the scores become softcap * tanh(scores / softcap) before they are masked.
  float softcap = 0;
  /// Whether the scores are given as they are (0), capped (1), masked too (2), or after the softmax (3).
  std::int64_t qk_matmul_output_mode = 0;
  /// The element type that the file asks the softmax to be computed in.
  std::optional<ElementType> softmax_precision = {};
  /// How many keys before and after its own position a query may see: all for -1.
  std::int64_t left_window_size = -1;
  /// See `left_window_size`.
  std::int64_t right_window_size = -1;
  /// What becomes of a query whose softmax is NaN.
  NanWeights nan_weights = NanWeights::zero_if_masked;

  static void attributes(auto& self, auto& visit) {
    visit("is_causal", self.is_causal);
    visit("q_num_heads", self.q_num_heads);
    visit("kv_num_heads", self.kv_num_heads);
    visit("scale", self.scale);
    visit("softcap", self.softcap);
    visit("qk_matmul_output_mode", self.qk_matmul_output_mode);
    visit("softmax_precision", self.softmax_precision);
    visit("left_window_size", self.left_window_size);
    visit("right_window_size", self.right_window_size);
    visit("nan_weights", self.nan_weights);
  }

  Type infer(Operands x) const;
  Cost cost(Operands x, const Type& result) const {
    const graft::Shape& scores = result.members().at(3).shape();
    const double width = detail::ops::length_of(x[0].shape()[-1]) + detail::ops::length_of(x[2].shape()[-1]);
    return {detail::ops::bulk_of(scores) * width, 0, detail::ops::bulk_beside(scores, 2) * width};
  }
};

/// `(x, cosines, sines, [positions]) -> y`: Rotates pairs among the first `rotary_embedding_dim` elements of
/// each head. The tables are [batch, sequence, pairs], or with positions [position, pairs].
struct RotaryEmbedding {
  static constexpr Arity arity{3, 4};

  /// Whether a pair is two neighbours, rather than one element from each half.
  bool interleaved = false;
  /// The number of heads, for an operand of rank 3.
  std::optional<std::int64_t> num_heads = {};
  /// How many elements of each head are rotated, or 0 for all.
  std::int64_t rotary_embedding_dim = 0;

  static void attributes(auto& self, auto& visit) {
    visit("interleaved", self.interleaved);
    visit("num_heads", self.num_heads);
    visit("rotary_embedding_dim", self.rotary_embedding_dim);
  }

  Type infer(Operands x) const;
};

/// This header's node types. The list may grow.
using AttentionOps = TypeList<Attention, RotaryEmbedding>;

}  // namespace op

namespace detail::ops {

/// [batch, heads, sequence, head size], from either layout.
inline Shape shape_by_head(const Shape& shape, std::optional<std::int64_t> heads) {
  if (!shape.has_rank()) return Shape::of_rank(4);
  if (shape.has_rank(4)) return shape;
  if (!shape.has_rank(3)) fail("an operand must have rank 3 or 4, but has shape ", shape);
  if (heads.value_or(0) < 1) fail("an operand of rank 3 needs a number of heads");
  if (shape[2].is_constant() && !divides(*heads, shape[2]))
    fail("shape ", shape, " does not hold ", *heads, " heads");
  return {shape[0], *heads, shape[1], shape[2] / *heads};
}

/// The shape of the keys or values with their past before them.
inline Shape with_past(const Shape& recent, Node past) {
  if (!past) return recent;
  require_rank(past, 4, "the past");
  const auto shared = [&](std::int64_t axis) {
    return unify(recent[axis], past.shape()[axis], "the sizes of the past and the present");
  };
  return {shared(0), shared(1), past.shape()[2] + recent[2], shared(3)};
}

inline bool has_window(const op::Attention& op) {
  return op.left_window_size >= 0 || op.right_window_size >= 0;
}

/// From `begin` up to `end`.
struct KeyRange {
  std::int64_t begin, end;
};

/// Which of the first `keys` keys causality and the window let a query see. Its position may be negative.
inline KeyRange visible_keys(const op::Attention& op, std::int64_t position, std::int64_t keys) {
  const std::int64_t before = op.left_window_size, after = op.is_causal ? 0 : op.right_window_size;
  const std::int64_t end =
      after < 0 || after >= keys - position ? keys : std::max<std::int64_t>(position + after + 1, 0);
  return {before < 0 || before >= position ? 0 : std::min(position - before, end), end};
}

inline Type infer_attention(const op::Attention& op, Operands x) {
  if (const auto size = std::min(op.left_window_size, op.right_window_size); size < -1)
    fail("a window cannot have size ", size);
  const Shape query = shape_by_head(x[0].shape(), op.q_num_heads);
  const Shape key = with_past(shape_by_head(x[1].shape(), op.kv_num_heads), x[4]);
  const Shape value = with_past(shape_by_head(x[2].shape(), op.kv_num_heads), x[5]);
  unify(query[3], key[3], "the head sizes of the query and the key");
  unify(key[2], value[2], "the lengths of the key and the value");
  for (const Shape& shared : {key, value}) {
    unify(query[0], shared[0], "the batch sizes");
    if (Shape{query[1], shared[1]}.is_static() && !divides(shared[1], query[1]))
      fail(query[1], " query heads cannot share ", shared[1], " others");
  }
  require_integers(x[6], "the key lengths");
  require_element_count(x[6], query[0], "the key lengths");
  Shape output{query[0], query[1], query[2], value[3]};
  if (x[0].shape().has_rank(3)) output = {query[0], query[2], query[1] * value[3]};
  const ElementType type = x[0].element_type();
  return Type::tuple({Type(type, x[0].shape().has_rank() ? output : Shape::unranked()),
                      Type(x[1].element_type(), key), Type(x[2].element_type(), value),
                      Type(type, {query[0], query[1], query[2], key[2]})});
}

inline Type infer_rotary_embedding(const op::RotaryEmbedding& op, Operands x) {
  const Shape shape = shape_by_head(x[0].shape(), op.num_heads);
  const Dim rotated = op.rotary_embedding_dim != 0 ? op.rotary_embedding_dim : shape[3];
  if (at_most(0, rotated) == Truth::no || at_most(rotated, shape[3]) == Truth::no ||
      rotated.constant().value_or(0) % 2 != 0)
    fail("cannot rotate ", rotated, " of ", shape[3], " elements");
  require_integers(x[3], "the positions");
  for (const Node table : {x[1], x[2]}) require_rank(table, x[3] ? 2 : 3, "each table");
  return x[0].type().without_values();
}

}  // namespace detail::ops

inline Type op::Attention::infer(Operands x) const { return detail::ops::infer_attention(*this, x); }
inline Type op::RotaryEmbedding::infer(Operands x) const {
  return detail::ops::infer_rotary_embedding(*this, x);
}

}  // namespace graft
