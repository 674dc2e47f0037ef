#pragma once

#include <graft/eval/indexing.hpp>
#include <graft/eval/matrix.hpp>
#include <graft/eval/movement.hpp>
#include <graft/eval/normalization.hpp>
#include <graft/ops/attention.hpp>

namespace graft {
namespace detail {

/// As [batch, heads, sequence, head size].
inline Tensor split_into_heads(const Tensor& tensor, std::optional<std::int64_t> heads) {
  if (tensor.rank() == 4) return tensor;
  const Extents sizes = *shape_by_head(Shape(tensor.extents()), heads).extents();
  return transposed(tensor.reshaped({sizes[0], sizes[2], sizes[1], sizes[3]}), {0, 2, 1, 3});
}

/// The inverse, for a result of these extents.
inline Tensor joined_heads(const Tensor& tensor, const Extents& extents) {
  return extents.size() == 4 ? tensor : transposed(tensor, {0, 2, 1, 3}).reshaped(extents);
}

inline Tensor after_past(const Tensor& past, const Tensor& recent) {
  const std::array parts{past, recent};
  return past ? evaluate(op::Concat{2}, Inputs(parts)) : recent;
}

/// Keys or values in the wide `type`, with each head repeated for the query heads that share it.
inline Tensor shared_among(const Tensor& tensor, std::int64_t heads, ElementType type) {
  Extents sources = first_axes(static_cast<std::size_t>(heads));
  for (std::int64_t& source : sources) source = source * tensor.extents()[1] / heads;
  return cast(take(tensor, 1, sources), type);
}

/// What a mask adds to the scores, in f64. Keys past its end take no part.
inline Tensor mask_as_bias(const Tensor& mask, const Extents& scores) {
  Tensor bias = cast(mask, ElementType::f64);
  if (mask.element_type() == ElementType::boolean)
    bias = map_as<double>(bias, [](double allowed) { return allowed != 0 ? 0 : -HUGE_VAL; });
  if (bias.rank() > 0 && bias.extents().back() < scores[3]) {
    const std::int64_t size = bias.extents().back();
    bias = take(bias, bias.rank() - 1, padded_indices(size, 0, scores[3] - size, op::PadMode::constant),
                Tensor::scalar(-HUGE_VAL));
  }
  if (!broadcasts_into(Shape(bias.extents()), Shape(scores)))
    fail("a mask of ", mask.describe(), " does not fit scores of shape ", Shape(scores));
  return bias;
}

/// A row for each count, which lets that many keys take part.
inline Tensor bias_for_prefixes(const Extents& counts, const Extents& extents) {
  return make_tensor<double>(extents, [&](double* out) {
    for (const std::int64_t count : counts) {
      for (std::int64_t key = 0; key < extents.back(); ++key) *out++ = key < count ? 0 : -HUGE_VAL;
    }
  });
}

inline Tensor masked_scores(const op::Attention& op, Tensor scores, Inputs x) {
  const Extents extents = scores.extents();
  const auto add = [&](const Tensor& bias) {
    scores = combine<Plus>(scores, cast(bias, scores.element_type()));
  };
  if (x[3]) add(mask_as_bias(x[3], extents));
  if (op.is_causal) {
    Extents counts = first_axes(static_cast<std::size_t>(extents[2]));
    for (std::int64_t& count : counts) count += 1 + (x[4] ? x[4].extents()[2] : 0);
    add(bias_for_prefixes(counts, {extents[2], extents[3]}));
  }
  if (x[6]) add(bias_for_prefixes(integers(x[6]), {extents[0], 1, 1, extents[3]}));
  return scores;
}

/// Cosines or sines as f64[batch, heads, sequence, pairs].
inline Tensor rotation_table(const Tensor& table, const Tensor& positions, const Extents& extents) {
  const std::array operands{table, positions};
  const Tensor rows = positions ? evaluate(op::Gather{}, Inputs(operands)) : table;
  const Extents& sizes = rows.extents();
  if (rows.rank() != 3 || sizes[2] != extents[3] ||
      !broadcasts_into(Shape(sizes), {extents[0], extents[2], extents[3]}))
    fail("a table of ", rows.describe(), " does not fit ", Shape{extents[0], extents[2], extents[3]});
  return expanded(cast(rows, ElementType::f64).reshaped({sizes[0], 1, sizes[1], sizes[2]}), extents);
}

/// A query that may see no key gives zeros, as the operator's errata say.
inline Tensor without_masked_rows(const Tensor& weights, const Tensor& masked) {
  std::vector<double> values = weights.to_vector<double>();
  const std::vector<double> scores = masked.to_vector<double>();
  const auto is_hidden = [](double score) { return std::isinf(score) && score < 0; };
  const std::int64_t keys = weights.extents().back();
  for (std::int64_t row = 0; row < std::ssize(values); row += keys) {
    if (std::all_of(scores.begin() + row, scores.begin() + row + keys, is_hidden))
      std::fill_n(values.begin() + row, keys, 0);
  }
  return cast(Tensor::of(weights.extents(), values), weights.element_type());
}

}  // namespace detail

namespace op {

inline std::vector<Tensor> evaluate(const Attention& op, Inputs x) {
  const Type types = result_type(op, x);
  const ElementType type = x[0].element_type();
  if (!is_floating(type)) detail::fail_element_type(type);
  if (op.qk_matmul_output_mode < 0 || op.qk_matmul_output_mode > 3)
    detail::fail("qk_matmul_output_mode cannot be ", op.qk_matmul_output_mode);
  const Tensor query = detail::widened(detail::split_into_heads(x[0], op.q_num_heads));
  const Tensor key = detail::after_past(x[4], detail::split_into_heads(x[1], op.kv_num_heads));
  const Tensor value = detail::after_past(x[5], detail::split_into_heads(x[2], op.kv_num_heads));
  const auto shared = [&](const Tensor& tensor) {
    return detail::shared_among(tensor, query.extents()[1], query.element_type());
  };

  Extents extents = detail::extents_of(types.members()[3]);
  const float scale = op.scale.value_or(1 / std::sqrt(static_cast<float>(query.extents()[3])));
  const Tensor scores = detail::scaled(
      detail::matrix_product(query, detail::swapped_factor(shared(key), true), extents), scale);
  const Tensor masked = detail::masked_scores(op, scores, x);
  const auto cap = [&](double score) { return op.softcap * std::tanh(score / op.softcap); };
  const Tensor capped = op.softcap > 0 ? detail::map_doubles(masked, cap) : masked;
  const Tensor weights = detail::without_masked_rows(detail::softmax(capped, 3, false, false), masked);
  extents[3] = value.extents()[3];
  const Tensor output = detail::cast(detail::matrix_product(weights, shared(value), extents), type);
  const std::array stages{scores, masked, capped, weights};
  return {detail::joined_heads(output, detail::extents_of(types.members()[0])), key, value,
          detail::cast(stages[static_cast<std::size_t>(op.qk_matmul_output_mode)], type)};
}

inline Tensor evaluate(const RotaryEmbedding& op, Inputs x) {
  result_type(op, x);
  const Tensor heads = detail::cast(detail::split_into_heads(x[0], op.num_heads), ElementType::f64);
  Extents extents = heads.extents();
  const std::int64_t head_size = extents[3];
  const std::int64_t pairs = extents[3] =
      (op.rotary_embedding_dim != 0 ? op.rotary_embedding_dim : head_size) / 2;
  const Tensor cosines = detail::rotation_table(x[1], x[3], extents);
  const Tensor sines = detail::rotation_table(x[2], x[3], extents);
  const Tensor rotated = detail::make_tensor<double>(heads.extents(), [&](double* out) {
    const double* in = detail::elements<double>(heads);
    const double* cosine = detail::elements<double>(cosines);
    const double* sine = detail::elements<double>(sines);
    std::copy_n(in, heads.size(), out);
    for (std::int64_t i = 0; i < std::ssize(cosines); ++i) {
      const std::int64_t first = i / pairs * head_size + i % pairs * (op.interleaved ? 2 : 1);
      const std::int64_t second = first + (op.interleaved ? 1 : pairs);
      out[first] = cosine[i] * in[first] - sine[i] * in[second];
      out[second] = sine[i] * in[first] + cosine[i] * in[second];
    }
  });
  return detail::joined_heads(detail::cast(rotated, x[0].element_type()), x[0].extents());
}

}  // namespace op
}  // namespace graft
