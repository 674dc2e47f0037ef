#pragma once

// What computing a call would take. A few bytes of attributes can ask for hours, though the result is small.

#include <algorithm>
#include <graft/ops.hpp>
#include <string_view>
#include <vector>

namespace graft::detail {

/// Estimates, in doubles so that nothing overflows.
struct FoldingCost {
  /// Multiply-adds, or comparisons.
  double steps = 0;
  /// Elements held on the way, other than copies of the operands and the result.
  double scratch = 0;
};

/// A size of 0 counts as 1, since evaluators may still walk the other axes of an empty tensor.
inline double length_of(const Dim& size) {
  return static_cast<double>(std::max<std::int64_t>(size.constant().value_or(1), 1));
}

inline double bulk_of(std::span<const Dim> sizes) {
  double bulk = 1;
  for (const Dim& size : sizes) bulk *= length_of(size);
  return bulk;
}

inline double bulk_of(Node tensor) { return bulk_of(tensor.shape().dims()); }

/// The bulk of the empty tensors in a type.
inline double empty_bulk_of(const Type& type) {
  double bulk = type.shape().element_count().is(0) ? bulk_of(type.shape().dims()) : 0;
  for (const Type& member : type.members()) bulk += empty_bulk_of(member);
  return bulk;
}

/// Empty if the call has no such list.
inline Shape listed_attribute(Node call, std::string_view name) {
  for (const Attribute& attribute : call.attributes()) {
    const auto* list = std::get_if<Extents>(&attribute.value);
    if (attribute.name == name && list != nullptr) return Shape(*list);
  }
  return {};
}

inline FoldingCost product_cost(Node call, std::size_t weights_at = 1) {
  const Shape& right = call.input(weights_at).shape();
  return {bulk_of(call) / length_of(call.shape()[-1]) * length_of(right[-1]) * length_of(right[-2])};
}

inline FoldingCost convolution_cost(Node call, const ConvolutionLayout& layout, std::size_t weights_at = 1) {
  const Node image = layout.is_transposed ? call.input(0) : call;
  const Node weights = call.input(weights_at);
  const double places = bulk_of(image) / length_of(image.shape()[layout.channel_axis]);
  const double taps =
      bulk_of(weights) / length_of(weights.shape()[0]) / length_of(weights.shape()[layout.channel_axis]);
  return {places * bulk_of(weights), places * taps};
}

inline FoldingCost pooling_cost(Node call, std::int64_t channel_axis) {
  const double steps = bulk_of(call) * bulk_of(listed_attribute(call, "kernel_shape").dims());
  return {steps, steps / length_of(call.shape()[channel_axis])};
}

inline FoldingCost attention_cost(Node call) {
  const Shape& scores = call.type().members().at(3).shape();
  const double steps =
      bulk_of(scores.dims()) * (length_of(call.input(0).shape()[-1]) + length_of(call.input(2).shape()[-1]));
  return {steps, steps / length_of(scores[2])};
}

inline FoldingCost einsum_cost(Call<op::Einsum> call) {
  const auto labels = parse_einsum(call->equation, call.inputs());
  std::string seen;
  double steps = 1;
  for (const char label : labels ? join(labels->inputs, "") : "") {
    if (seen.find(label) != std::string::npos) continue;
    seen += label;
    steps *= length_of(einsum_label_size(*labels, label, call.inputs()));
  }
  return {steps, call.inputs().size() > 2 ? steps : 0};
}

/// Each row of the input meets all the weights.
inline FoldingCost recurrence_cost(Node call) {
  double weights = 0;
  for (const Node operand : call.inputs().after(1)) weights += operand ? bulk_of(operand) : 0;
  return {bulk_of(call.input(0)) / length_of(call.input(0).shape()[-1]) * weights};
}

/// Where axes change one at a time, one may grow before another shrinks.
inline FoldingCost resizing_cost(Node call) {
  const Shape before = listed_attribute(call, "pads_begin");
  const Shape after = listed_attribute(call, "pads_end");
  double largest = 1;
  for (std::int64_t axis = 0; axis < std::ssize(call.shape().dims()); ++axis) {
    const auto pad = [&](const Shape& pads) {
      return pads[axis].is(0) || pads[axis].is_unknown() ? 0 : length_of(pads[axis]);
    };
    largest *= std::max(length_of(call.input(0).shape()[axis]) + pad(before) + pad(after),
                        length_of(call.shape()[axis]));
  }
  return {largest, largest - std::max(bulk_of(call.input(0)), bulk_of(call))};
}

template <class... Ops>
bool computes_one_of(Node call) {
  return ((real_type_id(call) == type_id<Ops>) || ...);
}

/// Nothing for a call that holds no product of matrices.
inline FoldingCost multiplying_cost(Node call) {
  using namespace op;
  if (computes_one_of<MatMul, TransposedMatMul, Gemm, BatchedGemm, FullyConnected, MatMulInteger>(call))
    return product_cost(call);
  if (computes_one_of<QLinearMatMul>(call)) return product_cost(call, 3);
  if (computes_one_of<QLinearConv>(call)) return convolution_cost(call, convolution_layout<Conv>, 3);
  if (computes_one_of<Conv, ConvInteger, ov::BinaryConvolution>(call))
    return convolution_cost(call, convolution_layout<Conv>);
  if (computes_one_of<ConvTranspose>(call)) return convolution_cost(call, convolution_layout<ConvTranspose>);
  if (computes_one_of<ChannelsLastConv, ChannelsLastDepthwiseConv>(call))
    return convolution_cost(call, convolution_layout<ChannelsLastConv>);
  if (computes_one_of<ChannelsLastConvTranspose>(call))
    return convolution_cost(call, convolution_layout<ChannelsLastConvTranspose>);
  if (computes_one_of<RNN, GRU, LSTM, ov::RNNCell, ov::GRUCell, ov::LSTMCell, ov::RNNSequence,
                      ov::GRUSequence, ov::LSTMSequence>(call))
    return recurrence_cost(call);
  if (call.is<Attention>()) return attention_cost(call);
  if (const auto einsum = call.as<Einsum>()) return einsum_cost(einsum);
  return {};
}

/// Nothing for the node types whose work is in proportion to their operands and results.
inline FoldingCost operator_cost(Node call) {
  using namespace op;
  if (const FoldingCost cost = multiplying_cost(call); cost.steps > 0) return cost;
  if (computes_one_of<MaxPool, AveragePool, LpPool>(call)) return pooling_cost(call, 1);
  if (computes_one_of<ChannelsLastMaxPool, ChannelsLastAveragePool>(call)) return pooling_cost(call, -1);
  if (computes_one_of<Pad, Resize, Upsample, Resize10, op::tflite::Resize, ov::Interpolate1,
                      ov::Interpolate4>(call))
    return resizing_cost(call);
  if (const auto norm = call.as<LRN>())
    return {bulk_of(call) * std::min(length_of(norm->size), length_of(call.shape()[1]))};
  if (const auto proposal = call.as<ov::Proposal>())
    return {bulk_of(call.input(0)) * length_of(proposal->post_nms_topn)};
  return {};
}

/// For a call whose operands and results have static shapes.
inline FoldingCost folding_cost(Node call) {
  FoldingCost cost = operator_cost(call);
  cost.scratch += empty_bulk_of(call.type());
  for (const Node operand : call.inputs()) cost.scratch += operand ? empty_bulk_of(operand.type()) : 0;
  return cost;
}

}  // namespace graft::detail
