#pragma once

#include <graft/ops/activation.hpp>
#include <graft/ops/channels_last.hpp>
#include <graft/ops/math.hpp>
#include <graft/passes/detail/channels.hpp>
#include <graft/passes/detail/hsigmoid.hpp>
#include <graft/passes/detail/precision.hpp>
#include <graft/rewrite.hpp>
#include <numbers>

namespace graft::passes {
namespace detail {

/// `x / divisor`, or x times its reciprocal.
constexpr auto divided(const auto& x, double divisor) { return either(x / divisor, x * (1 / divisor)); }

/// The lowest and highest result of a Relu or a Clip, or NaN if it is not known. A Clip stops infinities even
/// where it has no bound.
inline std::array<double, 2> limits_of(Node call) {
  const auto limit = [&](std::size_t index, double otherwise) {
    const auto bound = call.input(index).as<Constant>();
    return !call.input(index) ? otherwise : bound && bound->size() == 1 ? bound->at(0) : __builtin_nan("");
  };
  if (call.is<op::Relu>()) return {0, HUGE_VAL};
  return {limit(1, -largest_finite(call.element_type())), limit(2, largest_finite(call.element_type()))};
}

/// Whether both are omitted, or `part` is the constant `whole` over the root of two, to within rounding.
inline bool is_over_root_two(Node part, Node whole) {
  if (!part || !whole) return !part && !whole;
  const auto a = part.as<Constant>();
  const auto b = whole.as<Constant>();
  if (!a || !b || a->extents() != b->extents()) return false;
  for (std::size_t i = 0; i < a->size(); ++i) {
    if (!(std::abs(a->at(i) * std::numbers::sqrt2 - b->at(i)) <= 1e-6 * std::abs(b->at(i)))) return false;
  }
  return true;
}

}  // namespace detail

/// In ONNX it needs opset 20. It leaves f64 alone, since the fused operator holds its constants in f32.
struct FuseGelu {
  static constexpr std::string_view description = "x * (1 + erf(x / sqrt(2))) / 2 becomes Gelu";
  static constexpr auto x = any<"x">;
  static constexpr auto gate = 1 + call<op::Erf>(detail::divided(x, std::numbers::sqrt2));
  static constexpr auto pattern =
      either(product(0.5, x, gate), x* gate / 2, x / 2 * gate).where(detail::is_float_up_to_f32);
  static constexpr auto replacement = call<op::Gelu>(x);
};

/// Like FuseGelu, it needs opset 20 in ONNX, and leaves f64 alone.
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

/// A converter that folds GELU's constants into the layers around it leaves two copies of the first layer.
struct FuseFoldedGelu {
  static constexpr std::string_view description =
      "y * (1 + erf(z)), where the dense layer z is y / sqrt(2), becomes 2 * Gelu(y)";
  static constexpr auto dense = call<op::FullyConnected>(any<"x">(has_type(ElementType::f32)), rest<>);
  static constexpr auto pattern = bind<"layer">(dense) * (1 + call<op::Erf>(bind<"twin">(dense)));
  static constexpr auto takes = names<"layer", "twin">;

  static bool rewrite(Call<op::FullyConnected> layer, Call<op::FullyConnected> twin, Rewriter& rewriter) {
    if (layer->keep_num_dims != twin->keep_num_dims ||
        !detail::is_over_root_two(twin.input(1), layer.input(1)) ||
        !detail::is_over_root_two(twin.input(2), layer.input(2)))
      return rewriter.decline("the layer under Erf is not the other one over sqrt(2)");
    return rewriter.replace(rewriter.call<op::Mul>(rewriter.call<op::Gelu>(layer), 2));
  }
};

struct FuseClip {
  static constexpr std::string_view description = "A Min with a Max or a Relu, on constants, becomes Clip";
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto inner =
      bind<"inner">(either(call<op::Min, op::Max>(x, constant<"first">), call<op::Relu>(x)).where(used_once));
  static constexpr auto pattern =
      either(call<op::Min, op::Max>(inner, constant<"second">), call<op::Relu>(inner));

  /// For a root and its operand `inner`, each a Min, a Max or, with no bound, a Relu.
  static bool rewrite(Node inner, Node x, Constant inner_bound, Constant outer_bound, Rewriter& rewriter) {
    const bool min_is_first = inner.is<op::Min>();
    if (min_is_first == rewriter.root().is<op::Min>()) return rewriter.decline("both bounds are on one side");
    const auto value_of = [&](Constant bound) {
      return !bound ? 0 : detail::is_one_number_for(bound, x) ? bound->at(0) : __builtin_nan("");
    };
    const double lowest = value_of(min_is_first ? outer_bound : inner_bound);
    const double highest = value_of(min_is_first ? inner_bound : outer_bound);
    if (!(lowest <= highest)) return rewriter.decline("the bounds are not two single numbers in order");
    return rewriter.replace(rewriter.call<op::Clip>(x, lowest, highest));
  }
};

struct MergeClips {
  static constexpr std::string_view description = "Two of Relu and Clip become one";
  static constexpr auto pattern = call<op::Relu, op::Clip>(
      bind<"inner">(call<op::Relu, op::Clip>(rest<>).where(used_once && detail::is_float_up_to_f32)), rest<>);

  static bool rewrite(Node inner, Rewriter& rewriter) {
    const auto [first_low, first_high] = detail::limits_of(inner);
    const auto [low, high] = detail::limits_of(rewriter.root());
    if (!(first_low <= first_high && low <= high))
      return rewriter.decline("the bounds are not numbers in order");
    const std::array limits{std::clamp(first_low, low, high), std::clamp(first_high, low, high)};
    if (limits == detail::limits_of(inner)) return rewriter.replace(inner);
    std::vector operands{inner.input(0)};
    if (limits == detail::limits_of(rewriter.root())) {
      for (const Node bound : rewriter.root().inputs().after(1)) operands.push_back(bound);
      return rewriter.replace(rewriter.call_like(rewriter.root(), operands));
    }
    return rewriter.replace(rewriter.call<op::Clip>(inner.input(0), limits[0], limits[1]));
  }
};

struct FusePRelu {
  static constexpr std::string_view description =
      "relu(x) plus a multiple of x's negative part becomes PRelu";
  static constexpr auto x = any<"x">;
  static constexpr auto negative_part = either(call<op::Min>(x, 0), bind<"doubled">(x - call<op::Abs>(x)),
                                               bind<"negated">(call<op::Relu>(call<op::Neg>(x))));
  static constexpr auto sloped = either(negative_part * constant<"slope">,
                                        product(negative_part, constant<"slope">, constant<"factor">));
  static constexpr auto pattern =
      call<op::Add, op::Sub>(call<op::Relu>(x), sloped).where(detail::is_float_up_to_f32);
  static constexpr auto takes = names<"x", "doubled", "negated", "slope", "factor">;

  /// The root is relu(x) + `multiple` * `factor` * `slope` * min(x, 0), where `factor` may be empty.
  static bool rewrite(Node root, Node x, Node doubled, Node negated, Constant slope, Constant factor,
                      Rewriter& rewriter) {
    double multiple = (doubled ? 2 : negated ? -1 : 1) * (root.is<op::Sub>() ? -1 : 1);
    if (!broadcasts_into(slope.shape(), x.shape()) || (factor && !detail::is_one_number_for(factor, x)))
      return rewriter.decline("the slope does not broadcast into ", x.shape());
    if (factor) multiple *= factor->at(0);
    if (multiple == 1) return rewriter.replace(rewriter.call<op::PRelu>(x, slope));
    detail::Channels slopes = slope->to_vector<double>();
    for (double& each : slopes) each *= multiple;
    const Tensor whole = detail::normal_tensor(x.element_type(), slope->extents(), slopes);
    if (!whole) return rewriter.decline("the slope would leave the range of ", x.element_type());
    return rewriter.replace(rewriter.call<op::PRelu>(x, whole));
  }
};

struct FuseHardSigmoid {
  static constexpr std::string_view description = "clip(x + 3, 0, 6) / 6 becomes HardSigmoid";
  static constexpr auto x = any<"x">;
  static constexpr auto pattern =
      detail::divided(call<op::Clip>(x + 3, 0, 6), 6).where(detail::is_float_up_to_f32);
  static constexpr auto replacement = call<op::HardSigmoid>(x).with(detail::as_hsigmoid);
};

/// In ONNX it needs opset 14. It leaves f64 alone, since the fused operator holds its constants in f32.
struct FuseHardSwish {
  static constexpr std::string_view description =
      "x * clip(x + 3, 0, 6) / 6, or x * HardSigmoid(x), becomes HardSwish";
  static constexpr auto x = any<"x">;
  static constexpr auto ramp = call<op::Clip>(x + 3, 0, 6);
  static constexpr auto hard_sigmoid = call<op::HardSigmoid>(x).where(detail::is_hsigmoid);
  static constexpr auto pattern =
      either(x * hard_sigmoid, x* ramp / 6, product(1.0 / 6, x, ramp)).where(detail::is_float_up_to_f32);
  static constexpr auto replacement = call<op::HardSwish>(x);
};

/// The rules that make one node of a spelled-out activation.
using ActivationFusions = GraphRewrite<FuseGelu, FuseTanhGelu, FuseFoldedGelu, FuseClip, MergeClips,
                                       FusePRelu, FuseHardSwish, FuseHardSigmoid>;

}  // namespace graft::passes
