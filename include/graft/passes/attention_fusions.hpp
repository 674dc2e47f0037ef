#pragma once

// Attention is fused by head first. Then it takes over the repeating of heads, the cache, and the splitting
// and merging of heads around it.

#include <graft/ops/matrix.hpp>
#include <graft/passes/detail/attention_masks.hpp>
#include <graft/passes/detail/attention_operands.hpp>
#include <graft/passes/detail/caches.hpp>
#include <graft/passes/detail/compressed_weights.hpp>
#include <graft/passes/detail/never_saved.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// A row of NaN weights gives a row of NaN results, so a guard may stand after the product with the values.
inline Node with_nan_as_zero(Builder& builder, Node result) {
  return builder.call<op::Where>(builder.call<op::IsNaN>(result), builder.scalar(result.element_type(), 0),
                                 result);
}

/// `value` without the products and quotients with one number that lead to it, which go into `scale`.
inline Node unscaled(Node value, double& scale) {
  const auto is_number = [&](Node node) {
    return node.is<Constant>() && is_one_element(node) && node.shape().rank() <= 2;
  };
  while (value.is<op::Mul>() || value.is<op::Div>()) {
    const std::size_t number = value.is<op::Mul>() && is_number(value.input(0)) ? 0 : 1;
    if (!is_number(value.input(number))) break;
    const double factor = value.input(number).as<Constant>()->at(0);
    scale = value.is<op::Div>() ? scale / factor : scale * factor;
    value = value.input(1 - number);
  }
  return value;
}

/// The output of an Attention that has no past, and whose other results are not used.
inline constexpr auto attention_by_head = [] {
  return element(
      bind<"attention">(
          call<op::Attention>(any<>(has_rank(4)), any<>, any<>, or_absent(any<>)).where(used_once)),
      0);
}();

}  // namespace detail

/// In ONNX it needs opset 23. It leaves alone types other than f32 and f16, a mask that may enlarge the
/// scores, a softmax whose result is also used elsewhere, a MatMul of a DequantizeLinear, and scores that are
/// reshaped or get a second addend before the softmax, as with Bloom's ALiBi.
///
/// A mask that may broadcast along the queries or the keys is expanded. The lowest float in a mask is raised
/// by one step, since ONNX Runtime would give zeros for a row of those. PyTorch turns NaN in the softmax's
/// result into 0, which a file's Attention does only for a row that is wholly masked, so that guard moves to
/// the Attention's result.
struct FuseAttention {
  static constexpr std::string_view description = "softmax(q k' * scale + mask) v becomes Attention";
  static constexpr auto along_keys =
      predicate("a softmax along the last axis", [](Call<op::Softmax> softmax) {
        return softmax->axis == -1 || softmax->axis == std::ssize(softmax.shape().dims()) - 1;
      });
  static constexpr auto weights = bind<"weights">(
      call<op::Softmax>(either(any<"scores"> + any<"mask">, any<"scores">)).where(along_keys));
  static constexpr auto guarded = call<op::Where>(call<op::IsNaN>(weights), 0, any<"weights">);
  static constexpr auto pattern = call<op::MatMul>(either(weights, guarded).where(used_once), any<"value">)
                                      .where(has_type(ElementType::f32) || has_type(ElementType::f16));
  static constexpr auto takes = names<"weights", "scores", "mask", "value">;

  /// Operands of rank 3 are one head each.
  static bool rewrite(Node softmax, Node scores, Node mask, Node value, Rewriter& rewriter) {
    const bool is_guarded = softmax != rewriter.root().input(0);
    if (is_guarded && softmax.use_count() > 2) return rewriter.decline("the weights are needed elsewhere");
    double scale = 1;
    const Node product = detail::unscaled(scores, scale);
    if (!product.is<op::MatMul>() || product.use_count() != 1)
      return rewriter.decline("the scores are no scaled product");
    if (detail::is_quantized_product(product) || detail::is_quantized_product(rewriter.root()))
      return rewriter.decline("a product is quantised");
    const Node query = detail::unscaled(product.input(0), scale);
    const Node key = detail::unscaled(product.input(1), scale);
    const std::size_t rank = query.shape().dims().size();
    if ((rank != 3 && rank != 4) || !key.shape().has_rank(rank) || !value.shape().has_rank(rank))
      return rewriter.decline("query, key and value are not all of rank 3, or all of rank 4");
    for (std::int64_t axis = 0; axis + 2 < std::ssize(query.shape().dims()); ++axis) {
      const auto agrees = [&](Node other) {
        return equal(other.shape()[axis], query.shape()[axis]) == Truth::yes;
      };
      const bool shares_one_head =
          axis == 1 && query.shape()[1].is_constant() && key.shape()[1].is(1) && value.shape()[1].is(1);
      if (!shares_one_head && (!agrees(key) || !agrees(value)))
        return rewriter.decline("the products may broadcast along axis ", axis);
    }
    // Attention scales each side by the root of its scale, and ONNX Runtime reads 0 as the default.
    if (!std::isnormal(static_cast<float>(scale)) || scale < 0)
      return rewriter.decline("the scale is ", scale);

    op::Attention attention{.scale = static_cast<float>(scale)};
    if (rank == 3) attention.q_num_heads = attention.kv_num_heads = 1;
    if (detail::is_never_saved(query.graph()))
      attention.nan_weights = is_guarded ? op::NanWeights::zero : op::NanWeights::kept;
    const Node keys = detail::in_order(rewriter, key, rank == 3 ? Extents{0, 2, 1} : Extents{0, 1, 3, 2});
    if (mask && !detail::fits_scores(mask, query, keys, value))
      return rewriter.decline("a mask of shape ", mask.shape(), " may widen the scores");
    std::vector<Node> operands{query, keys, value};
    if (mask) operands.push_back(detail::attention_mask(rewriter, mask, query, value));
    const Node result = rewriter.element(rewriter.call(attention, operands), 0);
    const bool needs_guard = is_guarded && attention.nan_weights != op::NanWeights::zero;
    return rewriter.replace(needs_guard ? detail::with_nan_as_zero(rewriter, result) : result);
  }
};

struct FuseRepeatedHeads {
  static constexpr std::string_view description =
      "Attention shares key and value heads that were repeated for it";
  static constexpr auto pattern = detail::attention_by_head;

  static bool rewrite(Call<op::Attention> attention, Rewriter& rewriter) {
    std::vector<Node> operands = attention.inputs().to_vector();
    operands[1] = detail::without_repeated_heads(rewriter, operands[1]);
    operands[2] = detail::without_repeated_heads(rewriter, operands[2]);
    if (!operands[1] || !operands[2] || equal(operands[1].shape()[1], operands[2].shape()[1]) != Truth::yes)
      return rewriter.decline("key and value heads are not repeated alike");
    op::Attention shared = *attention;
    shared.q_num_heads = shared.kv_num_heads = std::nullopt;  // operands of rank 4 say them
    return rewriter.replace(rewriter.element(rewriter.call(shared, operands), 0));
  }
};

/// It leaves alone an Attention that is causal or has a window, queries that may come with no new keys, and
/// joined keys or values that are not an output of the model, or whose elements another call reads.
struct FuseCache {
  static constexpr std::string_view description = "Attention joins new keys and values to their past itself";
  static constexpr auto keys = bind<"keys">(call<op::Concat>(any<>, any<>));
  static constexpr auto values = bind<"values">(call<op::Concat>(any<>, any<>));
  static constexpr auto pattern =
      element(bind<"attention">(
                  call<op::Attention>(any<>(has_rank(4)), keys, values, or_absent(any<>)).where(used_once)),
              0);
  static constexpr auto takes = names<"attention", "keys", "values">;

  static bool rewrite(Call<op::Attention> attention, Call<op::Concat> key, Call<op::Concat> value,
                      Rewriter& rewriter) {
    if (attention->is_causal || graft::detail::ops::has_window(*attention))
      return rewriter.decline("a past would move the positions of the queries");
    if (!detail::is_cache(key, attention) || !detail::is_cache(value, attention))
      return rewriter.decline("the keys or values are not joined for this call and an output alone");
    const auto is_as_long = [&](std::size_t part) {
      return equal(key.input(part).shape()[2], value.input(part).shape()[2]) == Truth::yes;
    };
    if (!is_as_long(0) && !is_as_long(1)) return rewriter.decline("the two pasts may differ in length");
    const Dim added = key.input(1).shape()[2];
    if (at_most(1, added) != Truth::yes && equal(added, attention.input(0).shape()[2]) != Truth::yes)
      return rewriter.decline("there may be no new keys, which ONNX Runtime refuses");
    const std::vector<Node> operands{attention.input(0), key.input(1), value.input(1),
                                     attention.input(3), key.input(0), value.input(0)};
    const Node fused = rewriter.call(*attention, operands);
    detail::measure_by_parts(rewriter, key);
    detail::measure_by_parts(rewriter, value);
    rewriter.replace(rewriter.element(fused, 0));
    rewriter.replace(key, rewriter.element(fused, 1));
    return rewriter.replace(value, rewriter.element(fused, 2));
  }
};

struct FuseHeadSplitting {
  static constexpr std::string_view description =
      "Attention and RotaryEmbedding split and merge their own heads";
  static constexpr auto result = bind<"result">(
      element(bind<"attention">(call<op::Attention>(any<>(has_rank(4)), any<>, any<>, rest<>)), 0));
  static constexpr auto guarded = call<op::Where>(call<op::IsNaN>(result).where(used_once), 0, any<"result">);
  static constexpr auto pattern =
      call<op::Transpose, op::Reshape>(either(result, guarded).where(used_once), rest<>);

  static bool rewrite(Node root, Node by_head, Call<op::Attention> attention, Rewriter& rewriter) {
    const auto needs_heads = [&](Node user) {
      const auto item = user.as<op::TupleGetItem>();
      return user != by_head && (!item || item->index == 0);
    };
    if (by_head.use_count() > 2 || detail::any_user(attention, needs_heads))
      return rewriter.decline("the result is needed by head too");
    detail::View wanted{root.input(0)};
    detail::View found = wanted;
    if (!wanted.transpose({0, 2, 1, 3}) || !found.follow(root) || wanted.runs != found.runs)
      return rewriter.decline("the result's heads are not merged");
    std::vector<Node> operands = attention.inputs().to_vector();
    if (detail::is_view_of_cache(operands[1])) return rewriter.decline("the cache must be taken in first");
    for (std::size_t i = 0; i < 3; ++i) {
      // Only a file needs keys and values that are inputs to have the layout of the queries.
      if (i > 0 && operands[i].is<Parameter>() && detail::is_never_saved(root.graph())) continue;
      operands[i] = detail::with_heads_merged(rewriter, operands[i]);
      if (!operands[i]) return rewriter.decline("an operand was not split into heads");
    }
    op::Attention merged = *attention;
    merged.q_num_heads = attention.input(0).shape()[1].constant();
    merged.kv_num_heads = attention.input(1).shape()[1].constant();
    if (!merged.kv_num_heads || !attention.input(1).shape().has_rank(4))
      return rewriter.decline("the number of key heads is not known");
    const Node fused = rewriter.call(merged, operands);
    Node result = rewriter.element(fused, 0);
    if (root.input(0).is<op::Where>()) result = detail::with_nan_as_zero(rewriter, result);
    result = detail::reshaped_by_constant(rewriter, result, root.shape());
    if (!result) return false;
    rewriter.replace(result);
    for (const Use& use : attention.users()) {
      if (use.user != by_head)
        rewriter.replace(use.user, rewriter.element(fused, use.user.as<op::TupleGetItem>()->index));
    }
    return true;
  }
};

}  // namespace graft::passes
