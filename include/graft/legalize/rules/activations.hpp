#pragma once

// Activations in terms of each other, and of arithmetic.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/catalogue/activation_decompositions.hpp>
#include <numbers>

namespace graft::legal {

/// Relu is a maximum.
struct ReluAsMax : detail::OnAnything {
  static constexpr auto pattern = call<op::Relu>(x);
  static constexpr auto replacement = call<op::Max>(x, 0);
};

/// A maximum with zero is Relu.
struct MaxAsRelu : detail::OnReals {
  static constexpr auto pattern = call<op::Max>(x, 0);
  static constexpr auto replacement = call<op::Relu>(x);
};

/// An omitted bound is the last finite number of the call's own type.
struct ClipWithBothBounds {
  static constexpr auto pattern = call<op::Clip>(rest<>).where(is_float);

  static bool rewrite(Call<op::Clip> clip, Rewriter& rewriter) {
    if (clip.input(1) && clip.input(2)) return rewriter.decline("it has both");
    const ElementType type = clip.element_type();
    const Node low = clip.input(1) ? clip.input(1) : rewriter.scalar(type, -detail::largest_finite(type));
    const Node high = clip.input(2) ? clip.input(2) : rewriter.scalar(type, detail::largest_finite(type));
    return rewriter.replace(rewriter.call<op::Clip>(clip.input(0), low, high));
  }
};

/// A Clip ignores a bound that is NaN, so the bounds must be known.
struct ClipAsMinMax : detail::OnAnything {
  static constexpr auto is_number =
      has_rank(0) && predicate("a number", [](Constant bound) { return !std::isnan(bound->at(0)); });
  static constexpr auto low = constant<"low">(is_number);
  static constexpr auto high = constant<"high">(is_number);
  static constexpr auto pattern = call<op::Clip>(x, low, high);
  static constexpr auto replacement = call<op::Min>(call<op::Max>(x, low), high);
};

/// For any bounds.
struct ClipAsWhere : detail::OnAnything {
  static constexpr auto low = any<"low">(has_rank(0));
  static constexpr auto high = any<"high">(has_rank(0));
  static constexpr auto raised = bind<"raised">(call<op::Where>(call<op::Less>(x, low), low, x));
  static constexpr auto pattern = call<op::Clip>(x, low, high);
  static constexpr auto replacement = call<op::Where>(call<op::Greater>(raised, high), high, raised);
};

/// The slope becomes an operand.
struct LeakyReluAsPRelu : detail::OnReals {
  static constexpr auto pattern = call<op::LeakyRelu>(x);
  static constexpr auto replacement = call<op::PRelu>(x, attribute(&op::LeakyRelu::alpha));
};

/// The positive part, less a share of the negative one.
struct PReluAsRelus : detail::OnReals {
  static constexpr auto pattern = call<op::PRelu>(x, y);
  static constexpr auto replacement = call<op::Relu>(x) - y * call<op::Relu>(call<op::Neg>(x));
};

/// 1 / (1 + exp(-x))
struct SigmoidAsExp : detail::OnReals {
  static constexpr auto pattern = call<op::Sigmoid>(x);
  static constexpr auto replacement = 1 / (1 + call<op::Exp>(call<op::Neg>(x)));
};

/// Its error is relative to 1, not to the result.
struct SigmoidAsTanh : detail::OnReals {
  static constexpr auto pattern = call<op::Sigmoid>(x);
  static constexpr auto replacement = call<op::Tanh>(x * 0.5) * 0.5 + 0.5;
};

/// Its error is relative to 1, not to the result.
struct TanhAsSigmoid : detail::OnReals {
  static constexpr auto pattern = call<op::Tanh>(x);
  static constexpr auto replacement = call<op::Sigmoid>(x * 2) * 2 + -1;
};

/// clip(alpha * x + beta, 0, 1)
struct HardSigmoidAsClip : detail::OnReals {
  static constexpr auto pattern = call<op::HardSigmoid>(x);
  static constexpr auto replacement =
      call<op::Clip>(x * attribute(&op::HardSigmoid::alpha) + attribute(&op::HardSigmoid::beta), 0, 1);
};

/// x times its gate.
struct HardSwishAsHardSigmoid : detail::OnReals {
  static constexpr auto pattern = call<op::HardSwish>(x);
  static constexpr auto replacement = x * call<op::HardSigmoid>(x).with(detail::as_hsigmoid);
};

/// x * tanh(softplus(x))
struct MishAsSoftplus : detail::OnReals {
  static constexpr auto pattern = call<op::Mish>(x);
  static constexpr auto replacement = x * call<op::Tanh>(call<op::Softplus>(x));
};

/// x * sigmoid(alpha * x)
struct SwishAsSigmoid : detail::OnReals {
  static constexpr auto pattern = call<op::Swish>(x);
  static constexpr auto replacement = x * call<op::Sigmoid>(x * attribute(&op::Swish::alpha));
};

/// The same for OpenVINO's, whose slope is an operand.
struct ComputedSwishAsSigmoid : detail::OnReals {
  static constexpr auto pattern = call<op::ov::Swish>(x, y);
  static constexpr auto replacement = x * call<op::Sigmoid>(x * y);
};

/// x / (1 + abs(x))
struct SoftsignAsAbs : detail::OnReals {
  static constexpr auto pattern = call<op::Softsign>(x);
  static constexpr auto replacement = x / (1 + call<op::Abs>(x));
};

/// The exponential sees only the negative part, so it cannot overflow.
struct EluAsExp : detail::OnReals {
  static constexpr auto pattern = call<op::Elu>(x);
  static constexpr auto replacement =
      call<op::Relu>(x) + (call<op::Exp>(call<op::Min>(x, 0)) + -1) * attribute(&op::Elu::alpha);
};

/// gamma * elu(x)
struct SeluAsElu : detail::OnReals {
  static constexpr auto pattern = call<op::Selu>(x);
  static constexpr auto replacement = call<op::Elu>(x).with([](Call<op::Selu> selu) {
    return op::Elu{selu->alpha};
  }) * attribute(&op::Selu::gamma);
};

/// As EluAsExp.
struct CeluAsExp : detail::OnReals {
  static constexpr auto alpha = attribute(&op::Celu::alpha);
  static constexpr auto pattern = call<op::Celu>(x).where(!has_attribute(&op::Celu::alpha, 0.0F));
  static constexpr auto replacement =
      call<op::Relu>(x) + (call<op::Exp>(call<op::Min>(x, 0) / alpha) + -1) * alpha;
};

/// x where it is above alpha.
struct ThresholdedReluAsWhere : detail::OnReals {
  static constexpr auto pattern = call<op::ThresholdedRelu>(x);
  static constexpr auto replacement =
      call<op::Where>(call<op::Greater>(x, attribute(&op::ThresholdedRelu::alpha)), x, 0);
};

/// One branch for each side.
struct ShrinkAsWhere : detail::OnReals {
  static constexpr auto bias = attribute(&op::Shrink::bias);
  static constexpr auto low = computed([](Call<op::Shrink> shrink) { return -shrink->lambd; });
  static constexpr auto pattern = call<op::Shrink>(x);
  static constexpr auto replacement =
      call<op::Where>(call<op::Less>(x, low), x + bias,
                      call<op::Where>(call<op::Greater>(x, attribute(&op::Shrink::lambd)), x - bias, 0));
};

/// The approximation of Gelu, spelled out.
struct TanhGeluAsTanh : detail::OnReals {
  static constexpr auto scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr auto pattern =
      call<op::Gelu>(x).where(has_attribute(&op::Gelu::approximate, op::GeluApproximation::tanh));
  static constexpr auto replacement =
      x * 0.5 * (1 + call<op::Tanh>(x * (x * x * (scale * 0.044715) + scale)));
};

/// The gate times the value.
struct SwiGluAsSwish : detail::OnReals {
  static constexpr auto pattern = call<op::SwiGLU>(x, y);
  static constexpr auto replacement =
      call<op::Swish>(x).with([](Call<op::SwiGLU> unit) { return op::Swish{unit->alpha}; }) * y;
};

/// The gate times the value.
struct GeGluAsGelu : detail::OnReals {
  static constexpr auto pattern = call<op::GeGLU>(x, y);
  static constexpr auto replacement =
      call<op::Gelu>(x).with([](Call<op::GeGLU> unit) { return op::Gelu{unit->approximate}; }) * y;
};

/// The rules that replace activations by each other, or by arithmetic. The list may grow.
using ActivationRules =
    GraphRewrite<ReluAsMax, MaxAsRelu, ClipWithBothBounds, ClipAsMinMax, ClipAsWhere, LeakyReluAsPRelu,
                 PReluAsRelus, SigmoidAsExp, SigmoidAsTanh, TanhAsSigmoid, HardSigmoidAsClip,
                 HardSwishAsHardSigmoid, MishAsSoftplus, SwishAsSigmoid, ComputedSwishAsSigmoid,
                 SoftsignAsAbs, EluAsExp, SeluAsElu, CeluAsExp, ThresholdedReluAsWhere, ShrinkAsWhere,
                 TanhGeluAsTanh, SwiGluAsSwish, GeGluAsGelu>;

}  // namespace graft::legal
