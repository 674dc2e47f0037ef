#pragma once

// Channels-last layers as those that have GEMM kernels. Simplifying then cancels the transposes between them.

#include <graft/ir/any_op.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ir/manager.hpp>
#include <graft/ir/model.hpp>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/channels_last.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/shape.hpp>

namespace graft::detail {

inline Node named_like(Node layer, Node original) {
  layer.set_name(original.name());
  layer.set_label(original.label());
  return layer;
}

inline Node between_transposes(const AnyOp& channels_first, Node call, const ImageOrder& weight_order = {}) {
  Builder builder(call.graph());
  const auto reordered = [&](Node image, const ImageOrder& order) -> Node {
    return builder.call(op::Transpose{{order.begin(), order.end()}}, image);
  };
  std::vector<Node> operands = call.inputs().to_vector();
  operands[0] = reordered(operands[0], to_channels_first);
  if (operands.size() > 1) operands[1] = reordered(operands[1], weight_order);
  const Node layer = builder.call_erased(channels_first.info(), channels_first.erased(), operands);
  return reordered(named_like(layer, call), to_channels_last);
}

/// No node unless the weights' shape is static.
inline Node as_matrix_product(Call<op::FullyConnected> call) {
  const auto weights = call.input(1).shape().extents();
  if (!weights || element_count(*weights) == 0) return {};
  Builder builder(call.graph());
  const auto reshaped = [&](Node value, const Extents& sizes) -> Node {
    return value ? builder.call<op::Reshape>(value, Tensor::list(sizes)) : Node();
  };
  const Node bias = reshaped(call.input(2), {-1});
  if (!call->keep_num_dims || call.shape().has_rank(2)) {
    const Node rows = reshaped(call.input(0), {-1, weights->back()});
    return named_like(builder.call(op::Gemm{.trans_b = true}, rows, call.input(1), bias), call);
  }
  const Node product =
      named_like(builder.call<op::MatMul>(call.input(0), builder.call<op::Transpose>(call.input(1))), call);
  return bias ? builder.call<op::Add>(product, bias) : product;
}

/// No node for a call that stays.
inline Node as_channels_first(Node call) {
  if (const auto conv = call.as<op::ChannelsLastConv>())
    return between_transposes(as_conv(*conv, conv->group), call, to_channels_first);
  if (const auto conv = call.as<op::ChannelsLastDepthwiseConv>()) {
    const auto channels = call.input(0).shape()[3].constant();
    return channels ? between_transposes(as_conv(*conv, *channels), call, last_axis_first) : Node();
  }
  if (const auto pool = call.as<op::ChannelsLastMaxPool>())
    return between_transposes(with_window_of<op::MaxPool>(*pool), call);
  if (const auto pool = call.as<op::ChannelsLastAveragePool>())
    return between_transposes(with_window_of<op::AveragePool>(*pool), call);
  return call.is<op::FullyConnected>() ? as_matrix_product(call.as<op::FullyConnected>()) : Node();
}

inline void use_channels_first(Model& model) {
  for_each_node(model.graph(), [](Node node) {
    if (node.use_count() == 0 || node.is_interpreted()) return;
    if (const Node twin = as_channels_first(node)) FuncGraphManager::manage(node.graph()).replace(node, twin);
  });
}

}  // namespace graft::detail
