#pragma once

// Matrix products, softmax and batch normalisation.

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/einsum.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/normalization.hpp>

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
  Layer& layer = out.layers().back();
  const auto first = layer.inputs.begin();
  if (layer.version == 1) std::rotate(first, first + 1, first + 3);
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::MatMul>{
    .type = "MatMul", .differences = {fixed("transpose_a", "false"), fixed("transpose_b", "false")}};

template <>
inline constexpr Row row<op::TransposedMatMul>{.type = "MatMul"};

template <>
inline constexpr Row row<op::Einsum>{.type = "Einsum", .versions = {7}};

template <>
inline constexpr Row row<op::Softmax>{.type = "SoftMax",
                                      .versions = {1, 8},
                                      .differences = {defaulted("axis", "1")},
                                      .encode = detail::encode_softmax};

template <>
inline constexpr Row row<op::LogSoftmax>{
    .type = "LogSoftmax", .versions = {5}, .differences = {defaulted("axis", "1")}};

template <>
inline constexpr Row row<op::BatchNormalization>{.type = "BatchNormInference",
                                                 .versions = {1, 5},
                                                 .differences = {ignored("momentum")},
                                                 .decode = detail::decode_batch_normalization,
                                                 .encode = detail::encode_batch_normalization};

}  // namespace graft::openvino
