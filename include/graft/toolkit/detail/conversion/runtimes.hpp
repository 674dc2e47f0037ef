#pragma once

// What a format can say, less what its own runtime fails on or gets wrong.

#include <graft/legalize/detail/building.hpp>
#include <graft/legalize/device_target.hpp>
#include <graft/passes/casts.hpp>
#include <graft/passes/detail/sliding_layer.hpp>

namespace graft::detail::toolkit {

inline DeviceTarget as_onnx_runtime_has(const DeviceTarget& format) {
  return format.limit<op::Conv>(
      pattern::predicate("spelled-out pads with dilations", [](Call<op::Conv> conv) {
        return !passes::detail::SlidingLayer(conv).window().pads_to_same() ||
               std::ranges::all_of(conv->dilations, [](std::int64_t dilation) { return dilation == 1; });
      }));
}

/// Its shifts ignore the sign, and its quotients of integers round toward zero whatever the layer says.
inline DeviceTarget as_openvino_has(const DeviceTarget& format) {
  using pattern::predicate;
  return format
      .limit(predicate("ranks that are known, for its CPU plugin to load the model",
                       [](Node call) { return call.type().is_tuple() || call.shape().has_rank(); }))
      .limit<op::Squeeze, op::Unsqueeze>(predicate(
          "constant axes", [](Node call) { return !call.input(1) || call.input(1).is<Constant>(); }))
      .limit<op::Einsum>(
          predicate("an equation without spaces",
                    [](Call<op::Einsum> sum) { return sum->equation.find(' ') == std::string::npos; }))
      .limit<op::FloorDiv>(pattern::is_float)
      .limit<op::BitShift>(predicate("unsigned integers to shift", [](Node call) {
        return !passes::detail::has_sign(call.element_type());
      }));
}

/// OpenVINO has a kernel for a sequence only if it sees that each row takes all steps, which it does in this
/// form.
struct WholeLengthsFromInput {
  static constexpr auto pattern =
      pattern::call<op::ov::LSTMSequence, op::ov::GRUSequence, op::ov::RNNSequence>(pattern::rest<"x">);

  static bool rewrite(Node sequence, Operands x, Rewriter& rewriter) {
    const std::size_t place = x.size() - 4;
    const Node lengths = x[place];
    const auto known = legal::detail::is_call_of<op::Expand, op::ov::Broadcast>(lengths)
                           ? known_values(lengths.input(0))
                           : std::nullopt;
    if (!known || known->size() != 1 || known->front().is_constant() ||
        equal(known->front(), x[0].shape()[1]) != Truth::yes)
      return false;
    const Node steps = rewriter.call<op::Gather>(rewriter.call<op::Shape>(x[0]), Tensor::list(Extents{1}));
    const Node whole = rewriter.call<op::Expand>(steps, lengths.input(1));
    return rewriter.replace(
        rewriter.call_like(sequence, legal::detail::operands_with(sequence, place, whole)));
  }
};

/// A model that stays in its format keeps what it has.
inline DeviceTarget as_its_runtime_has_it(const Target& format, bool is_foreign) {
  if (!is_foreign) return DeviceTarget(format);
  const DeviceTarget known = DeviceTarget(format).limit<op::Opaque>(
      pattern::predicate("operators that graft knows", [](Node /*call*/) { return false; }));
  if (format.format() == "onnx") return as_onnx_runtime_has(known);
  const DeviceTarget strict = known.limit<op::Range>(pattern::predicate("scalars", [](Node range) {
    return std::ranges::all_of(range.inputs().to_vector(),
                               [](Node bound) { return bound.shape().has_rank(0); });
  }));
  return format.format() == "openvino" ? as_openvino_has(strict) : strict;
}

}  // namespace graft::detail::toolkit
