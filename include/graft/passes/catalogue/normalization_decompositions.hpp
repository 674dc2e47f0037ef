#pragma once

// Rules that spell a normalisation or a norm with plain reductions and arithmetic.

#include <graft/ops/math.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/ov/normalization.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/static_moves.hpp>
#include <graft/passes/detail/stored_values.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// Whether adding `epsilon` in that type still guards against a division by zero.
inline bool keeps_epsilon(ElementType type, float epsilon) {
  return epsilon == 0 || Tensor::filled(type, {}, epsilon).at(0) != 0;
}

/// scale / sqrt(variance + epsilon), in the result's type. No node if that type is too narrow for it.
inline Node batch_norm_factor(Call<op::BatchNormalization> norm, Builder& builder) {
  const ElementType type = norm.element_type();
  const Node scale = norm.input(1);
  const Node variance = norm.input(4);
  if (has_stored_value(scale) && has_stored_value(variance)) {
    const Tensor deviation =
        zip_reals(stored_value(variance), Tensor::scalar(norm->epsilon),
                  [](double value, double epsilon) { return std::sqrt(value + epsilon); });
    return finite_constant(builder, real_quotient(stored_value(scale), deviation), type);
  }
  if (!keeps_epsilon(type, norm->epsilon)) return {};
  const Node guarded = builder.call<op::Add>(cast_if_needed(builder, variance, type), norm->epsilon);
  const Node deviation = builder.call<op::Sqrt>(guarded);
  return builder.call<op::Div>(cast_if_needed(builder, scale, type), deviation);
}

/// Nothing if they are not known.
inline std::optional<Extents> log_softmax_axes(Node call) {
  if (const auto single = call.as<op::LogSoftmax>()) return Extents{single->axis};
  if (!call.shape().has_rank()) return {};
  const Extents all = first_axes(call.shape().rank());
  const std::size_t first = normalize_axis(call.as<op::FlatLogSoftmax>()->axis, all.size());
  return Extents(all.begin() + static_cast<std::ptrdiff_t>(first), all.end());
}

/// Gives a ReduceSum the attributes of the reduction that was matched.
inline constexpr auto sum_like_root = [](const auto& match) {
  return op::ReduceSum{match.root()->keepdims, match.root()->noop_with_empty_axes};
};

}  // namespace detail

struct BatchNormDecomposition {
  static constexpr Synopsis synopsis{"BatchNormalization",
                                     "(x - mean) * (scale / Sqrt(variance + epsilon)) + bias",
                                     Exactness::rounding, "ONNX, OpenVINO"};
  static constexpr auto pattern = call<op::BatchNormalization>(any<>(is_float), rest<>);

  static bool rewrite(Call<op::BatchNormalization> norm, Rewriter& rewriter) {
    const Node x = norm.input(0);
    if (x.shape().dims().size() < 2) return rewriter.decline("the rank is not known to be 2 or more");
    for (const Node list : norm.inputs().after(1)) {
      if (!list.shape().has_rank(1) || !list.shape().is_static())
        return rewriter.decline("an operand of shape ", list.shape(), " is no list of a known length");
    }
    const Node factor = detail::batch_norm_factor(norm, rewriter);
    if (!factor) return rewriter.decline(x.element_type(), " cannot hold the factor or epsilon");
    const auto along_channels = [&](Node list) {
      Extents extents(x.shape().rank(), 1);
      extents[1] = *list.shape()[0].constant();
      return detail::moved_to_extents(rewriter, detail::cast_if_needed(rewriter, list, x.element_type()),
                                      extents);
    };
    const Node centered = rewriter.call<op::Sub>(x, along_channels(norm.input(3)));
    const Node scaled = rewriter.call<op::Mul>(centered, along_channels(factor));
    return rewriter.replace(rewriter.call<op::Add>(scaled, along_channels(norm.input(2))));
  }
};

struct LogSoftmaxDecomposition {
  static constexpr Synopsis synopsis{"LogSoftmax(x)", "t - Log(ReduceSum(Exp(t))), t = x - ReduceMax(x)",
                                     Exactness::rounding};
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto axes = computed(detail::log_softmax_axes);
  static constexpr auto shifted = bind<"shifted">(x - call<op::ReduceMax>(x, axes));
  static constexpr auto pattern = call<op::LogSoftmax, op::FlatLogSoftmax>(x);
  static constexpr auto replacement =
      shifted - call<op::Log>(call<op::ReduceSum>(call<op::Exp>(shifted), axes));
};

struct MVN6Decomposition {
  static constexpr Synopsis synopsis{"MVN(x, axes)", "d / Sqrt(ReduceMean(d^2) + eps), d = x - ReduceMean(x)",
                                     Exactness::rounding, "OpenVINO"};
  static constexpr auto pattern = call<op::ov::MVN>(any<>(is_float), any<>);

  static bool rewrite(Call<op::ov::MVN> mvn, Rewriter& rewriter) {
    const auto mean_of = [&](Node value) {
      return rewriter.call(op::ReduceMean{.noop_with_empty_axes = true}, value, mvn.input(1));
    };
    const Node centered = rewriter.call<op::Sub>(mvn.input(0), mean_of(mvn.input(0)));
    if (!mvn->normalize_variance) return rewriter.replace(centered);
    if (!detail::keeps_epsilon(mvn.element_type(), mvn->eps))
      return rewriter.decline("eps is 0 in ", mvn.element_type());
    const Node variance = mean_of(rewriter.call<op::Pow>(centered, 2));
    const Node deviation = mvn->eps_mode == op::ov::MVNEpsMode::inside_sqrt
                               ? Node(rewriter.call<op::Sqrt>(rewriter.call<op::Add>(variance, mvn->eps)))
                               : rewriter.call<op::Add>(rewriter.call<op::Sqrt>(variance), mvn->eps);
    return rewriter.replace(rewriter.call<op::Div>(centered, deviation));
  }
};

struct ReduceL1Decomposition {
  static constexpr Synopsis synopsis{"ReduceL1(x)", "ReduceSum(Abs(x))", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">;
  static constexpr auto axes = or_absent(any<"axes">);
  static constexpr auto pattern = call<op::ReduceL1>(x, axes);
  static constexpr auto replacement = call<op::ReduceSum>(call<op::Abs>(x), axes).with(detail::sum_like_root);
};

/// In f16 the squares overflow once an element passes 256.
struct ReduceL2Decomposition {
  static constexpr Synopsis synopsis{"ReduceL2(x)", "Sqrt(ReduceSum(x^2))", Exactness::rounding,
                                     "ONNX, OpenVINO"};
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto axes = or_absent(any<"axes">);
  static constexpr auto pattern = call<op::ReduceL2>(x, axes);
  static constexpr auto replacement =
      call<op::Sqrt>(call<op::ReduceSum>(call<op::Pow>(x, 2), axes).with(detail::sum_like_root));
};

}  // namespace graft::passes
