#pragma once

// Rules that spell an activation with plainer operators, for runtimes that lack it.

#include <graft/ops/activation.hpp>
#include <graft/ops/math.hpp>
#include <graft/passes/detail/hsigmoid.hpp>
#include <graft/rewrite.hpp>
#include <numbers>

namespace graft::passes {

struct ConvertGELU {
  static constexpr Synopsis synopsis{"Gelu(x), not approximated", "x * 0.5 * (Erf(x / sqrt(2)) + 1)",
                                     Exactness::rounding, "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto pattern =
      call<op::Gelu>(x).where(has_attribute(&op::Gelu::approximate, op::GeluApproximation::none));
  static constexpr auto replacement = x * 0.5 * (call<op::Erf>(x / std::numbers::sqrt2) + 1);
};

struct HSigmoidDecomposition {
  static constexpr Synopsis synopsis{"HardSigmoid(x) with slope 1/6", "Min(Relu(x + 3), 6) * (1/6)",
                                     Exactness::rounding, "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto pattern = call<op::HardSigmoid>(x).where(detail::is_hsigmoid);
  static constexpr auto replacement = call<op::Min>(call<op::Relu>(x + 3), 6) * (1.0 / 6);
};

struct HSwishDecomposition {
  static constexpr Synopsis synopsis{"HardSwish(x)", "x * Min(Relu(x + 3), 6) * (1/6)", Exactness::rounding};
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto pattern = call<op::HardSwish>(x);
  static constexpr auto replacement = x * call<op::Min>(call<op::Relu>(x + 3), 6) * (1.0 / 6);
};

/// The plain Log(Exp(x) + 1) would overflow above 88.7 in f32, and above 11.09 in f16.
struct SoftPlusDecomposition {
  static constexpr Synopsis synopsis{"Softplus(x)", "Max(x, 0) + Log(Exp(-Abs(x)) + 1)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto pattern = call<op::Softplus>(x);
  static constexpr auto replacement =
      call<op::Max>(x, 0) + call<op::Log>(call<op::Exp>(call<op::Abs>(x) * -1) + 1);
};

}  // namespace graft::passes
