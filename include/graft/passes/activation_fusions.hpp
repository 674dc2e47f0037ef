#pragma once

#include <graft/ops/activation.hpp>
#include <graft/ops/math.hpp>
#include <graft/passes/detail/precision.hpp>
#include <graft/rewrite.hpp>
#include <numbers>

namespace graft {
namespace detail {

/// `x / divisor`, or x times its reciprocal.
constexpr auto divided(const auto& x, double divisor) {
  return pattern::either(x / divisor, x * (1 / divisor));
}

}  // namespace detail

namespace passes {

using namespace pattern;

struct FuseGelu {
  static constexpr std::string_view description = "x * (1 + erf(x / sqrt(2))) / 2 becomes Gelu";
  static constexpr auto x = any<"x">;
  static constexpr auto gate = 1 + call<op::Erf>(detail::divided(x, std::numbers::sqrt2));
  static constexpr auto pattern =
      either(product(0.5, x, gate), x* gate / 2, x / 2 * gate).where(detail::is_float_up_to_f32);
  static constexpr auto replacement = call<op::Gelu>(x);
};

struct FuseTanhGelu {
  static constexpr std::string_view description = "The tanh approximation of GELU becomes Gelu";
  static constexpr double scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double cubic = 0.044715;
  static constexpr auto x = any<"x">;
  static constexpr auto argument =
      either(scale * (x + either(cubic * call<op::Pow>(x, 3), product(cubic, x, x, x))),
             product(scale, x, 1 + product(cubic, x, x)));
  static constexpr auto pattern =
      product(0.5, x, 1 + call<op::Tanh>(argument)).where(detail::is_float_up_to_f32);
  static constexpr auto replacement =
      call<op::Gelu>(x).with([](const auto&) { return op::Gelu{op::GeluApproximation::tanh}; });
};

struct FuseHardSigmoid {
  static constexpr std::string_view description = "clip(x + 3, 0, 6) / 6 becomes HardSigmoid";
  static constexpr auto x = any<"x">;
  static constexpr auto pattern =
      detail::divided(call<op::Clip>(x + 3, 0, 6), 6).where(detail::is_float_up_to_f32);
  static constexpr auto replacement =
      call<op::HardSigmoid>(x).with([](const auto&) { return op::HardSigmoid{1.0F / 6, 0.5F}; });
};

struct FuseHardSwish {
  static constexpr std::string_view description =
      "x * clip(x + 3, 0, 6) / 6, or x * HardSigmoid(x), becomes HardSwish";
  static constexpr auto x = any<"x">;
  static constexpr auto ramp = call<op::Clip>(x + 3, 0, 6);
  static constexpr auto hard_sigmoid =
      call<op::HardSigmoid>(x).where(predicate("alpha = 1/6 and beta = 0.5", [](Call<op::HardSigmoid> gate) {
        return number(1.0 / 6).f32_range.holds(gate->alpha) && gate->beta == 0.5F;
      }));
  static constexpr auto pattern =
      either(x * hard_sigmoid, x* ramp / 6, product(1.0 / 6, x, ramp)).where(detail::is_float_up_to_f32);
  static constexpr auto replacement = call<op::HardSwish>(x);
};

using ActivationFusions = GraphRewrite<FuseGelu, FuseTanhGelu, FuseHardSwish, FuseHardSigmoid>;

}  // namespace passes
}  // namespace graft
