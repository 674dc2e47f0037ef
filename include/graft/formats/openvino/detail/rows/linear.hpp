#pragma once

// Matrix products, attention, softmax and normalisation.

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/attention.hpp>
#include <graft/ops/einsum.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/local_normalization.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/ov/attention.hpp>

namespace graft::openvino {
namespace detail {

inline bool encode_softmax(Encoding& out) {
  const Shape& shape = out.operand(0).shape();
  const std::int64_t axis = out.attributes<op::Softmax>().axis;
  Layer& layer = out.plain();
  // Version 1 has no negative axis.
  if (axis < 0 && !shape.has_rank()) layer.version = 8;
  if (axis < 0 && layer.version == 1) layer.set("axis", normalize_axis(axis, shape.rank()));
  return true;
}

/// Version 1 takes the data third, though some converters wrote it first.
inline Node decode_batch_normalization(Decoding& in) {
  const auto attributes = in.attributes<op::BatchNormalization>();
  const bool is_data_third = in.version() == 1 && !in.input(2).shape().has_rank(1);
  std::vector<Node> operands = in.inputs();
  if (is_data_third) std::rotate(operands.begin(), operands.begin() + 2, operands.begin() + 3);
  return in.call(*attributes, operands);
}

inline bool encode_batch_normalization(Encoding& out) {
  if (out.operand(0).shape().has_rank(1) || !encode_of_one_type(out)) return false;
  Layer& layer = out.last_layer();
  const auto first = layer.inputs.begin();
  if (layer.version == 1) std::rotate(first, first + 1, first + 3);
  return true;
}

/// The layer broadcasts the axes before the last two, where the node type shares heads among groups.
inline bool has_plain_heads(Node query, Node key, Node value) {
  const auto is_like_query = [&](Node other) {
    return other.shape().has_rank(4) && equal(other.shape()[1], query.shape()[1]) == Truth::yes;
  };
  return is_like_query(query) && is_like_query(key) && is_like_query(value);
}

/// Nor does the node type repeat a batch of one, or let the mask widen the result.
inline bool broadcasts_nothing(const Decoding& in, Node mask) {
  const auto is_single = [&](std::size_t input) { return in.input(input).shape()[0].is(1); };
  const auto may_widen = [&](std::int64_t axis) {
    return std::ssize(mask.shape().dims()) >= -axis && in.input(0).shape()[axis].is(1) &&
           mask.shape()[axis].constant().value_or(1) != 1;
  };
  return has_plain_heads(in.input(0), in.input(1), in.input(2)) && is_single(0) == is_single(1) &&
         is_single(0) == is_single(2) &&
         (!mask || (mask.shape().dims().size() <= 4 && !may_widen(-3) && !may_widen(-4)));
}

/// The layer repeats a mask of one column, where the node type hides the keys past its end. The writer takes
/// the Expand out again.
inline Node mask_for_every_key(Decoding& in, Node mask) {
  const Dim columns = mask.shape()[-1];
  if (equal(columns, in.input(1).shape()[2]) == Truth::yes || equal(columns, 1) == Truth::no) return mask;
  return in.call<op::Expand>(mask,
                             in.call<op::Gather>(in.call<op::Shape>(in.input(1)), Tensor::list(Extents{2})));
}

inline Node mask_of_layer(Node mask) {
  const bool is_repeated = mask.is<op::Expand>() && mask.spelling().format.empty() &&
                           mask.input(1).shape() == Shape{1} && mask.input(0).shape().dims().size() >= 2;
  return is_repeated ? mask.input(0) : mask;
}

/// A causal layer ignores its mask, and a scalar 0 stands for none.
inline Node mask_in_use(const Decoding& in) {
  const Node mask = in.data().get("causal", false) ? Node() : in.optional_input(3);
  const bool is_none =
      mask && mask.shape().has_rank(0) && is_floating(mask.element_type()) && in.number(3) == 0;
  return is_none ? Node() : mask;
}

/// Empty for a layer that only `decode_scaled_attention` may read.
inline Node decode_attention(Decoding& in) {
  op::Attention attention{.is_causal = in.data().get("causal", false)};
  const Node mask = mask_in_use(in);
  if (in.inputs().size() > 5 || (mask && mask.shape().dims().size() < 2) || !broadcasts_nothing(in, mask))
    return {};
  if (in.optional_input(4)) {
    if (!in.number(4)) return {};
    attention.scale = static_cast<float>(*in.number(4));
  }
  std::vector<Node> operands{in.input(0), in.input(1), in.input(2)};
  if (mask) operands.push_back(mask_for_every_key(in, mask));
  return in.element(in.call(attention, operands), 0);
}

inline Node decode_scaled_attention(Decoding& in) {
  if (in.inputs().size() > 5) return in.decline("with a sink");
  if (const Node mask = mask_in_use(in); mask && mask.shape().dims().size() < 2)
    return in.decline("with a mask that may have fewer than two axes");
  return in.plain();
}

inline bool is_only_first_result_used(Node call) {
  const std::vector<Use> uses = call.users();
  return std::all_of(uses.begin(), uses.end(), [](const Use& use) {
    return use.user.is<op::TupleGetItem>() && use.user.as<op::TupleGetItem>()->index == 0;
  });
}

inline bool encode_attention(Encoding& out) {
  const op::Attention& attention = out.attributes<op::Attention>();
  const Node mask = out.operand(3);
  const bool has_more = attention.softcap != 0 || graft::detail::ops::has_window(attention) ||
                        attention.nan_weights != op::NanWeights::zero_if_masked || out.operand(4) ||
                        out.operand(5) || out.operand(6) || !is_only_first_result_used(out.node());
  if (has_more || !has_plain_heads(out.operand(0), out.operand(1), out.operand(2))) return false;
  if (!is_floating(out.operand(0).element_type()) ||
      (mask && (attention.is_causal || mask.shape().dims().size() < 2)))
    return false;
  if (mask && equal(mask.shape()[-1], out.operand(1).shape()[2]) == Truth::no) return false;
  std::vector<Input> inputs{out.operand(0), out.operand(1), out.operand(2)};
  if (mask || attention.scale)
    inputs.push_back(mask ? Input(mask_of_layer(mask)) : Input(scalar_like_data(out, 0)));
  if (attention.scale) inputs.emplace_back(scalar_like_data(out, *attention.scale));
  out.add("ScaledDotProductAttention", 13, std::move(inputs), out.node().type().members()[0])
      .set("causal", attention.is_causal);
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::MatMul>{
    .name = "MatMul", .differences = {fixed("transpose_a", "false"), fixed("transpose_b", "false")}};

template <>
inline constexpr Row row<op::TransposedMatMul>{.name = "MatMul"};

template <>
inline constexpr Row row<op::Einsum>{.name = "Einsum", .versions = {7}};

template <>
inline constexpr Row row<op::Softmax>{.name = "SoftMax",
                                      .versions = {1, 8},
                                      .differences = {defaulted("axis", "1")},
                                      .encode = detail::encode_softmax};

template <>
inline constexpr Row row<op::LogSoftmax>{
    .name = "LogSoftmax", .versions = {5}, .differences = {defaulted("axis", "1")}};

template <>
inline constexpr Row row<op::BatchNormalization>{.name = "BatchNormInference",
                                                 .versions = {1, 5},
                                                 .differences = {ignored("momentum")},
                                                 .decode = detail::decode_batch_normalization,
                                                 .encode = detail::encode_batch_normalization};

template <>
inline constexpr Row row<op::GroupNormalization>{
    .name = "GroupNormalization", .versions = {12}, .differences = {ignored("stash_type")}};

template <>
inline constexpr Row row<op::Attention>{.name = "ScaledDotProductAttention",
                                        .versions = {13},
                                        .decode = detail::decode_attention,
                                        .encode = detail::encode_attention};

template <>
inline constexpr Row row<op::ov::ScaledDotProductAttention>{
    .name = "ScaledDotProductAttention", .versions = {13}, .decode = detail::decode_scaled_attention};

}  // namespace graft::openvino
