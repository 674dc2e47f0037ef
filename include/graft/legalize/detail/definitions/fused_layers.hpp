#pragma once

// ONNX Runtime's activations, and its layers that end in one.

#include <graft/legalize/detail/definitions/unknown_call.hpp>

namespace graft::legal::detail {

inline Results gelu(Builder& b, UnknownCall& call) { return {b.call<op::Gelu>(call[0])}; }

inline Results bias_gelu(Builder& b, UnknownCall& call) {
  return {b.call<op::Gelu>(plus(b, call[0], call[1]))};
}

inline Results fast_gelu(Builder& b, UnknownCall& call) {
  return {b.call(op::Gelu{op::GeluApproximation::tanh}, plus(b, call[0], call.optional(1)))};
}

inline Results quick_gelu(Builder& b, UnknownCall& call) {
  const Node gate = b.call<op::Sigmoid>(b.call<op::Mul>(call[0], call.attribute("alpha", 1.702F)));
  return {b.call<op::Mul>(call[0], gate)};
}

inline Node activated(Builder& b, Node x, const std::string& kind, const std::vector<float>& parameters) {
  const bool has_two = parameters.size() >= 2;
  if (kind.empty()) return x;
  if (kind == "Relu") return b.call<op::Relu>(x);
  if (kind == "Tanh") return b.call<op::Tanh>(x);
  if (kind == "Sigmoid") return b.call<op::Sigmoid>(x);
  if (kind == "LeakyRelu" && !parameters.empty()) return b.call(op::LeakyRelu{parameters[0]}, x);
  if (kind == "HardSigmoid" && has_two) return b.call(op::HardSigmoid{parameters[0], parameters[1]}, x);
  if (kind == "Clip" && has_two) return b.call<op::Clip>(x, parameters[0], parameters[1]);
  undefined("with activation ", quote(kind));
}

inline Results fused_conv(Builder& b, UnknownCall& call) {
  const Node sums = b.call(call.settings<op::Conv>(), call[0], call[1], call.optional(2));
  return {activated(b, plus(b, sums, call.optional(3)), call.attribute("activation", std::string()),
                    call.attribute("activation_params", std::vector<float>()))};
}

inline Results fused_gemm(Builder& b, UnknownCall& call) {
  std::vector<float> parameters;
  for (const char* name : {"activation_alpha", "activation_beta"}) {
    if (call.find(name) == nullptr) break;
    parameters.push_back(call.attribute(name, 0.0F));
  }
  const Node sums = b.call(call.settings<op::Gemm>(), call[0], call[1], call.optional(2));
  return {activated(b, sums, call.attribute("activation", std::string()), parameters)};
}

inline Results fused_mat_mul(Builder& b, UnknownCall& call) {
  const auto factor = [&](std::size_t index, const char* turns_matrices, const char* turns_batch) {
    const Extents plain = first_axes(known_rank(call[index]));
    Extents order = plain;
    if (call.attribute(turns_batch, false)) {
      if (order.size() < 3) undefined("with attribute ", quote(turns_batch), " and no batch");
      std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    }
    if (call.attribute(turns_matrices, false) && order.size() > 1) std::swap(order.back(), order.end()[-2]);
    return order == plain ? call[index] : b.call(op::Transpose{order}, call[index]);
  };
  const Node left = factor(0, "transA", "transBatchA");
  const Node product = b.call<op::MatMul>(left, factor(1, "transB", "transBatchB"));
  const float alpha = call.attribute("alpha", 1.0F);
  return {alpha == 1 ? product : b.call<op::Mul>(product, alpha)};
}

inline constexpr Definition fused_layer_definitions[] = {
    {microsoft, "Gelu", gelu},
    {microsoft, "BiasGelu", bias_gelu},
    {microsoft, "FastGelu", fast_gelu},
    {microsoft, "QuickGelu", quick_gelu},
    {microsoft, "FusedConv", fused_conv},
    {microsoft, "FusedGemm", fused_gemm},
    {microsoft, "FusedMatMul", fused_mat_mul},
};

}  // namespace graft::legal::detail
