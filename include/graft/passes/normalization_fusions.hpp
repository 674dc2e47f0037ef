#pragma once

#include <graft/ops/math.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/precision.hpp>
#include <graft/rewrite.hpp>

namespace graft {
namespace detail {

/// How many axes a mean runs over, if they are the last ones; otherwise zero.
inline std::size_t trailing_axes_of(Node mean) {
  const auto axes = known_integers(mean.input(1));
  if (!axes || !mean.input(0).shape().has_rank()) return 0;
  const auto rank = std::ssize(mean.input(0).shape().dims());
  for (std::int64_t back = 1; back <= std::ssize(*axes); ++back) {
    const auto is_this = [&](std::int64_t axis) { return axis == -back || axis == rank - back; };
    if (back > rank || std::none_of(axes->begin(), axes->end(), is_this)) return 0;
  }
  return axes->size();
}

inline bool fuse_layer_norm(Node x, Node mean, Node variance, Constant epsilon, Rewriter& rewriter) {
  const std::size_t count = trailing_axes_of(mean);
  if (count == 0 || count != trailing_axes_of(variance))
    return rewriter.decline("both means must run over the same last axes");
  if (epsilon->size() != 1 || epsilon->rank() > x.shape().rank())
    return rewriter.decline("epsilon is not one number");
  const std::vector<Dim>& dims = x.shape().dims();
  const auto extents =
      Shape(std::vector(dims.end() - static_cast<std::ptrdiff_t>(count), dims.end())).extents();
  if (!extents || element_count(*extents) == 0 || element_count(*extents) > 1 << 24)
    return rewriter.decline("the normalised sizes of ", x.shape(), " are not static, or do not suit a scale");
  const op::LayerNormalization norm{.axis = -static_cast<std::int64_t>(count),
                                    .epsilon = epsilon->at<float>(0)};
  return rewriter.replace(rewriter.call(norm, x, Tensor::filled(x.element_type(), *extents, 1)));
}

}  // namespace detail

namespace passes {

using namespace pattern;

/// The new node has a scale of ones. FoldScale and FoldBias then move the learned ones into it.
struct FuseLayerNorm {
  static constexpr std::string_view description =
      "(x - mean) / sqrt(variance + epsilon) becomes LayerNormalization";
  static constexpr auto keeps_dims = has_attribute(&op::ReduceMean::keepdims, true);
  static constexpr auto x = any<"x">(detail::is_float_up_to_f32);
  static constexpr auto centred =
      bind<"centred">(x - bind<"mean">(call<op::ReduceMean>(x, constant<>).where(keeps_dims)));
  static constexpr auto square = either(call<op::Pow>(any<"centred">, 2), any<"centred">* any<"centred">);
  static constexpr auto variance =
      bind<"variance">(call<op::ReduceMean>(square, constant<>).where(keeps_dims));
  static constexpr auto deviation = call<op::Sqrt>(variance + constant<"epsilon">);
  static constexpr auto pattern =
      either(centred / deviation, centred* either(call<op::Reciprocal>(deviation), 1 / deviation));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return detail::fuse_layer_norm(get<"x">(match), get<"mean">(match), get<"variance">(match),
                                   get<"epsilon">(match), rewriter);
  }
};

}  // namespace passes
}  // namespace graft
