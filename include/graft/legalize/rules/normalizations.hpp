#pragma once

// Normalisations in terms of each other, and of reductions.

#include <graft/legalize/detail/building.hpp>

namespace graft::legal {
namespace detail {

/// The axes from a normalisation's own to the last.
inline constexpr auto normalized_axes =
    computed([](const auto& match) { return axes_from(match.root()->axis, match.root()); });
inline constexpr auto own_axis = computed([](const auto& match) { return Extents{match.root()->axis}; });

}  // namespace detail

/// Constant statistics make one factor and one addend for each channel.
struct BatchNormAsAffine {
  static constexpr auto pattern =
      call<op::BatchNormalization>(any<"x">(has_type(ElementType::f32)), constant<"scale">, constant<"bias">,
                                   constant<"mean">, constant<"variance">);

  static bool rewrite(Call<op::BatchNormalization> norm, Node x, Constant scale, Constant bias, Constant mean,
                      Constant variance, Rewriter& rewriter) {
    if (x.shape().dims().size() < 2) return rewriter.decline("the rank is not known to be 2 or more");
    std::vector<float> factors = scale->to_vector<float>(), addends = bias->to_vector<float>();
    for (std::size_t i = 0; i < factors.size(); ++i) {
      factors[i] /= std::sqrt(variance->at<float>(i) + norm->epsilon);
      addends.at(i) -= mean->at<float>(i) * factors[i];
    }
    Extents sizes(x.shape().rank() - 1, 1);
    sizes[0] = std::ssize(factors);
    return rewriter.replace(rewriter.call<op::Add>(rewriter.call<op::Mul>(x, Tensor::of(sizes, factors)),
                                                   Tensor::of(sizes, addends)));
  }
};

/// Each channel, or each group of them, is a layer.
struct ChannelNormAsLayerNorm {
  static constexpr auto pattern =
      call<op::InstanceNormalization, op::GroupNormalization>(any<"x">(is_float), any<"scale">, any<"bias">);

  static bool rewrite(Node norm, Node x, Node scale, Node bias, Rewriter& rewriter) {
    const auto grouped = norm.as<op::GroupNormalization>();
    if (x.shape().dims().size() < (grouped ? 2 : 3))
      return rewriter.decline("the rank is too low, or not known");
    const op::LayerNormalization layer{
        2, grouped ? grouped->epsilon : norm.as<op::InstanceNormalization>()->epsilon};
    const Node layers =
        grouped ? rewriter.call<op::Reshape>(x, detail::ints({0, grouped->num_groups, -1})) : x;
    Node result = detail::labeled(rewriter.call(layer, layers, 1), norm);
    if (grouped) result = rewriter.call<op::Reshape>(result, rewriter.call<op::Shape>(x));
    result = rewriter.call<op::Mul>(result, detail::along_channels(rewriter, scale, x));
    return rewriter.replace(rewriter.call<op::Add>(result, detail::along_channels(rewriter, bias, x)));
  }
};

/// Circle's InstanceNorm is over height and width.
struct CircleNormAsMvn : detail::OnReals {
  static constexpr auto pattern = call<op::circle::InstanceNorm>(x, y, any<"bias">);
  static constexpr auto replacement =
      call<op::ov::MVN>(x, integers(1, 2)).with([](Call<op::circle::InstanceNorm> norm) {
        return op::ov::MVN{.eps = norm->epsilon};
      }) * call<op::Reshape>(y, integers(-1)) +
      call<op::Reshape>(any<"bias">, integers(-1));
};

/// Over the last axes.
struct MvnAsLayerNorm : detail::OnReals {
  static constexpr auto settings = [](Call<op::ov::MVN> mvn) -> std::optional<op::LayerNormalization> {
    const auto axes = known_integers(mvn.input(1));
    if (!axes || axes->empty() || !mvn->normalize_variance ||
        mvn->eps_mode != op::ov::MVNEpsMode::inside_sqrt)
      return std::nullopt;
    const std::vector<char> reduced = detail::reduced_axes(*axes, mvn.shape().rank());
    if (!std::is_sorted(reduced.begin(), reduced.end())) return std::nullopt;
    return op::LayerNormalization{std::count(reduced.begin(), reduced.end(), 0), mvn->eps};
  };
  static constexpr auto pattern = call<op::ov::MVN>(x.where(has_static_rank), any<>);
  static constexpr auto replacement = call<op::LayerNormalization>(x, 1).with(settings);
};

/// The bias is added afterwards.
struct LayerNormWithoutBias : detail::OnReals {
  static constexpr auto pattern = call<op::LayerNormalization>(x, y, any<"bias">);
  static constexpr auto replacement = like(x, y) + any<"bias">;
};

/// The mean is taken off first.
struct LayerNormAsRmsNorm : detail::OnWideReals {
  static constexpr auto pattern = call<op::LayerNormalization>(x, y);
  static constexpr auto replacement =
      call<op::RMSNormalization>(x - call<op::ReduceMean>(x, detail::normalized_axes), y)
          .with([](Call<op::LayerNormalization> norm) {
            return op::RMSNormalization{norm->axis, norm->epsilon};
          });
};

/// x / sqrt(mean(x * x) + epsilon) * scale
struct RmsNormAsMean : detail::OnWideReals {
  static constexpr auto pattern = call<op::RMSNormalization>(x, y).where(predicate(
      "one element type", [](Node norm) { return norm.element_type() == norm.input(0).element_type(); }));
  static constexpr auto replacement = x /
                                      call<op::Sqrt>(call<op::ReduceMean>(x * x, detail::normalized_axes) +
                                                     attribute(&op::RMSNormalization::epsilon)) *
                                      y;
};

/// Where the norm is 0, so is every element.
struct L1NormAsReduction : detail::OnWideReals {
  static constexpr auto norm = bind<"norm">(call<op::ReduceL1>(x, detail::own_axis));
  static constexpr auto pattern =
      call<op::LpNormalization>(x).where(has_attribute(&op::LpNormalization::p, 1));
  static constexpr auto replacement = x / call<op::Where>(call<op::Equal>(norm, 0), 1, norm);
};

/// Where the norm is 0, so is every element.
struct L2NormAsReduction : detail::OnWideReals {
  static constexpr auto norm = bind<"norm">(call<op::ReduceL2>(x, detail::own_axis));
  static constexpr auto pattern =
      call<op::LpNormalization>(x).where(has_attribute(&op::LpNormalization::p, 2));
  static constexpr auto replacement = x / call<op::Where>(call<op::Equal>(norm, 0), 1, norm);
};

/// OpenVINO's NormalizeL2, which adds its eps.
struct NormalizeWithAddAsSum : detail::OnWideReals {
  static constexpr auto pattern =
      call<op::ov::NormalizeL2>(x, y(detail::has_elements&& has_rank(1)))
          .where(has_attribute(&op::ov::NormalizeL2::eps_mode, op::ov::NormalizeEpsMode::add));
  static constexpr auto replacement =
      x / call<op::Sqrt>(call<op::ReduceSumSquare>(x, y) + attribute(&op::ov::NormalizeL2::eps));
};

/// The same, where eps is a floor.
struct NormalizeWithMaxAsSum : detail::OnWideReals {
  static constexpr auto pattern =
      call<op::ov::NormalizeL2>(x, y(detail::has_elements&& has_rank(1)))
          .where(has_attribute(&op::ov::NormalizeL2::eps_mode, op::ov::NormalizeEpsMode::max));
  static constexpr auto replacement = x / call<op::Sqrt>(call<op::Max>(call<op::ReduceSumSquare>(x, y),
                                                                       attribute(&op::ov::NormalizeL2::eps)));
};

/// The squares are padded, and a slice of them is added for each neighbour.
struct LrnAsSlices {
  static constexpr auto pattern =
      call<op::LRN>(any<"x">(detail::is_wide_float && has_static_rank && has_static_dim(1)));

  static bool rewrite(Call<op::LRN> norm, Node x, Rewriter& rewriter) {
    if (norm->size > 1024) return rewriter.decline("it spans ", norm->size, " channels");
    Extents pads(2 * x.shape().rank());
    pads[1] = (norm->size - 1) / 2;
    pads[x.shape().rank() + 1] = norm->size / 2;
    const Node squares = rewriter.call<op::Pad>(rewriter.call<op::Mul>(x, x), detail::ints(pads));
    std::vector<Node> terms(static_cast<std::size_t>(norm->size));
    for (std::int64_t start = 0; Node & term : terms) {
      term = detail::part_of(rewriter, squares, 1, start, start + *x.shape()[1].constant());
      ++start;
    }
    const Node scaled = rewriter.call<op::Mul>(detail::joined<op::Add>(rewriter, terms),
                                               norm->alpha / static_cast<float>(norm->size));
    return rewriter.replace(rewriter.call<op::Div>(
        x, rewriter.call<op::Pow>(rewriter.call<op::Add>(scaled, norm->bias), norm->beta)));
  }
};

/// Between two Transposes.
struct SoftmaxAlongLastAxis {
  static constexpr auto pattern = call<op::Softmax, op::LogSoftmax>(any<"x">(has_static_rank));

  static bool rewrite(Node softmax, Node x, Rewriter& rewriter) {
    Extents order = detail::first_axes(x.shape().rank());
    if (order.empty()) return false;
    const auto log = softmax.as<op::LogSoftmax>();
    const std::size_t axis = normalize_axis(log ? log->axis : softmax.as<op::Softmax>()->axis, order.size());
    if (axis + 1 == order.size()) return rewriter.decline("it is there already");
    std::swap(order[axis], order.back());
    return detail::run_in_order(rewriter, order, [](Node /*transpose*/) {});
  }
};

/// The largest element is taken off first, so that nothing overflows.
struct SoftmaxAsExp : detail::OnWideReals {
  static constexpr auto powers = bind<"powers">(call<op::Exp>(x - call<op::ReduceMax>(x, detail::own_axis)));
  static constexpr auto pattern = call<op::Softmax>(x);
  static constexpr auto replacement = powers / call<op::ReduceSum>(powers, detail::own_axis);
};

/// On a matrix whose rows span the axes.
struct FlatSoftmaxAsSoftmax : detail::OnReals {
  static constexpr auto pattern = call<op::FlatSoftmax>(x);
  static constexpr auto replacement = call<op::Reshape>(
      call<op::Softmax>(
          call<op::Flatten>(x).with([](Call<op::FlatSoftmax> old) { return op::Flatten{old->axis}; })),
      call<op::Shape>(x));
};

/// OpenVINO's MVN, then the scale and the bias.
struct LayerNormAsMvn {
  static constexpr auto pattern = call<op::LayerNormalization>(
      any<"x">(detail::is_wide_float && has_static_rank), any<"scale">, or_absent(any<"bias">));

  static bool rewrite(Call<op::LayerNormalization> norm, Node x, Node scale, Node bias, Rewriter& rewriter) {
    const Node standard =
        rewriter.call(op::ov::MVN{true, norm->epsilon}, x, detail::ints(detail::axes_from(norm->axis, x)));
    const Node scaled = rewriter.call<op::Mul>(detail::labeled(standard, norm), scale);
    return rewriter.replace(bias ? rewriter.call<op::Add>(scaled, bias) : scaled);
  }
};

/// The mean and the inverse deviation are computed beside it.
struct LayerStatisticsApart {
  static constexpr auto pattern =
      call<op::LayerNormalizationWithStatistics>(any<"x">(is_float && has_static_rank), rest<>);

  static bool rewrite(Call<op::LayerNormalizationWithStatistics> norm, Node x, Rewriter& rewriter) {
    const Tensor axes = detail::ints(detail::axes_from(norm->axis, x));
    const Node wide = detail::in_type(
        rewriter, x, x.element_type() == ElementType::f64 ? ElementType::f64 : ElementType::f32);
    const Node mean = rewriter.call<op::ReduceMean>(wide, axes),
               centered = rewriter.call<op::Sub>(wide, mean);
    const Node variance = rewriter.call<op::ReduceMean>(rewriter.call<op::Mul>(centered, centered), axes);
    const Node inverse =
        rewriter.call<op::Div>(1, rewriter.call<op::Sqrt>(rewriter.call<op::Add>(variance, norm->epsilon)));
    return rewriter.replace(
        rewriter.call<op::MakeTuple>(rewriter.call<op::LayerNormalization>(*norm, norm.inputs().to_vector()),
                                     detail::in_type(rewriter, mean, norm->stash_type),
                                     detail::in_type(rewriter, inverse, norm->stash_type)));
  }
};

/// The rules that replace normalisations by each other, or by reductions. The list may grow.
using NormalizationRules =
    GraphRewrite<BatchNormAsAffine, ChannelNormAsLayerNorm, CircleNormAsMvn, MvnAsLayerNorm,
                 LayerNormWithoutBias, LayerNormAsRmsNorm, RmsNormAsMean, L1NormAsReduction,
                 L2NormAsReduction, NormalizeWithAddAsSum, NormalizeWithMaxAsSum, LrnAsSlices,
                 SoftmaxAlongLastAxis, SoftmaxAsExp, FlatSoftmaxAsSoftmax, LayerNormAsMvn,
                 LayerStatisticsApart>;

}  // namespace graft::legal
