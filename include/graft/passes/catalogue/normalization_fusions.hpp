#pragma once

// Fusions into MVN, NormalizeL2 and Softmax.

#include <algorithm>
#include <cmath>
#include <graft/ops/conversion.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/ov/normalization.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/precision.hpp>
#include <graft/passes/detail/statistics.hpp>
#include <graft/passes/detail/uniform.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// The axes that all the reductions run over. None if they differ.
inline Extents shared_axes_of(std::initializer_list<Node> reductions) {
  const Extents axes = sorted_axes_of(*reductions.begin());
  const auto agrees = [&](Node reduction) { return sorted_axes_of(reduction) == axes; };
  return std::all_of(reductions.begin(), reductions.end(), agrees) ? axes : Extents();
}

/// With `gamma` and `beta`, the result is scaled and shifted by them.
inline bool fuse_mvn(Node x, const Extents& axes, Node epsilon, op::ov::MVNEpsMode mode, Rewriter& rewriter,
                     Node gamma = {}, Node beta = {}) {
  if (axes.empty()) return rewriter.decline("the means must all run over the same axes, at least one");
  const auto eps = uniform_number_beside(epsilon, x);
  if (!eps || !std::isfinite(*eps) || *eps < 0)
    return rewriter.decline("epsilon is not one number, or is negative, or widens the result");
  const Node mvn = rewriter.call(op::ov::MVN{true, static_cast<float>(*eps), mode}, x, Tensor::list(axes));
  return rewriter.replace(gamma ? rewriter.call<op::Add>(rewriter.call<op::Mul>(mvn, gamma), beta) : mvn);
}

/// NormalizeL2 applies its eps under the root. Nothing if no eps there does what `epsilon` did.
inline std::optional<double> eps_under_root(double epsilon, bool was_under_root,
                                            op::ov::NormalizeEpsMode mode, ElementType type) {
  if (mode == op::ov::NormalizeEpsMode::add)
    return was_under_root || epsilon == 0 ? std::optional(epsilon) : std::nullopt;
  if (!(epsilon > 0)) return std::nullopt;
  if (was_under_root) return epsilon;
  const double square = epsilon * epsilon;
  return square >= smallest_normal(type) ? std::optional(square) : std::nullopt;
}

/// x over its norm, with an epsilon that `Join` brings in under the root or outside it.
template <class Join, op::ov::NormalizeEpsMode Mode>
struct IntoNormalizeL2 {
  static constexpr auto x = any<"x">(is_float_up_to_f32);
  static constexpr auto squares = statistic<"sum", op::ReduceSum>(either(call<op::Pow>(x, 2), (x * x)));
  static constexpr auto guarded = call<Join>(squares, constant<"inner">);
  static constexpr auto norm =
      either(call<op::Sqrt>(guarded), call<Join>(call<op::Sqrt>(squares), constant<"outer">));
  static constexpr auto pattern = either(x / norm, (x * call<op::Rsqrt>(guarded)));
  static constexpr auto takes = names<"x", "sum", "inner", "outer">;

  static bool rewrite(Node x, Node sum, Node inner_epsilon, Node outer_epsilon, Rewriter& rewriter) {
    const Extents axes = sorted_axes_of(sum);
    if (axes.empty()) return rewriter.decline("the sum has no axes");
    const auto epsilon = uniform_number_beside(inner_epsilon ? inner_epsilon : outer_epsilon, x);
    if (!epsilon) return rewriter.decline("epsilon is not one number, or widens the result");
    const auto eps = eps_under_root(*epsilon, static_cast<bool>(inner_epsilon), Mode, x.element_type());
    if (!eps || !std::isfinite(Tensor::filled(x.element_type(), {}, *eps).at(0)))
      return rewriter.decline("no eps under the root does what this epsilon does");
    return rewriter.replace(
        rewriter.call(op::ov::NormalizeL2{static_cast<float>(*eps), Mode}, x, Tensor::list(axes)));
  }
};

}  // namespace detail

struct MVN6Decomposition;

/// The variance may come from a second copy of the difference, and through a Convert that changes nothing.
struct MVNFusionWithoutConstants {
  using Inverse = MVN6Decomposition;
  static constexpr Synopsis synopsis{"(x - mean) / sqrt(variance + eps), or with eps outside the root",
                                     "MVN-6(x)", Exactness::rounding, "OpenVINO"};
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto keeps_type = predicate("a Convert that keeps the type", [](Node cast) {
    return cast.element_type() == cast.input(0).element_type();
  });
  static constexpr auto centered = x - detail::statistic<"mean", op::ReduceMean>(x);
  static constexpr auto copy = x - detail::statistic<"second mean", op::ReduceMean>(x);
  static constexpr auto variance = detail::statistic<"variance", op::ReduceMean>(
      call<op::Pow>(either(copy, call<op::Cast>(copy).where(keeps_type)), 2));
  static constexpr auto deviation = either(detail::square_root_of(variance + constant<"inner">),
                                           detail::square_root_of(variance) + constant<"outer">);
  static constexpr auto pattern = either(centered / deviation, (centered * call<op::Pow>(deviation, -1)));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    using enum op::ov::MVNEpsMode;
    const Extents axes =
        detail::shared_axes_of({get<"mean">(match), get<"second mean">(match), get<"variance">(match)});
    const Constant inner = get<"inner">(match);
    return detail::fuse_mvn(get<"x">(match), axes, inner ? inner : get<"outer">(match),
                            inner ? inside_sqrt : outside_sqrt, rewriter);
  }
};

/// TensorFlow's spelling, which multiplies the scale in before it subtracts the mean.
struct MVNFusionWithConstantsInside {
  static constexpr Synopsis synopsis{"x * k + (beta - k * mean), with k = (variance + eps)^-0.5 * gamma",
                                     "MVN-6(x) * gamma + beta", Exactness::rounding, "OpenVINO"};
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto variance = detail::statistic<"variance", op::ReduceMean>(
      call<op::SquaredDifference>(x, detail::statistic<"mean", op::ReduceMean>(x)));
  static constexpr auto factor =
      bind<"k">(call<op::Pow>(variance + constant<"epsilon">, -0.5) * constant<"gamma">);
  static constexpr auto pattern = x * factor + (constant<"beta"> - any<"k"> * any<"mean">);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return detail::fuse_mvn(get<"x">(match),
                            detail::shared_axes_of({get<"mean">(match), get<"variance">(match)}),
                            get<"epsilon">(match), op::ov::MVNEpsMode::inside_sqrt, rewriter,
                            get<"gamma">(match), get<"beta">(match));
  }
};

/// An epsilon outside the root is squared on its way in. TFLite has the last axis alone, with 1e-12 under the
/// root.
struct NormalizeL2FusionWithMax : detail::IntoNormalizeL2<op::Max, op::ov::NormalizeEpsMode::max> {
  static constexpr Synopsis synopsis{"x / sqrt(max(sum(x^2), eps)), or x / max(sqrt(sum(x^2)), eps)",
                                     "NormalizeL2(x), mode max", Exactness::rounding,
                                     "TFLite, Circle, OpenVINO"};
};

/// An epsilon outside the root has no counterpart under it, unless it is zero.
struct NormalizeL2FusionWithAdd : detail::IntoNormalizeL2<op::Add, op::ov::NormalizeEpsMode::add> {
  static constexpr Synopsis synopsis{"x / sqrt(sum(x^2) + eps)", "NormalizeL2(x), mode add",
                                     Exactness::rounding, "OpenVINO"};
};

struct SoftmaxFusion {
  static constexpr Synopsis synopsis{"e / sum(e), with e = exp(x - max(x))", "Softmax(x)"};
  static constexpr auto x = any<"x">(is_float && has_static_rank);
  static constexpr auto pattern = bind<"e">(call<op::Exp>(x - detail::statistic<"max", op::ReduceMax>(x))) /
                                  detail::statistic<"sum", op::ReduceSum>(any<"e">);
  static constexpr auto takes = names<"x", "max", "sum">;

  static bool rewrite(Node x, Node largest, Node total, Rewriter& rewriter) {
    const Extents axes = detail::shared_axes_of({largest, total});
    if (axes.size() != 1)
      return rewriter.decline("the maximum and the sum must run over the same single axis");
    return rewriter.replace(rewriter.call(op::Softmax{axes[0]}, x));
  }
};

/// Both spellings of MVN.
using MVNFusion = GraphRewrite<MVNFusionWithoutConstants, MVNFusionWithConstantsInside>;
/// Both spellings of NormalizeL2.
using NormalizeL2Fusion = GraphRewrite<NormalizeL2FusionWithMax, NormalizeL2FusionWithAdd>;

}  // namespace graft::passes
