#pragma once

// TFLite and Circle can write an activation as an option of the operator before it. In a graph it is a node
// of its own all the same, with a mark that their writers obey wherever they can. Other writers ignore it.

#include <graft/ops/activation.hpp>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/channels_last.hpp>
#include <graft/ops/circle.hpp>
#include <graft/ops/quantized.hpp>

namespace graft {
namespace detail::ops {

struct FusedMark {};

/// The node type of a call, looking into op::Quantized.
inline TypeId real_type_id(Node call) {
  const auto quantized = call.as<op::Quantized>();
  return quantized && quantized->operation ? quantized->operation.info().id : call.op().id;
}

struct ClipRange {
  double lowest;
  double highest;

  friend bool operator==(const ClipRange&, const ClipRange&) = default;
};

inline constexpr double unbounded = __builtin_inf();

/// Of a Relu, or a Clip with constant bounds. Anything else has NaN.
inline ClipRange clip_range(Node call) {
  constexpr double unknown = __builtin_nan("");
  if (real_type_id(call) == type_id<op::Relu>) return {0, unbounded};
  if (real_type_id(call) != type_id<op::Clip>) return {unknown, unknown};
  const auto bound = [](Node operand, double otherwise) {
    if (!operand) return otherwise;
    return operand.is<Constant>() && !operand.type().is_quantized() ? operand.as<Constant>()->at(0) : unknown;
  };
  return {bound(call.input(1), -unbounded), bound(call.input(2), unbounded)};
}

}  // namespace detail::ops

/// Asks for an activation to be written as part of its operand's operator. A replacement inherits the mark.
inline void mark_fused(Node activation) { activation.set_user_data(detail::ops::FusedMark{}); }

/// Whether the activation has that mark.
inline bool is_fused(Node activation) { return activation.has_user_data<detail::ops::FusedMark>(); }

/// Whether a writer would obey the mark here: the node is a Relu, or a Clip to [0, 6] or [-1, 1], of the type
/// of its operand, and is the only user of a convolution, pool, dense layer, Circle InstanceNorm, Add, Sub,
/// Mul or Div.
inline bool can_be_fused(Node activation) {
  using detail::ops::ClipRange;
  const ClipRange range = detail::ops::clip_range(activation);
  if (range != ClipRange{0, detail::ops::unbounded} && range != ClipRange{0, 6} && range != ClipRange{-1, 1})
    return false;
  const Node producer = activation.input(0);
  if (producer.use_count() != 1 || !compatible(producer.type(), activation.type())) return false;
  if (producer.element_type() != ElementType::f32 && !producer.type().is_quantized()) return false;
  bool holds = false;
  for_each_type<Join<op::ChannelsLastOps, op::ArithmeticOps, TypeList<op::circle::InstanceNorm>>>(
      [&]<class Op> { holds = holds || detail::ops::real_type_id(producer) == type_id<Op>; });
  return holds;
}

}  // namespace graft
