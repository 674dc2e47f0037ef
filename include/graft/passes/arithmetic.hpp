#pragma once

// Rules that do the same arithmetic in fewer or cheaper calls.

#include <graft/ops/channels_last.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/passes/detail/channels.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// The sum of two constants of one shape, of which one may be omitted. No tensor if there is no such sum.
inline Tensor sum_of_weights(Node first, Node second) {
  const auto a = (first ? first : second).as<Constant>();
  const auto b = (second ? second : first).as<Constant>();
  if (!a || !b || a->extents() != b->extents()) return {};
  if (!first || !second) return *a;
  return finite_tensor(a.element_type(), a->extents(), [&]<class T>(const auto& put) {
    const ElementView<T> left = a->view<T>();
    const ElementView<T> right = b->view<T>();
    for (std::size_t i = 0; i < left.size(); ++i)
      put(i, static_cast<double>(left[i]) + static_cast<double>(right[i]));
  });
}

}  // namespace detail

/// Not a default, since exporters compute sizes as floor(size * a / b), where the last digit counts.
struct MergeFactors {
  static constexpr std::string_view description = "Two multiplications or divisions by constants become one";
  static constexpr auto inner =
      bind<"inner">(call<op::Mul, op::Div>(any<"x">, constant<"first">).where(used_once && is_float));
  static constexpr auto pattern =
      either(call<op::Mul, op::Div>(inner, constant<"second">), constant<"second"> / inner);

  /// For a root that multiplies or divides `inner` and `second`, where `inner` does the same to x and
  /// `first`.
  static bool rewrite(Node root, Node inner, Node x, Constant first, Constant second, Rewriter& rewriter) {
    const Constant wider = broadcasts_into(first.shape(), second.shape()) ? second : first;
    auto factors = detail::listed_channels(first, wider->size());
    const auto others = detail::listed_channels(second, wider->size());
    if (!factors || !others || !broadcasts_into(second.shape(), wider.shape()))
      return rewriter.decline("the constants vary along different axes");
    if (wider->size() > 1 && wider.use_count() > 1)
      return rewriter.decline("the model would hold another copy of ", wider);
    const bool divides_by_x = root.is<op::Div>() && root.input(1) == inner;
    const bool inverts_first = inner.is<op::Div>() != divides_by_x;
    const bool inverts_second = root.is<op::Div>() && !divides_by_x;
    for (std::size_t i = 0; i < factors->size(); ++i) {
      double& factor = (*factors)[i];
      const double other = (*others)[i];
      factor = (inverts_first ? 1 / factor : factor) * (inverts_second ? 1 / other : other);
      if (!std::isnormal(factor)) return rewriter.decline("a factor would be ", factor);
    }
    const Tensor merged = detail::normal_tensor(x.element_type(), wider->extents(), *factors);
    if (!merged) return rewriter.decline("the factor would leave the range of ", x.element_type());
    return rewriter.replace(divides_by_x ? Node(rewriter.call<op::Div>(merged, x))
                                         : rewriter.call<op::Mul>(x, merged));
  }
};

/// It leaves alone weights that another layer shares.
struct MergeParallelLayers {
  static constexpr std::string_view description =
      "The sum of two like convolutions or dense layers of one input becomes one layer";
  static constexpr auto layer = call<op::Conv, op::ChannelsLastConv, op::ChannelsLastDepthwiseConv, op::Gemm,
                                     op::MatMul, op::FullyConnected>(any<"x">, constant<>(used_once), rest<>)
                                    .where(used_once && is_float);
  static constexpr auto pattern = bind<"a">(layer) + bind<"b">(layer);
  static constexpr auto takes = names<"a", "b">;

  static bool rewrite(Node a, Node b, Rewriter& rewriter) {
    if (a.op().id != b.op().id || a.attributes() != b.attributes())
      return rewriter.decline("the layers differ in their attributes");
    std::vector operands{a.input(0)};
    for (std::size_t i = 1; a.input(i) || b.input(i); ++i) {
      const Tensor sum = detail::sum_of_weights(a.input(i), b.input(i));
      if (!sum) return rewriter.decline("operands ", i, " are not constants of one shape with a finite sum");
      operands.push_back(rewriter.constant(sum));
    }
    return rewriter.replace(rewriter.call_like(a, operands));
  }
};

/// For a back end whose division is slow.
struct FuseRsqrt {
  static constexpr std::string_view description =
      "x / sqrt(y) becomes x * Rsqrt(y), or for x = 1 just Rsqrt(y)";
  static constexpr auto pattern = either(1, any<"x">) / call<op::Sqrt>(any<"y">).where(used_once && is_float);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node x = get<"x">(match);
    const Node inverse = rewriter.call<op::Rsqrt>(Node(get<"y">(match)));
    return rewriter.replace(x ? Node(rewriter.call<op::Mul>(x, inverse)) : inverse);
  }
};

}  // namespace graft::passes
