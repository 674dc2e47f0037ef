#pragma once

// Attention and rotary embeddings in terms of products and slices.

#include <graft/legalize/detail/sizes.hpp>

namespace graft::legal {
namespace detail {

/// [batch, heads, sequence, head size], from either layout.
inline Node by_head(Builder& builder, Node x, std::optional<std::int64_t> heads) {
  if (x.shape().has_rank(4)) return x;
  const Extents sizes{0, 0, *heads, (x.shape()[2] / *heads).constant().value_or(-1)};
  return builder.call(op::Transpose{{0, 2, 1, 3}}, builder.call<op::Reshape>(x, ints(sizes)));
}

/// The inverse, if `model` has rank 3.
inline Node with_heads_as(Builder& builder, Node x, Node model) {
  if (model.shape().has_rank(4)) return x;
  const Extents sizes{0, 0, (x.shape()[1] * x.shape()[3]).constant().value_or(-1)};
  return builder.call<op::Reshape>(builder.call(op::Transpose{{0, 2, 1, 3}}, x), ints(sizes));
}

/// Which keys a window or the lengths let each query see.
inline Node visible_by_place(Builder& b, Call<op::Attention> call, Node scores) {
  const Node keys = places_along(b, scores, 3),
             lengths = call.input(6) ? reshaped(b, in_type(b, call.input(6), ElementType::i64), {-1, 1, 1, 1})
                                     : Node();
  Node positions = places_along(b, scores, 2);
  if (lengths) positions = b.call<op::Add>(positions, b.call<op::Sub>(lengths, size_of_axis(b, scores, 2)));
  if (!lengths && call.input(4)) positions = b.call<op::Add>(positions, size_of_axis(b, call.input(4), 2));
  std::vector<Node> tests;
  if (lengths) tests.push_back(b.call<op::Less>(keys, lengths));
  const std::int64_t before = call->left_window_size, after = call->is_causal ? 0 : call->right_window_size;
  if (before >= 0)
    tests.push_back(
        b.call<op::LessOrEqual>(b.call<op::Sub>(positions, std::min<std::int64_t>(before, 1 << 30)), keys));
  if (after >= 0)
    tests.push_back(
        b.call<op::LessOrEqual>(keys, b.call<op::Add>(positions, std::min<std::int64_t>(after, 1 << 30))));
  return joined<op::And>(b, tests);
}

/// What causality and the mask add to the scores. Empty if there is neither.
inline Node attention_bias(Builder& builder, Call<op::Attention> call, Node scores) {
  const Node hidden = builder.scalar(scores.element_type(), -HUGE_VAL);
  Node bias = call.input(3);
  if (bias && bias.element_type() == ElementType::boolean)
    bias = builder.call<op::Where>(bias, builder.scalar(scores.element_type(), 0), hidden);
  if (bias && equal(scores.shape()[3], bias.shape()[-1]) != Truth::yes) {
    const Node missing =
        builder.call<op::Sub>(size_of_axis(builder, scores, 3), size_of_axis(builder, bias, -1));
    const Node others = builder.constant(ints(Extents(2 * bias.shape().rank() - 1)));
    bias = builder.call<op::Pad>(bias, one_list(builder, {others, missing}), hidden);
  }
  if (has_window(*call) || call.input(6))
    return builder.call<op::Where>(visible_by_place(builder, call, scores),
                                   bias ? bias : builder.scalar(scores.element_type(), 0), hidden);
  if (!call->is_causal) return bias;
  const Node past =
      call.input(4) ? Node(builder.call(op::Shape{2, 3}, call.input(4))) : builder.constant(ints({0}));
  const Node first_hidden = builder.call<op::Squeeze>(builder.call<op::Add>(past, 1));
  const Node future = builder.call<op::Trilu>(
      builder.call<op::Expand>(hidden, builder.call(op::Shape{2}, scores)), first_hidden);
  return bias ? builder.call<op::Add>(bias, future) : future;
}

/// Each head of the keys or values, once for each query head that shares it.
inline Node with_shared_heads(Builder& builder, Node x, std::int64_t heads) {
  const std::int64_t sharing = heads / *x.shape()[1].constant();
  if (sharing == 1) return x;
  Extents sources = first_places(heads);
  for (std::int64_t& head : sources) head /= sharing;
  return builder.call(op::Gather{1}, x, ints(sources));
}

}  // namespace detail

/// Two products and a Softmax.
struct AttentionAsProducts {
  static constexpr auto pattern =
      call<op::Attention>(any<"query">(detail::is_wide_float), any<"key">, any<"value">, rest<>)
          .where(detail::on_known_ranks);

  static bool rewrite(Call<op::Attention> call, Node query, Node key, Node value, Rewriter& rewriter) {
    const Node q = detail::by_head(rewriter, query, call->q_num_heads);
    std::array present{detail::by_head(rewriter, key, call->kv_num_heads),
                       detail::by_head(rewriter, value, call->kv_num_heads)};
    for (std::size_t i = 0; i < present.size(); ++i) {
      if (const Node past = call.input(4 + i)) present[i] = rewriter.call(op::Concat{2}, past, present[i]);
    }
    const auto sizes =
        Shape{q.shape()[1], present[0].shape()[1], present[1].shape()[1], q.shape()[3]}.extents();
    if (!sizes || element_count(*sizes) == 0)
      return rewriter.decline("the heads have no static number and size");
    if (call.input(3) && call.input(3).shape().rank() == 0) return rewriter.decline("the mask has no axes");
    const Node keys = detail::with_last_axes_swapped(
        rewriter, detail::with_shared_heads(rewriter, present[0], (*sizes)[0]));
    const double scale = call->scale ? *call->scale : 1 / std::sqrt(static_cast<double>((*sizes)[3]));
    std::array<Node, 4> stages;
    stages.fill(rewriter.call<op::MatMul>(rewriter.call<op::Mul>(q, scale), keys));
    if (call->softcap > 0)
      stages[1] = rewriter.call<op::Mul>(
          rewriter.call<op::Tanh>(rewriter.call<op::Div>(stages[0], call->softcap)), call->softcap);
    const Node bias = detail::attention_bias(rewriter, call, stages[1]);
    stages[2] = bias ? rewriter.call<op::Add>(stages[1], bias) : stages[1];
    stages[3] = without_nan(call, rewriter.call<op::Softmax>(stages[2]), bias, rewriter);
    const Node heads =
        rewriter.call<op::MatMul>(stages[3], detail::with_shared_heads(rewriter, present[1], (*sizes)[0]));
    const std::array results{
        detail::with_heads_as(rewriter, heads, query), present[0], present[1],
        stages[static_cast<std::size_t>(std::clamp<std::int64_t>(call->qk_matmul_output_mode, 0, 3))]};
    return detail::replace_members(rewriter, [&](Call<op::TupleGetItem> item) {
      return results.at(static_cast<std::size_t>(item->index));
    });
  }

 private:
  static Node without_nan(Call<op::Attention> call, Node weights, Node bias, Builder& builder) {
    if (call->nan_weights == op::NanWeights::zero)
      return builder.call<op::Where>(builder.call<op::IsNaN>(weights), 0, weights);
    if (call->nan_weights == op::NanWeights::kept ||
        (!call.input(3) && !call.input(6) && !detail::has_window(*call)))
      return weights;
    // Runtimes' ReduceMax starts from the lowest finite number, and so never gives -inf.
    const Node hidden =
        detail::in_type(builder, builder.call<op::Equal>(bias, -HUGE_VAL), weights.element_type());
    const Node sees_nothing =
        builder.call<op::Equal>(builder.call<op::ReduceMin>(hidden, detail::ints({-1})), 1);
    return builder.call<op::Where>(sees_nothing, 0, weights);
  }
};

/// OpenVINO's. Its leading axes are broadcast, and made into two.
struct ScaledAttentionAsAttention {
  static constexpr auto pattern =
      call<op::ov::ScaledDotProductAttention>(any<"query">, any<"key">, any<"value">, rest<>)
          .where(detail::on_known_ranks);

  static bool rewrite(Call<op::ov::ScaledDotProductAttention> call, Node query, Node key, Node value,
                      Rewriter& rewriter) {
    op::Attention attention{.is_causal = call->causal};
    if (const Node scale = call.input(4)) {
      query = rewriter.call<op::Mul>(query, detail::reshaped(rewriter, scale, {1}));
      attention.scale = 1.0F;
    }
    std::vector<Node> operands{query, key, value};
    if (Node mask = call.input(3); mask && !call->causal && !mask.shape().has_rank(0)) {
      // OpenVINO spreads a mask of one column over the keys, where an Attention hides all keys but the first.
      if (equal(mask.shape()[-1], 1) != Truth::no && equal(mask.shape()[-1], key.shape()[-2]) != Truth::yes)
        mask = rewriter.call<op::Expand>(mask, rewriter.call(op::Shape{-2, -1}, key));
      operands.push_back(mask);
    }
    const std::size_t rank = call.shape().rank();
    for (Node& operand : operands) operand = with_rank(rewriter, operand, std::max<std::size_t>(rank, 4));
    const Node leading = spread(rewriter, operands);
    if (rank > 4) {
      for (Node& operand : operands) operand = with_one_batch_axis(rewriter, operand);
    }
    Node result = rewriter.element(rewriter.call(attention, operands), 0);
    if (rank < 4) result = rewriter.call<op::Squeeze>(result, detail::ints(detail::first_axes(4 - rank)));
    if (rank > 4) result = with_axes(rewriter, result, leading, -2);
    return rewriter.replace(result);
  }

 private:
  static Node with_rank(Builder& builder, Node x, std::size_t rank) {
    const std::size_t missing = rank - x.shape().rank();
    return missing == 0 ? x : builder.call<op::Unsqueeze>(x, detail::ints(detail::first_axes(missing)));
  }

  /// `x` with the sizes `front` in place of its axes before `kept`.
  static Node with_axes(Builder& builder, Node x, Node front, std::int64_t kept) {
    const Node sizes = builder.call(op::Concat{0}, front, builder.call(op::Shape{kept}, x));
    return builder.call(op::Reshape{.allowzero = true}, x, sizes);
  }

  static Node with_one_batch_axis(Builder& builder, Node x) {
    return with_axes(builder, x, builder.call<op::ReduceProd>(builder.call(op::Shape{0, -3}, x)), -3);
  }

  /// Gives the sizes that the leading axes broadcast to, and expands the operands that may lack them.
  static Node spread(Builder& builder, std::vector<Node>& operands) {
    const auto leading_shape = [](Node x) {
      return Shape(std::vector<Dim>(x.shape().dims().begin(), x.shape().dims().end() - 2));
    };
    const std::vector<Node> given = operands;
    Node sizes;
    for (const Node operand : given) {
      const Node own = builder.call(op::Shape{0, -2}, operand);
      sizes = sizes ? builder.call<op::Where>(builder.call<op::Equal>(own, 1), sizes, own) : own;
    }
    // An Attention broadcasts its mask itself, unless axes are merged.
    const std::size_t count = given[0].shape().has_rank(4) ? 3 : given.size();
    for (std::size_t i = 0; i < count; ++i) {
      const auto is_covered = [&](Node other) {
        return other == given[i] || broadcasts_into(leading_shape(other), leading_shape(given[i]));
      };
      if (!std::all_of(given.begin(), given.end(), is_covered))
        operands[i] =
            builder.call<op::Expand>(given[i], builder.call(op::Concat{0}, sizes, detail::ints({1, 1})));
    }
    return sizes;
  }
};

/// The first and second elements of the pairs are sliced out, turned, and put together again.
struct RotaryAsSlices {
  static constexpr auto pattern =
      call<op::RotaryEmbedding>(any<"x">(is_float), rest<>).where(detail::on_known_ranks);

  static bool rewrite(Call<op::RotaryEmbedding> call, Node x, Rewriter& rewriter) {
    const Node heads = detail::by_head(rewriter, x, call->num_heads);
    const std::int64_t size = heads.shape()[3].constant().value_or(0);
    const std::int64_t turned = call->rotary_embedding_dim != 0 ? call->rotary_embedding_dim : size,
                       pairs = turned / 2;
    if (size == 0) return rewriter.decline("the heads have no static size");
    const auto table = [&](Node whole) {
      const Node rows = call.input(3) ? rewriter.call<op::Gather>(whole, call.input(3)) : whole;
      return rewriter.call<op::Unsqueeze>(detail::part_of(rewriter, rows, 2, 0, pairs), detail::ints({1}));
    };
    const std::array tables{table(call.input(1)), table(call.input(2))};
    const auto half = [&](std::int64_t which) {
      return call->interleaved ? detail::part_of(rewriter, heads, 3, which, turned, 2)
                               : detail::part_of(rewriter, heads, 3, which * pairs, (which + 1) * pairs);
    };
    const std::array halves{half(0), half(1)};
    const auto times = [&](std::size_t part, std::size_t by) {
      return rewriter.call<op::Mul>(halves[part], tables[by]);
    };
    const std::array terms{times(0, 0), times(1, 1), times(0, 1), times(1, 0)};
    std::vector<Node> parts{rewriter.call<op::Sub>(terms[0], terms[1]),
                            rewriter.call<op::Add>(terms[2], terms[3])};
    if (call->interleaved)
      parts = {rewriter.call<op::Reshape>(rewriter.call(op::tflite::Pack{4}, parts),
                                          detail::ints({0, 0, 0, turned}))};
    if (turned < size) parts.push_back(detail::part_of(rewriter, heads, 3, turned, size));
    return rewriter.replace(detail::with_heads_as(
        rewriter, parts.size() == 1 ? parts[0] : rewriter.call(op::Concat{3}, parts), x));
  }
};

/// Circle's, with the halves of the last axis exchanged.
struct RopeAsSplit : detail::OnReals {
  static constexpr auto halves =
      bind<"halves">(call<op::Split>(x).with([](Node /*rope*/) { return op::Split{-1, 2}; }));
  static constexpr auto pattern = call<op::circle::RoPE>(x, any<"sin">, any<"cos">);
  static constexpr auto replacement =
      x * any<"cos"> +
      call<op::Concat>(call<op::Neg>(element(halves, 1)), element(halves, 0)).with([](Node /*rope*/) {
        return op::Concat{-1};
      }) * any<"sin">;
};

/// The rules that replace attention and rotary embeddings by products and slices. The list may grow.
using AttentionRules =
    GraphRewrite<AttentionAsProducts, ScaledAttentionAsAttention, RotaryAsSlices, RopeAsSplit>;

}  // namespace graft::legal
