#pragma once

#include <graft/eval/indexing.hpp>
#include <graft/eval/matrix.hpp>
#include <graft/eval/movement.hpp>
#include <graft/eval/normalization.hpp>
#include <graft/ops/attention.hpp>

namespace graft {
namespace detail::eval {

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

/// What the positions of queries and keys add to the scores, as f64[batch, 1, queries, keys].
inline Tensor positional_bias(const op::Attention& op, const Extents& scores, Inputs x) {
  const std::int64_t queries = scores[2], keys = scores[3];
  const Extents lengths = x[6] ? integers(x[6]) : Extents{keys};
  return make_tensor<double>({std::ssize(lengths), 1, queries, keys}, [&](double* out) {
    for (const std::int64_t length : lengths) {
      if (length < 0 || length > keys) fail("a length of ", length, " does not fit ", keys, " keys");
      const std::int64_t first_position = x[4] ? x[4].extents()[2] : x[6] ? length - queries : 0;
      for (std::int64_t query = 0; query < queries; ++query) {
        const auto [begin, end] = visible_keys(op, first_position + query, length);
        for (std::int64_t key = 0; key < keys; ++key) *out++ = key >= begin && key < end ? 0 : -HUGE_VAL;
      }
    }
  });
}

/// All that is added to the scores, in f64.
inline Tensor attention_bias(const op::Attention& op, const Extents& scores, Inputs x) {
  const Tensor mask = x[3] ? mask_as_bias(x[3], scores) : Tensor::scalar(0.0);
  return op.is_causal || has_window(op) || x[6] ? combine<Plus>(mask, positional_bias(op, scores, x)) : mask;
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

/// The weights, with zeros for those rows of NaN that `rule` asks for. A softmax makes a row NaN throughout.
inline Tensor with_nan_rows_zeroed(op::NanWeights rule, const Tensor& weights, const Tensor& masked,
                                   const Tensor& bias) {
  std::vector<double> values = weights.to_vector<double>();
  const auto is_nan = [](double weight) { return std::isnan(weight); };
  if (rule == op::NanWeights::kept || std::none_of(values.begin(), values.end(), is_nan)) return weights;
  const std::vector<double> scores = masked.to_vector<double>();
  const std::vector<double> added = expanded(bias, weights.extents()).to_vector<double>();
  const std::int64_t keys = weights.extents().back();
  const auto hides_all = [&](const double* row) { return std::count(row, row + keys, -HUGE_VAL) == keys; };
  for (std::int64_t row = 0; row < std::ssize(values); row += keys) {
    double* first = values.data() + row;
    if (is_nan(*first) &&
        (rule == op::NanWeights::zero || hides_all(added.data() + row) || hides_all(scores.data() + row)))
      std::fill_n(first, keys, 0);
  }
  return cast(Tensor::of(weights.extents(), values), weights.element_type());
}

}  // namespace detail::eval

namespace op {

inline std::vector<Tensor> evaluate(const Attention& op, Inputs x) {
  const Type types = result_type(op, x);
  const ElementType type = x[0].element_type();
  if (!is_floating(type)) detail::eval::fail_element_type(type);
  if (op.qk_matmul_output_mode < 0 || op.qk_matmul_output_mode > 3)
    detail::fail("qk_matmul_output_mode cannot be ", op.qk_matmul_output_mode);
  const Tensor query = detail::eval::widened(detail::eval::split_into_heads(x[0], op.q_num_heads));
  const Tensor key = detail::eval::after_past(x[4], detail::eval::split_into_heads(x[1], op.kv_num_heads));
  const Tensor value = detail::eval::after_past(x[5], detail::eval::split_into_heads(x[2], op.kv_num_heads));
  const auto shared = [&](const Tensor& tensor) {
    return detail::eval::shared_among(tensor, query.extents()[1], query.element_type());
  };

  Extents extents = detail::eval::extents_of(types.members()[3]);
  const float scale = op.scale.value_or(1 / std::sqrt(static_cast<float>(query.extents()[3])));
  const Tensor scores = detail::eval::scaled(
      detail::eval::matrix_product(query, detail::eval::swapped_factor(shared(key), true), extents), scale);
  const auto cap = [&](double score) { return op.softcap * std::tanh(score / op.softcap); };
  const Tensor capped = op.softcap > 0 ? detail::eval::map_doubles(scores, cap) : scores;
  const Tensor bias = detail::eval::cast(detail::eval::attention_bias(op, extents, x), scores.element_type());
  const Tensor masked = detail::eval::combine<detail::eval::Plus>(capped, bias);
  const Tensor weights = detail::eval::with_nan_rows_zeroed(
      op.nan_weights, detail::eval::softmax(masked, 3, false, false), masked, bias);
  extents[3] = value.extents()[3];
  const Tensor output =
      detail::eval::cast(detail::eval::matrix_product(weights, shared(value), extents), type);
  const std::array stages{scores, capped, masked, weights};
  return {detail::eval::joined_heads(output, detail::eval::extents_of(types.members()[0])), key, value,
          detail::eval::cast(stages[static_cast<std::size_t>(op.qk_matmul_output_mode)], type)};
}

inline Tensor evaluate(const RotaryEmbedding& op, Inputs x) {
  result_type(op, x);
  const Tensor heads =
      detail::eval::cast(detail::eval::split_into_heads(x[0], op.num_heads), ElementType::f64);
  Extents extents = heads.extents();
  const std::int64_t head_size = extents[3];
  const std::int64_t pairs = extents[3] =
      (op.rotary_embedding_dim != 0 ? op.rotary_embedding_dim : head_size) / 2;
  const Tensor cosines = detail::eval::rotation_table(x[1], x[3], extents);
  const Tensor sines = detail::eval::rotation_table(x[2], x[3], extents);
  const Tensor rotated = detail::eval::make_tensor<double>(heads.extents(), [&](double* out) {
    const double* in = detail::eval::elements<double>(heads);
    const double* cosine = detail::eval::elements<double>(cosines);
    const double* sine = detail::eval::elements<double>(sines);
    std::copy_n(in, heads.size(), out);
    for (std::int64_t i = 0; i < std::ssize(cosines); ++i) {
      const std::int64_t first = i / pairs * head_size + i % pairs * (op.interleaved ? 2 : 1);
      const std::int64_t second = first + (op.interleaved ? 1 : pairs);
      out[first] = cosine[i] * in[first] - sine[i] * in[second];
      out[second] = sine[i] * in[first] + cosine[i] * in[second];
    }
  });
  return detail::eval::joined_heads(detail::eval::cast(rotated, x[0].element_type()), x[0].extents());
}

}  // namespace op
}  // namespace graft
