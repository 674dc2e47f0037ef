#pragma once

#include <graft/passes/detail/normalizing.hpp>
#include <graft/passes/detail/precision.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {

/// Both means must be over the same last axes, whose sizes must be fixed. In ONNX it needs opset 17, and it
/// leaves f64 alone. The new node has a scale of ones; FoldScale and FoldBias then move the learned scale and
/// bias into it.
struct FuseLayerNorm {
  static constexpr std::string_view description =
      "(x - mean) / sqrt(variance + epsilon) becomes LayerNormalization";
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto centered = bind<"centered">(x - detail::statistic<"mean", op::ReduceMean>(x));
  static constexpr auto square = either(call<op::Pow>(any<"centered">, 2), any<"centered">* any<"centered">);
  static constexpr auto variance = detail::statistic<"variance", op::ReduceMean>(square);
  static constexpr auto deviation = call<op::Sqrt>(variance + constant<"epsilon">);
  static constexpr auto pattern =
      either(centered / deviation, centered* either(call<op::Reciprocal>(deviation), 1 / deviation));
  static constexpr auto takes = names<"x", "mean", "variance", "epsilon">;

  static bool rewrite(Node x, Node mean, Node variance, Constant epsilon, Rewriter& rewriter) {
    const std::size_t count = detail::trailing_axes_of(mean);
    if (count == 0 || count != detail::trailing_axes_of(variance))
      return rewriter.decline("both means must run over the same last axes");
    return detail::normalize_last_axes<op::LayerNormalization>(x, count, epsilon, rewriter);
  }
};

/// The new node has a scale of ones. FoldScale then moves the learned one into it.
struct FuseRMSNorm {
  static constexpr std::string_view description = "x / sqrt(mean(x * x) + epsilon) becomes RMSNormalization";
  static constexpr auto pattern = detail::over_deviation(any<"x">(detail::is_float_up_to_f32));
  static constexpr auto takes = names<"x", "variance", "epsilon">;

  static bool rewrite(Node x, Node mean, Constant epsilon, Rewriter& rewriter) {
    if (detail::base_of_square(mean.input(0)) != x)
      return rewriter.decline("the mean is not of the square of ", x);
    const std::size_t count = detail::trailing_axes_of(mean);
    if (count == 0) return rewriter.decline("the mean must run over the last axes");
    // Circle has no layer normalisation, so there this half of one is a gain.
    const bool is_centered =
        x.is<op::Sub>() && x.input(1).is<op::ReduceMean>() && x.input(1).input(0) == x.input(0);
    if (is_centered && rewriter.target().format() != "circle")
      return rewriter.decline("it is part of a layer normalisation");
    return detail::normalize_last_axes<op::RMSNormalization>(x, count, epsilon, rewriter);
  }
};

/// RMSNormalization takes its statistics in f32 whatever its operand's type, so the casts add nothing.
struct FoldCastsIntoRMSNorm {
  static constexpr std::string_view description =
      "An RMSNormalization of f16 that is cast to f32 and back stays in f16";
  static constexpr auto is_half = has_type(ElementType::f16);
  static constexpr auto widened = call<op::Cast>(any<"x">(is_half)).where(has_type(ElementType::f32));
  static constexpr auto norm = bind<"norm">(call<op::RMSNormalization>(widened, constant<>).where(used_once));
  static constexpr auto pattern = call<op::Cast>(norm).where(is_half);
  static constexpr auto takes = names<"x", "norm">;

  static bool rewrite(Node x, Call<op::RMSNormalization> norm, Rewriter& rewriter) {
    if (norm->stash_type != ElementType::f32) return rewriter.decline("the statistics are not taken in f32");
    const Tensor& wide = *norm.input(1).as<Constant>();
    const detail::Channels values = wide.to_vector<double>();
    const Tensor scale = detail::channel_tensor(x.element_type(), wide.extents(), values);
    if (!scale || scale.to_vector<double>() != values) return rewriter.decline("f16 does not hold the scale");
    return rewriter.replace(rewriter.call(*norm, x, scale));
  }
};

/// It matches Keras's form, `x * factor + (bias - mean * factor)`, and the form in which the scale and the
/// bias come afterwards, which it leaves to FoldScale and FoldBias. At rank 3 it needs a scale or a bias for
/// each channel, since the graph is otherwise more likely a layer normalisation.
struct FuseInstanceNorm {
  static constexpr std::string_view description =
      "Normalising each channel of each sample becomes InstanceNormalization";
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto mean = detail::statistic<"mean", op::ReduceMean>(x);
  static constexpr auto factor =
      bind<"factor">(optional<op::Mul>(detail::inverse_deviation, constant<"scale">));
  static constexpr auto offset =
      either(constant<"bias"> - mean * any<"factor">,
             optional<op::Add>(call<op::Neg>(mean) * any<"factor">, constant<"bias">));
  static constexpr auto pattern = either(detail::over_deviation(x - mean), x* factor + offset);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const detail::SpelledNorm norm{get<"x">(match),       get<"mean">(match),  get<"variance">(match),
                                   get<"epsilon">(match), get<"scale">(match), get<"bias">(match)};
    return detail::fuse_instance_norm(norm, detail::Epsilon::under_root, rewriter);
  }
};

/// sqrt(variance) + e becomes sqrt(variance + e * e), which is smaller by a share of about e /
/// sqrt(variance).
struct ApproximateInstanceNorm {
  static constexpr std::string_view description =
      "As FuseInstanceNorm, with epsilon added after the root; changes results on nearly flat channels";
  static constexpr PassProperties properties{.off_by_default = true};
  static constexpr auto pattern = (FuseInstanceNorm::x - FuseInstanceNorm::mean) /
                                  (call<op::Sqrt>(detail::mean_square) + constant<"epsilon">);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const detail::SpelledNorm norm{get<"x">(match), get<"mean">(match), get<"variance">(match),
                                   get<"epsilon">(match)};
    return detail::fuse_instance_norm(norm, detail::Epsilon::after_root, rewriter);
  }
};

/// The rules that make one node of a spelled-out normalisation, and change no result.
using NormalizationFusions = GraphRewrite<FuseLayerNorm, FuseInstanceNorm, FuseRMSNorm, FoldCastsIntoRMSNorm>;

}  // namespace graft::passes
