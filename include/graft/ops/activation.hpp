#pragma once

#include <array>
#include <graft/ops/detail/checks.hpp>
#include <limits>
#include <string_view>

namespace graft::detail {

/// What a Clip's omitted upper bound is. Infinity, if the type is no float.
constexpr double largest_finite(ElementType type) {
  switch (type) {
    case ElementType::f16: return 65504;
    case ElementType::bf16: return 0x1.FEp127;
    case ElementType::f32: return std::numeric_limits<float>::max();
    case ElementType::f64: return std::numeric_limits<double>::max();
    default: return std::numeric_limits<double>::infinity();
  }
}

}  // namespace graft::detail

namespace graft::op {

/// max(x, 0)
struct Relu : detail::Unary {};
/// 1 / (1 + exp(-x))
struct Sigmoid : detail::Unary {};
/// The hyperbolic tangent.
struct Tanh : detail::Unary {};
/// x * clip(x / 6 + 1 / 2, 0, 1)
struct HardSwish : detail::Unary {};
/// log(exp(x) + 1)
struct Softplus : detail::Unary {};
/// x / (1 + abs(x))
struct Softsign : detail::Unary {};
/// x * tanh(softplus(x))
struct Mish : detail::Unary {};

/// x * sigmoid(alpha * x)
struct Swish {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 1;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// Negative elements become alpha * (exp(x) - 1).
struct Elu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 1;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// gamma * elu(x)
struct Selu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 1.67326319F;
  float gamma = 1.05070102F;

  static void attributes(auto& self, auto& visit) {
    visit("alpha", self.alpha);
    visit("gamma", self.gamma);
  }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// Negative elements become alpha * (exp(x / alpha) - 1).
struct Celu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 1;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// Elements up to `alpha` become 0.
struct ThresholdedRelu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 1;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// Elements within `lambd` of 0 become 0, and the others move towards it by `bias`.
struct Shrink {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float bias = 0;
  float lambd = 0.5F;

  static void attributes(auto& self, auto& visit) {
    visit("bias", self.bias);
    visit("lambd", self.lambd);
  }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// Negative elements are multiplied by `alpha`.
struct LeakyRelu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 0.01F;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// (x, slope): negative elements are multiplied by the slope.
struct PRelu {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const {
    common_element_type(x);
    detail::require_broadcasts_into(x[1], x[0].shape(), "the slope");
    return x[0].type().without_values();
  }
};

/// clip(alpha * x + beta, 0, 1)
struct HardSigmoid {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 0.2F;
  float beta = 0.5F;

  static void attributes(auto& self, auto& visit) {
    visit("alpha", self.alpha);
    visit("beta", self.beta);
  }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// (x, min?, max?), with scalar bounds. Where they cross, `max` wins. An omitted one is the last finite
/// number on its side, so unlike a Relu it lets no infinity through.
struct Clip {
  static constexpr Arity arity{1, 3};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const {
    common_element_type(x);
    for (const Node bound : x.after(1)) detail::require_element_count(bound, 1, "a bound");
    return x[0].type().without_values();
  }
};

/// Whether a Gelu computes erf itself, or its approximation by tanh.
enum class GeluApproximation : std::uint8_t { none, tanh };

constexpr std::array<std::string_view, 2> enum_names(GeluApproximation) { return {"none", "tanh"}; }

/// x * (1 + erf(x / sqrt(2))) / 2
struct Gelu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  GeluApproximation approximate = GeluApproximation::none;

  static void attributes(auto& self, auto& visit) { visit("approximate", self.approximate); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// This header's node types. The list may grow.
using ActivationOps = TypeList<Relu, LeakyRelu, PRelu, Sigmoid, Tanh, HardSigmoid, HardSwish, Softplus, Mish,
                               Swish, Elu, Selu, Celu, Softsign, ThresholdedRelu, Shrink, Clip, Gelu>;

}  // namespace graft::op
