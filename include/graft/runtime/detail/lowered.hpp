#pragma once

#include <graft/ops/quantized.hpp>
#include <graft/runtime/detail/attention_node.hpp>
#include <graft/runtime/detail/quantized_nodes.hpp>

namespace graft::detail::fast {

/// The runtime's own node types.
using LoweredOps =
    TypeList<Elementwise, Linear, Pool, OverlapAdd, RecurrentSteps, Draw, NamedSizes, GroupedAttention,
             QuantizedElementwise, QuantizedLinear, QuantizedPool, Requantized>;

/// Null unless the call is of one of them.
inline const Lowered* as_lowered(Node call) {
  const Lowered* found = nullptr;
  for_each_type<LoweredOps>([&]<class Op> {
    if (call.is<Op>()) found = &*call.as<Op>();
  });
  return found;
}

inline bool is_loaded_layer(Node call) {
  if (const auto on_bytes = call.as<QuantizedLinear>()) return on_bytes->filters->loaded != nullptr;
  const auto linear = call.as<Linear>();
  return linear && linear->filters && linear->filters->loaded;
}

inline std::string summary_of(Node call) {
  const Lowered* lowered = as_lowered(call);
  if (const auto quantized = call.as<op::Quantized>(); quantized && quantized->operation)
    return std::string(quantized->operation.info().name);
  return lowered != nullptr ? lowered->summary : operator_name(call);
}

}  // namespace graft::detail::fast
