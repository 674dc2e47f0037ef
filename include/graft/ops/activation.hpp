#pragma once

#include <array>
#include <cmath>
#include <graft/ops/detail/checks.hpp>
#include <limits>
#include <numbers>
#include <string_view>

namespace graft::detail::ops {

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

/// NaN stays NaN.
template <class T>
T clipped(T value, T low, T high) {
  const T raised = value < low ? low : value;
  return raised > high ? high : raised;
}

}  // namespace graft::detail::ops

namespace graft::op {

/// `(x) -> y`: max(x, 0)
struct Relu : detail::ops::Unary {};
/// `(x) -> y`: 1 / (1 + exp(-x))
struct Sigmoid : detail::ops::Unary {
  auto scalar(auto x) const { return 1 / (1 + math::exp(-x)); }
};
/// `(x) -> y`: The hyperbolic tangent.
struct Tanh : detail::ops::Unary {
  auto scalar(auto x) const { return math::tanh(x); }
};
/// `(x) -> y`: x * clip(x / 6 + 1 / 2, 0, 1)
struct HardSwish : detail::ops::Unary {
  template <class T>
  T scalar(T x) const {
    return x * detail::ops::clipped<T>(x / 6 + T{0.5}, 0, 1);
  }
};
/// `(x) -> y`: log(exp(x) + 1)
struct Softplus : detail::ops::Unary {
  /// In this form exp cannot overflow.
  auto scalar(auto x) const { return (x > 0 ? x : 0) + math::log1p(math::exp(-math::abs(x))); }
};
/// `(x) -> y`: x / (1 + abs(x))
struct Softsign : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return x / (1 + math::abs(x)); }
};
/// `(x) -> y`: x * tanh(softplus(x))
struct Mish : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return x * math::tanh(Softplus().scalar(x)); }
};

/// `(x) -> y`: x * sigmoid(alpha * x)
struct Swish {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 1;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
  auto scalar(auto x) const { return x / (1 + math::exp(-alpha * x)); }
};

/// `(x) -> y`: Negative elements become alpha * (exp(x) - 1).
struct Elu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 1;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
  auto scalar(WideReal auto x) const { return x < 0 ? alpha * math::expm1(x) : x; }
};

/// `(x) -> y`: gamma * x, but negative elements become gamma * alpha * (exp(x) - 1).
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
  auto scalar(WideReal auto x) const { return gamma * (x < 0 ? alpha * math::expm1(x) : x); }
};

/// `(x) -> y`: Negative elements become alpha * (exp(x / alpha) - 1).
struct Celu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 1;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
  auto scalar(WideReal auto x) const { return x < 0 ? alpha * math::expm1(x / alpha) : x; }
};

/// `(x) -> y`: Elements up to `alpha` become 0.
struct ThresholdedRelu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 1;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
  auto scalar(WideReal auto x) const { return x > alpha ? x : 0; }
};

/// `(x) -> y`: Elements within `lambd` of 0 become 0, and the others move towards it by `bias`.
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
  auto scalar(WideReal auto x) const { return x < -lambd ? x + bias : x > lambd ? x - bias : 0; }
};

/// `(x) -> y`: Negative elements are multiplied by `alpha`.
struct LeakyRelu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float alpha = 0.01F;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
  template <class T>
  T scalar(T x) const {
    return x < 0 ? x * alpha : x;
  }
};

/// `(x, slope) -> y`: Negative elements are multiplied by the slope.
struct PRelu {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const {
    common_element_type(x);
    detail::ops::require_broadcasts_into(x[1], x[0].shape(), "the slope");
    return x[0].type().without_values();
  }
};

/// `(x) -> y`: clip(alpha * x + beta, 0, 1)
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
  template <class T>
  T scalar(T x) const {
    return detail::ops::clipped<T>(alpha * x + beta, 0, 1);
  }
};

/// `(x, [min], [max]) -> y`: Limits each element to two scalar bounds. Where they cross, `max` wins. An
/// omitted one is the last finite number on its side, so unlike a Relu it lets no infinity through.
struct Clip {
  static constexpr Arity arity{1, 3};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const {
    common_element_type(x);
    for (const Node bound : x.after(1)) detail::ops::require_element_count(bound, 1, "a bound");
    return x[0].type().without_values();
  }
};

/// Whether a Gelu computes erf itself, or its approximation by tanh.
enum class GeluApproximation : std::uint8_t { none, tanh };

constexpr std::array<std::string_view, 2> enum_names(GeluApproximation) { return {"none", "tanh"}; }

/// `(x) -> y`: x * (1 + erf(x / sqrt(2))) / 2
struct Gelu {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  GeluApproximation approximate = GeluApproximation::none;

  static void attributes(auto& self, auto& visit) { visit("approximate", self.approximate); }

  Type infer(Operands x) const { return x[0].type().without_values(); }

  template <class T>
  T scalar(T x) const {
    const T root_two = T(std::numbers::sqrt2), scale = root_two * T(std::numbers::inv_sqrtpi);
    if (approximate == GeluApproximation::none) return x / 2 * (1 + math::erf(x * (root_two / 2)));
    // A device's tanh may never quite reach -1, and x would magnify what is left.
    if (x < T(-10)) return x * 0;
    return x / 2 * (1 + math::tanh(scale * (x + T(0.044715) * x * x * x)));
  }
};

/// This header's node types. The list may grow.
using ActivationOps = TypeList<Relu, LeakyRelu, PRelu, Sigmoid, Tanh, HardSigmoid, HardSwish, Softplus, Mish,
                               Swish, Elu, Selu, Celu, Softsign, ThresholdedRelu, Shrink, Clip, Gelu>;

}  // namespace graft::op
