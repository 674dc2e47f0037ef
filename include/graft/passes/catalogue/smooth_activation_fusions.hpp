#pragma once

// Fusions into Gelu, Mish, SoftPlus and Swish.

#include <graft/ops/activation.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/ov/normalization.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/activation_fusions.hpp>
#include <graft/passes/detail/precision.hpp>
#include <graft/passes/detail/spelling.hpp>
#include <graft/passes/detail/uniform.hpp>
#include <graft/rewrite.hpp>
#include <numbers>

namespace graft::passes {
namespace detail {

struct IntoGelu {
  static constexpr auto x = any<"x">(is_float_up_to_f32);
  static constexpr auto gate = 1 + call<op::Erf>(x / std::numbers::sqrt2);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node gelu = build(FuseGelu::replacement, match, rewriter);
    return rewriter.replace(rewriter.target().format() == "openvino" ? as_layer_version(gelu, "Gelu", 7)
                                                                     : gelu);
  }
};

struct IntoSwishWithBeta {
  static constexpr auto x = any<"x">(is_float_up_to_f32);
  static constexpr auto beta = any<"beta">;

  static bool rewrite(Node x, Node beta, Rewriter& rewriter) {
    if (!broadcasts_into(beta.shape(), x.shape())) return rewriter.decline("beta may widen the result");
    if (const auto slope = uniform_number(beta))
      return rewriter.replace(rewriter.call(op::Swish{static_cast<float>(*slope)}, x));
    if (!beta.shape().element_count().is(1)) return rewriter.decline("beta is not one number");
    if (!beta.shape().has_rank(0)) beta = rewriter.call<op::Reshape>(beta, Tensor::list(Extents()));
    return rewriter.replace(rewriter.call<op::ov::Swish>(x, beta));
  }
};

}  // namespace detail

struct ConvertGELU;
struct SoftPlusDecomposition;

struct GeluFusionWithErfOne : detail::IntoGelu {
  using Inverse = ConvertGELU;
  static constexpr Synopsis synopsis{"(x * 0.5) * (1 + erf(x / sqrt(2)))", "Gelu-7(x)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = (x * 0.5) * gate;
};

struct GeluFusionWithErfTwo : detail::IntoGelu {
  static constexpr Synopsis synopsis{"0.5 * (x * (1 + erf(x / sqrt(2))))", "Gelu-7(x)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = 0.5 * (x * gate);
};

struct GeluFusionWithErfThree : detail::IntoGelu {
  static constexpr Synopsis synopsis{"x * ((1 + erf(x / sqrt(2))) * 0.5)", "Gelu-7(x)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = x * (gate * 0.5);
};

struct MishFusion {
  static constexpr Synopsis synopsis{"x * tanh(log(exp(x) + 1))", "Mish(x)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto pattern = x * call<op::Tanh>(call<op::Log>(call<op::Exp>(x) + 1));
  static constexpr auto replacement = call<op::Mish>(x);
};

/// The result stays finite where the exponential overflowed.
struct SoftPlusFusion {
  using Inverse = SoftPlusDecomposition;
  static constexpr Synopsis synopsis{"log(exp(x) + 1)", "SoftPlus(x)", Exactness::rounding, "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto pattern = call<op::Log>(call<op::Exp>(x) + 1);
  static constexpr auto replacement = call<op::Softplus>(x);
};

struct SoftPlusToMishFusion {
  static constexpr Synopsis synopsis{"x * tanh(SoftPlus(x))", "Mish(x)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto pattern = x * call<op::Tanh>(call<op::Softplus>(x).where(used_once)).where(used_once);
  static constexpr auto replacement = call<op::Mish>(x);
};

struct SwishFusionWithSigmoid {
  static constexpr Synopsis synopsis{"x * Sigmoid(x)", "Swish(x)", Exactness::rounding, "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto pattern = x * call<op::Sigmoid>(x);
  static constexpr auto replacement = call<op::Swish>(x);
};

struct SwishFusionWithSigmoidWithBeta : detail::IntoSwishWithBeta {
  static constexpr Synopsis synopsis{"x * Sigmoid(x * beta)", "Swish(x, beta)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = x * call<op::Sigmoid>(x * beta);
};

struct SwishFusionWithBeta : detail::IntoSwishWithBeta {
  static constexpr Synopsis synopsis{"x / (1 + exp(-(x * beta)))", "Swish(x, beta)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = x / (1 + call<op::Exp>(call<op::Neg>(x * beta)));
};

struct SwishFusionWithoutBeta {
  static constexpr Synopsis synopsis{"x / (1 + exp(-x))", "Swish(x)", Exactness::rounding, "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto pattern = x / (1 + call<op::Exp>(call<op::Neg>(x)));
  static constexpr auto replacement = call<op::Swish>(x);
};

/// Every grouping of the Gelu formula.
using GeluFusion = GraphRewrite<GeluFusionWithErfOne, GeluFusionWithErfTwo, GeluFusionWithErfThree>;
/// The rules for each way of writing Swish. They do not fire on ONNX after opset 24, where ONNX Runtime
/// cannot load Swish.
using SwishFusion = GraphRewrite<SwishFusionWithSigmoid, SwishFusionWithSigmoidWithBeta, SwishFusionWithBeta,
                                 SwishFusionWithoutBeta>;

}  // namespace graft::passes
