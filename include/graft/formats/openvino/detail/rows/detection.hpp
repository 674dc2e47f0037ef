#pragma once

#include <graft/formats/openvino/row.hpp>
#include <graft/ops/ov/detection.hpp>

namespace graft::openvino {
namespace detail {

/// A layer can leave out only its last inputs, so an omitted limit before those is written as 0.
inline std::vector<Input> suppression_inputs(Encoding& out) {
  std::vector<Node> operands = out.node().inputs().to_vector();
  while (!operands.back()) operands.pop_back();
  std::vector<Input> inputs;
  for (const Node operand : operands) {
    const ElementType type = inputs.size() == 2 ? ElementType::i64 : ElementType::f32;
    inputs.push_back(operand ? Input(operand) : Input(Tensor::filled(type, {}, 0)));
  }
  return inputs;
}

inline Node decode_old_suppression(Decoding& layer) {
  auto suppression = layer.attributes<op::ov::NonMaxSuppression1>();
  if (suppression && layer.version() == 1) suppression->output_type = ElementType::i64;
  return suppression ? layer.call(*suppression, layer.inputs()) : Node();
}

inline bool encode_old_suppression(Encoding& out) {
  Layer& layer = out.plain(suppression_inputs(out));
  if (out.node().element_type() != ElementType::i64) layer.version = out.version({3, 4});
  if (layer.version == 1) layer.data.erase("output_type");
  return true;
}

inline bool encode_suppression(Encoding& out) {
  out.plain(suppression_inputs(out));
  return true;
}

/// No opset has it, so it is NonMaxSuppression-5 with each table padded by the full count, and then cut to
/// it.
inline bool encode_padded_suppression(Encoding& out) {
  const std::vector<Type>& types = out.node().type().members();
  const auto rows = types[0].shape()[0].constant();
  if (!rows) return false;
  Layer& selection = out.plain(suppression_inputs(out));
  for (std::size_t i = 0; i < 2; ++i) selection.outputs[i] = Type(types[i].element_type(), {Dim(), 3});
  std::vector<Input> results{selection.output(0), selection.output(1), selection.output(2)};
  for (std::size_t i = 0; i < 2; ++i) {
    const Tensor filler = Tensor::filled(types[i].element_type(), {}, -1);
    const std::vector<Input> padding{results[i], Tensor::list(Extents{0, 0}), Tensor::list(Extents{*rows, 0}),
                                     filler};
    const Input padded = out.add("Pad", 1, padding, results[i].type()).set("pad_mode", "constant").output();
    const std::vector<Input> cut{padded, Tensor::list(Extents{0}), Tensor::list(Extents{*rows}),
                                 Tensor::list(Extents{1})};
    results[i] = out.add("StridedSlice", 1, cut, types[i]).set("begin_mask", 0).set("end_mask", 0).output();
  }
  out.set_results(std::move(results));
  out.count_as_one();
  return true;
}

inline Node decode_proposal(Decoding& layer) {
  auto proposal = layer.attributes<op::ov::Proposal>();
  if (proposal) proposal->with_scores = layer.version() == 4;
  return proposal ? layer.call(*proposal, layer.inputs()) : Node();
}

inline bool encode_proposal(Encoding& out) {
  out.plain().version = out.attributes<op::ov::Proposal>().with_scores ? 4 : 1;
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::ov::NonMaxSuppression1>{.name = "NonMaxSuppression",
                                                     .versions = {1, 3, 4},
                                                     .decode = detail::decode_old_suppression,
                                                     .encode = detail::encode_old_suppression};
template <>
inline constexpr Row row<op::ov::NonMaxSuppression5>{
    .name = "NonMaxSuppression", .versions = {5, 9}, .encode = detail::encode_suppression};
template <>
inline constexpr Row row<op::ov::NonMaxSuppressionIEInternal>{.name = "NonMaxSuppression",
                                                              .versions = {5},
                                                              .decode = never_read,
                                                              .encode = detail::encode_padded_suppression};
template <>
inline constexpr Row row<op::ov::Proposal>{.name = "Proposal",
                                           .versions = {1, 4},
                                           .differences = {ignored("with_scores")},
                                           .decode = detail::decode_proposal,
                                           .encode = detail::encode_proposal};

}  // namespace graft::openvino
