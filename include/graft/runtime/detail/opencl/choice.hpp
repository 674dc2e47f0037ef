#pragma once

#include <graft/runtime/detail/opencl/attention.hpp>
#include <graft/runtime/detail/opencl/levels.hpp>
#include <graft/runtime/detail/opencl/products.hpp>
#include <graft/runtime/detail/opencl/recurrence.hpp>
#include <graft/runtime/detail/opencl/rows.hpp>
#include <graft/runtime/detail/opencl/small_weights.hpp>
#include <variant>

namespace graft::detail::fast::on_opencl {

using LoadedWeights = std::variant<DepthwiseWeights, ProductWeights, SmallWeights>;

inline std::shared_ptr<const LoadedWeights> load_weights(const runtime::Weights& weights,
                                                         const Target& target) {
  const Linear& layer = weights.layer;
  const Index count = layer.layout.all_filters() * layer.layout.depth();
  const int bits = weights.quantized != nullptr ? weights.quantized->bits : weights.steps.empty() ? 32 : 16;
  const Index bytes = count * bits / 8;
  // Padding may add to them.
  if (!is_modest(layer.window) || count > driver::largest_size ||
      bytes > target.facts().largest_buffer / 8 * 7)
    return {};
  if (weights.quantized != nullptr)
    return std::make_shared<LoadedWeights>(SmallWeights(*weights.quantized, target));
  if (is_depthwise(layer.window, layer.layout))
    return std::make_shared<LoadedWeights>(DepthwiseWeights(weights, target));
  return std::make_shared<LoadedWeights>(ProductWeights(weights, target));
}

template <class Layer>
  requires std::same_as<Layer, Linear> || std::same_as<Layer, QuantizedLinear>
MaybeRoutine routine_for(const Layer& op, const Request& request, const Target& target) {
  if (!op.filters || !op.filters->loaded) return {};
  const auto routine_on = [&](const auto& weights) -> MaybeRoutine {
    if constexpr (requires { weights.routine(op, request, target); }) {
      Routine routine = weights.routine(op, request, target);
      routine.flops = 2 * times(request.result().size(), op.layout.depth());
      return routine;
    } else {
      return {};
    }
  };
  return std::visit(routine_on, *static_cast<const LoadedWeights*>(op.filters->loaded.get()));
}

using WithKernels = TypeList<Linear, QuantizedLinear, Pool, QuantizedPool, Elementwise, QuantizedElementwise,
                             OverlapAdd, RecurrentSteps, Requantized, op::Quantized, op::Quantize,
                             op::Dequantize, op::DynamicQuantizeLinear, GroupedAttention, op::Attention,
                             op::MatMul, op::Softmax, op::FlatSoftmax, op::LogSoftmax, op::LayerNormalization,
                             op::RMSNormalization, op::RotaryEmbedding, op::ReduceMean, op::ReduceSum,
                             op::ReduceMax, op::ReduceMin, op::ArgMax, op::ArgMin, op::Gather, op::GatherND,
                             op::Pad, op::Resize, op::ov::Interpolate1, op::ov::Interpolate4>;

inline MaybeRoutine routine_for(const Request& request, const Target& target) {
  const auto is_vast = [&](const Value& value) {
    return value &&
           (value.size() > driver::largest_size || value.byte_count() > target.facts().largest_buffer);
  };
  if (std::ranges::any_of(request.operands, is_vast) || std::ranges::any_of(request.results, is_vast))
    return {};
  if (const MaybeMovement movement = movement_of(request)) return copying(*movement, request, target);
  MaybeRoutine routine;
  for_each_type<WithKernels>([&]<class Op> {
    if (request.call.is<Op>()) routine = routine_for(*request.call.as<Op>(), request, target);
  });
  return routine ? std::move(routine) : formula_routine(request, target);
}

}  // namespace graft::detail::fast::on_opencl
