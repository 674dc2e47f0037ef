#pragma once

// Fusions into the piecewise-linear activations and what is made of them: Clamp, HSigmoid and HSwish.

#include <graft/ops/activation.hpp>
#include <graft/ops/math.hpp>
#include <graft/passes/activation_fusions.hpp>
#include <graft/passes/detail/hsigmoid.hpp>
#include <graft/passes/detail/precision.hpp>
#include <graft/passes/detail/uniform.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// OpenVINO keeps a Clamp's bounds as doubles.
inline std::optional<double> clamp_bound(Constant bound, Node x) {
  const auto value = bound->size() == 1 ? uniform_number_beside(bound, x) : std::nullopt;
  if (!value || is_floating(bound.element_type())) return value;
  const bool is_exact = Tensor::filled(bound.element_type(), bound->extents(), *value) == *bound;
  // The largest integer of 64 bits comes back from a double only by saturating.
  return is_exact && *value < 0x1p63 ? value : std::nullopt;
}

/// The three spellings of x + 3 held between 0 and 6.
struct SixRamps {
  static constexpr auto x = any<"x">(is_float_up_to_f32);
  static constexpr auto with_relu = call<op::Min>(call<op::Relu>(x + 3), 6);
  static constexpr auto with_max = call<op::Min>(call<op::Max>(x + 3, 0), 6);
  static constexpr auto with_clamp = call<op::Clip>(x + 3, 0, 6);
};

struct IntoHSigmoid : SixRamps {
  static constexpr auto replacement = FuseHardSigmoid::replacement;
};

struct IntoHSwish : SixRamps {
  static constexpr auto replacement = FuseHardSwish::replacement;
};

}  // namespace detail

struct HSigmoidDecomposition;
struct HSwishDecomposition;

struct ClampFusion {
  static constexpr Synopsis synopsis{"min(max(x, a), b)", "Clamp(x, a, b)", Exactness::exact};
  static constexpr auto raised = call<op::Max>(any<"x">(is_float || is_integer), constant<"low">);
  static constexpr auto pattern = call<op::Min>(raised.where(used_once), constant<"high">);

  static bool rewrite(Node x, Constant low, Constant high, Rewriter& rewriter) {
    const auto lowest = detail::clamp_bound(low, x);
    const auto highest = detail::clamp_bound(high, x);
    if (!lowest || !highest)
      return rewriter.decline("a bound is not one number that a double holds, or widens the result");
    if (!(*lowest <= *highest)) return rewriter.decline("the bounds are not in order");
    return rewriter.replace(rewriter.call<op::Clip>(x, low->reshaped({}), high->reshaped({})));
  }
};

struct HSigmoidFusionWithReluDiv : detail::IntoHSigmoid {
  static constexpr Synopsis synopsis{"min(Relu(x + 3), 6) / 6", "HSigmoid(x)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = with_relu / 6;
};

struct HSigmoidFusionWithReluMul : detail::IntoHSigmoid {
  using Inverse = HSigmoidDecomposition;
  static constexpr Synopsis synopsis{"min(Relu(x + 3), 6) * (1/6)", "HSigmoid(x)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = with_relu * (1.0 / 6);
};

struct HSigmoidFusionWithoutRelu : detail::IntoHSigmoid {
  static constexpr Synopsis synopsis{"min(max(x + 3, 0), 6) / 6", "HSigmoid(x)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = with_max / 6;
};

struct HSigmoidFusionWithClamp : detail::IntoHSigmoid {
  static constexpr Synopsis synopsis{"Clamp(x + 3, 0, 6) * (1/6)", "HSigmoid(x)", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = with_clamp * (1.0 / 6);
};

struct HSwishFusionWithReluDiv : detail::IntoHSwish {
  static constexpr Synopsis synopsis{"x * min(Relu(x + 3), 6) / 6", "HSwish(x)"};
  static constexpr auto pattern = x * with_relu / 6;
};

struct HSwishFusionWithReluMul : detail::IntoHSwish {
  using Inverse = HSwishDecomposition;
  static constexpr Synopsis synopsis{"x * min(Relu(x + 3), 6) * (1/6)", "HSwish(x)"};
  static constexpr auto pattern = x * with_relu * (1.0 / 6);
};

struct HSwishFusionWithoutRelu : detail::IntoHSwish {
  static constexpr Synopsis synopsis{"x * (min(max(x + 3, 0), 6) / 6)", "HSwish(x)"};
  static constexpr auto pattern = x * (with_max / 6);
};

/// The factors may be grouped in any way, since TensorFlow's converter puts the sixth last.
struct HSwishFusionWithClampMul : detail::IntoHSwish {
  static constexpr Synopsis synopsis{"x * Clamp(x + 3, 0, 6) * (1/6)", "HSwish(x)"};
  static constexpr auto pattern = product(1.0 / 6, with_clamp, x);
};

/// The division may come last too, as PyTorch's exporter has it.
struct HSwishFusionWithClampDiv : detail::IntoHSwish {
  static constexpr Synopsis synopsis{"x * Clamp(x + 3, 0, 6) / 6", "HSwish(x)"};
  static constexpr auto pattern = either(x * (with_clamp / 6), (x * with_clamp) / 6);
};

struct HSwishFusionWithHSigmoidMul : detail::IntoHSwish {
  static constexpr Synopsis synopsis{"x * HSigmoid(x)", "HSwish(x)", Exactness::rounding, "ONNX, OpenVINO"};
  static constexpr auto pattern = x * call<op::HardSigmoid>(x).where(detail::is_hsigmoid).where(used_once);
};

/// Every spelling of HSigmoid.
using HSigmoidFusion = GraphRewrite<HSigmoidFusionWithReluDiv, HSigmoidFusionWithReluMul,
                                    HSigmoidFusionWithoutRelu, HSigmoidFusionWithClamp>;
/// Every spelling of HSwish.
using HSwishFusion =
    GraphRewrite<HSwishFusionWithReluDiv, HSwishFusionWithReluMul, HSwishFusionWithoutRelu,
                 HSwishFusionWithClampMul, HSwishFusionWithClampDiv, HSwishFusionWithHSigmoidMul>;

}  // namespace graft::passes
