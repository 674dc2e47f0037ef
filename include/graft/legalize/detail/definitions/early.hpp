#pragma once

// Earlier forms of standard operators that take several of today's to say.

#include <graft/ir/clone.hpp>
#include <graft/legalize/detail/definitions/unknown_call.hpp>

namespace graft::legal::detail {

/// It had a batch axis first, and scanned the second.
inline Results batched_scan(Builder& b, UnknownCall& call) {
  const std::size_t last = std::max<std::size_t>(call.operand_count(), 3) - 1;
  const Body body = call[last].as<Body>();
  if (call.find("body") == nullptr || !body) undefined("without a body");
  const op::Scan scan{.num_scan_inputs = call.count("num_scan_inputs"),
                      .scan_input_directions = call.attribute("directions", Extents())};
  std::vector<Node> operands(last);
  for (std::size_t i = 1; i < last; ++i) operands[i] = call[i];
  const std::size_t count = (*body).outputs().size();
  operands[0] = b.body([&](Builder& inner) {
    std::vector<Node> samples(last);
    for (std::size_t i = 1; i < last; ++i)
      samples[i] = inner.parameter({}, scanned_element_type({IteratorSlicing{0}}, operands[i].type()));
    samples[0] = clone(*body, inner);
    const Node tuple = inner.call(scan, samples);
    std::vector<Output> outputs;
    while (outputs.size() < count) outputs.emplace_back(inner.element(tuple, outputs.size()));
    inner.outputs(outputs);
  });
  const Node tuple = b.call(op::Scan{std::ssize(operands) - 1}, operands);
  Results results(count);
  for (std::size_t i = 0; i < count; ++i) results[i] = b.element(tuple, i);
  return results;
}

inline Results flat_hardmax(Builder& b, UnknownCall& call) {
  const Node rows = b.call<op::Hardmax>(b.call(op::Flatten{call.integer("axis", 1)}, call[0]));
  return {b.call(op::Reshape{.allowzero = true}, rows, b.call<op::Shape>(call[0]))};
}

/// With statistics for each element of a sample.
inline Results elementwise_batch_normalization(Builder& b, UnknownCall& call) {
  if (call.integer("spatial", 1) != 0) undefined("with its statistics as results");
  call.find("momentum");
  const Node deviation = b.call<op::Sqrt>(b.call<op::Add>(call[4], call.attribute("epsilon", 1e-5F)));
  const Node centred = b.call<op::Sub>(call[0], call[3]);
  return {b.call<op::Add>(b.call<op::Mul>(centred, b.call<op::Div>(call[1], deviation)), call[2])};
}

inline Results experimental_thresholded_relu(Builder& b, UnknownCall& call) {
  return {b.call(call.settings<op::ThresholdedRelu>(), call[0])};
}

/// In the form that PyTorch wrote for the first state of a recurrent layer.
inline Results constant_fill(Builder& b, UnknownCall& call) {
  if (!call.attribute("input_as_shape", false)) undefined("without attribute 'input_as_shape' = 1");
  const Tensor value =
      Tensor::filled(call.attribute("dtype", ElementType::f32), {1}, call.attribute("value", 0.0F));
  return {b.call(op::ConstantOfShape{value}, call[0])};
}

inline constexpr Definition early_definitions[] = {
    {"", "Scan", batched_scan, 8, 8},
    {"", "Hardmax", flat_hardmax, 1, 12},
    {"", "BatchNormalization", elementwise_batch_normalization, 7, 8},
    {"", "ThresholdedRelu", experimental_thresholded_relu, 1, 9},
    {"", "ConstantFill", constant_fill, 1, 9},
};

}  // namespace graft::legal::detail
