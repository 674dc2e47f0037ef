#pragma once

#include <graft/ops/quantized.hpp>
#include <graft/ops/shape.hpp>
#include <graft/runtime/detail/routines/attention.hpp>
#include <graft/runtime/detail/routines/levels.hpp>
#include <graft/runtime/detail/routines/linear.hpp>
#include <graft/runtime/detail/routines/products.hpp>
#include <graft/runtime/detail/routines/quantized.hpp>
#include <graft/runtime/detail/routines/quantized_pool.hpp>
#include <graft/runtime/detail/routines/resize.hpp>
#include <graft/runtime/detail/routines/rows.hpp>
#include <graft/runtime/detail/routines/tables.hpp>

namespace graft::detail::fast {

/// The node types with a `prepare`.
using Prepared =
    TypeList<Elementwise, Linear, QuantizedElementwise, QuantizedLinear, QuantizedPool,
             op::DynamicQuantizeLinear, Pool, OverlapAdd, RecurrentSteps, op::MatMul, op::Attention,
             op::RotaryEmbedding, op::Softmax, op::FlatSoftmax, op::LayerNormalization, op::RMSNormalization,
             op::ReduceMean, op::ReduceSum, op::Transpose, op::Expand, op::Slice, op::Concat, op::Split,
             op::Gather, op::GatherND, op::Resize, op::Pad, op::Where, op::Equal, op::And, op::Cast>;

inline bool only_reshapes(Node call) {
  const auto quantized = call.as<op::Quantized>();
  if (quantized && quantized->operation.is<op::Reshape>())
    return quantized->quantization == call.input(0).type().quantization() &&
           quantized->to == call.input(0).element_type();
  return call.is<op::Reshape>() || call.is<op::Flatten>() || call.is<op::Squeeze>() ||
         call.is<op::Unsqueeze>();
}

/// Nothing if the call is left to its evaluator. The runtime's own node types always have a routine.
template <class = void>
MaybeRoutine fast_routine(const Request& request) {
  const Node call = request.call;
  const auto is_empty = [](const Value& value) { return value && value.size() == 0; };
  if (as_lowered(call) != nullptr) {
    if (std::all_of(request.results.begin(), request.results.end(), is_empty))
      return Routine{"nothing", [](const Frame&) {}};
  } else {
    if (call.is_interpreted()) return {};
    if (only_reshapes(call)) return prepare_view();
    // An empty operand of a Resize counts as omitted.
    const auto end = call.is<op::Resize>() ? request.operands.begin() + 1 : request.operands.end();
    if (std::any_of(request.operands.begin(), end, is_empty) || is_empty(request.result())) return {};
  }
  MaybeRoutine routine = prepare_table(request);
  for_each_type<Prepared>([&]<class Op> {
    if (call.is<Op>()) routine = prepare(*call.as<Op>(), request);
  });
  return routine;
}

}  // namespace graft::detail::fast
