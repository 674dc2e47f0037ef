#pragma once

// Convolutions, dense layers and pools of every format become the runtime's own node types.

#include <graft/runtime/detail/lowering/transposes.hpp>
#include <graft/runtime/detail/routines/resize.hpp>

namespace graft::detail::fast {

template <class Op>
Sliding window_of(const Op& op, Extents kernel_shape) {
  return {op.auto_pad, op.dilations, std::move(kernel_shape), op.pads, op.strides};
}

/// The sizes of weights that have some, or nothing.
inline Extents weight_extents(Node weights) {
  const Extents sizes = weights.shape().extents().value_or(Extents{0});
  return product_of(sizes) > 0 ? sizes : Extents();
}

// Each `linear_of` takes the weights' sizes and the input's channels.

inline Linear linear_of(const op::Conv& op, const Extents& w, Index /*channels*/) {
  const Extents kernel(w.begin() + 2, w.end());
  const Index taps = product_of(kernel);
  return {{"Conv"}, window_of(op, kernel), {op.group, w[0] / op.group, w[1], taps, w[1] * taps, taps, 1}};
}

inline Linear linear_of(const op::ChannelsLastConv& op, const Extents& w, Index /*channels*/) {
  const Index taps = w[1] * w[2];
  return {
      {"Conv"}, window_of(op, {w[1], w[2]}), {op.group, w[0] / op.group, w[3], taps, taps * w[3], 1, w[3]}};
}

inline Linear linear_of(const op::ChannelsLastDepthwiseConv& op, const Extents& w, Index channels) {
  return {{"Conv"}, window_of(op, {w[1], w[2]}), {channels, w[3] / channels, 1, w[1] * w[2], 1, 0, w[3]}};
}

inline Linear linear_of(const op::FullyConnected& /*op*/, const Extents& w, Index /*channels*/) {
  return {{"FullyConnected"}, {}, {1, w[0], w[1], 1, w[1], 1, 0}};
}

template <class Op>
struct LowerConvolution {
  static constexpr auto pattern = call<Op>(rest<>).where(is_plain_f32);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    constexpr bool moves_channels = std::is_same_v<Op, op::Conv>;
    const Node x = match.root().input(0), weights = match.root().input(1), bias = match.root().input(2);
    const Extents sizes = weight_extents(weights);
    const Index channels = moves_channels ? 1 : x.shape()[-1].constant().value_or(0);
    if (sizes.empty() || sizes.size() > 5 || channels == 0)
      return rewriter.decline("the sizes are not known");
    Linear linear = linear_of(*match.root(), sizes, channels);
    std::vector<Node> operands{moves_channels ? with_channels_last(rewriter, x) : x, weights};
    if (bias) {
      linear.stages.push_back({.operation = Operation::add, .operand = 2});
      operands.push_back(bias);
    }
    const Node result = rewriter.call(linear, operands);
    return moves_channels ? replace_by_channels_last(rewriter, result) : rewriter.replace(result);
  }
};

/// Each pixel's [taps, groups, filters], for weights that are [groups * channels, taps..., filters].
inline Node in_groups(Rewriter& rewriter, Node x, const Tensor& weights, Index groups) {
  const Index channels = weights.extents().front() / groups, filters = weights.extents().back();
  const Index terms = std::ssize(weights) / (groups * channels);
  const Node product =
      rewriter.call(Linear{{"ConvTranspose"}, {}, {groups, terms, channels, 1, channels, 1, 0}}, x,
                    transposed(weights.reshaped({groups, channels, terms}), {0, 2, 1}));
  const Tensor by_group =
      Tensor::of({groups, terms / filters, filters}, first_axes(static_cast<std::size_t>(groups * terms)));
  return rewriter.call(op::Gather{-1}, labeled(product, rewriter.root()),
                       transposed(by_group, {1, 0, 2}).reshaped({groups * terms}));
}

/// A dense layer gives each pixel's contributions, and an OverlapAdd puts them together.
template <class Op>
struct LowerTransposedConvolution {
  static constexpr auto pattern =
      call<Op>(pattern::any<>, pattern::constant<"weights">, rest<>).where(is_plain_f32);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    constexpr bool moves_channels = std::is_same_v<Op, op::ConvTranspose>;
    const Call<Op> root = match.root();
    const std::size_t rank = root.shape().rank();
    Index groups = 1;
    if constexpr (moves_channels) groups = root->group;
    if (rank > 4 || weight_extents(root.input(1)).empty() || weight_extents(root.input(1))[0] % groups != 0)
      return rewriter.decline("there is no kernel for these weights");
    // As [channels, taps..., filters].
    const Tensor weights = transposed(get<"weights">(match)->aligned(),
                                      moves_channels ? channels_last_order(rank) : Extents{3, 1, 2, 0});
    const Extents& w = weights.extents();
    const Index terms = static_cast<Index>(weights.size()) / w[0];
    OverlapAdd sums{{"ConvTranspose"},
                    window_of(*root, {w.begin() + 1, w.end() - 1}),
                    root->output_padding,
                    root->output_shape};
    if (sums.output_shape.size() == rank)
      sums.output_shape.erase(sums.output_shape.begin(), sums.output_shape.begin() + 2);
    const Node x = moves_channels ? with_channels_last(rewriter, root.input(0)) : root.input(0);
    const Linear linear{{"ConvTranspose"}, {}, {1, terms, w[0], 1, 1, terms, 0}};
    const Node contributions =
        groups == 1 ? Node(rewriter.call(linear, x, weights)) : in_groups(rewriter, x, weights, groups);
    Node result = labeled(rewriter.call(sums, labeled(contributions, root)), root);
    if (root.input(2)) result = rewriter.call<op::Add>(result, reshaped(rewriter, root.input(2), {-1}));
    return moves_channels ? replace_by_channels_last(rewriter, result) : rewriter.replace(result);
  }
};

/// Weights are packed from where they lie, so a Transpose of them is never computed.
struct LowerDense {
  static constexpr auto pattern =
      call<op::MatMul>(pattern::any<>,
                       pattern::optional<op::Transpose>(pattern::constant<"weights">(pattern::has_rank(2))))
          .where(is_plain_f32);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node root = rewriter.root(), weights = get<"weights">(match);
    const Extents w = weight_extents(root.input(1));
    if (w.empty() || root.input(1).is_interpreted())
      return rewriter.decline("the weights are empty, or must be interpreted");
    const bool is_turned = order_of(root.input(1)) == Extents{1, 0};
    const Linear linear{{"MatMul"}, {}, {1, w[1], w[0], 1, is_turned ? w[0] : 1, is_turned ? 1 : w[1], 0}};
    return rewriter.replace(rewriter.call(linear, root.input(0), weights));
  }
};

template <class Op, WindowKind Kind>
struct LowerPool {
  static constexpr auto pattern = call<Op>(rest<>).where(is_plain_f32);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Op& op = *match.root();
    if (op.kernel_shape.size() > 2 || element_count(op.kernel_shape) > 1 << 16)
      return rewriter.decline("the window is too large");
    Pool pool{{summary_of(match.root())}, window_of(op, op.kernel_shape), Kind};
    const Node x = match.root().input(0);
    if constexpr (std::is_same_v<Op, op::AveragePool>) pool.counts_padding = op.count_include_pad;
    if constexpr (requires { op.ceil_mode; }) {
      pool.ceil_mode = op.ceil_mode;
      return replace_by_channels_last(rewriter, rewriter.call(pool, with_channels_last(rewriter, x)));
    } else {
      return rewriter.replace(rewriter.call(pool, x));
    }
  }
};

/// Only here, since OpenVINO itself resizes few orders of axes.
struct InterpolateChannelsLast {
  static constexpr auto pattern = call<op::ov::Interpolate4>(rest<>).where(is_plain_f32);

  static bool rewrite(Call<op::ov::Interpolate4> root, Rewriter& rewriter) {
    const Operands x = root.inputs();
    const std::optional<Extents> listed = x[3] ? known_integers(x[3]) : Extents();
    if (!had_channels_last(x[0]) || !listed || !has_resizing_kernel(*root))
      return rewriter.decline("the channels were not last, or there is no kernel");
    const Extents places = order_of(x[0]);
    Extents axes;
    for (const std::size_t axis : resized_axes(*listed, places.size())) axes.push_back(places[axis]);
    return replace_by_channels_last(rewriter, rewriter.call(*root, x[0].input(0), x[1], x[2], ints(axes)));
  }
};

using Layers =
    GraphRewrite<LowerConvolution<op::Conv>, LowerConvolution<op::ChannelsLastConv>,
                 LowerConvolution<op::ChannelsLastDepthwiseConv>,
                 LowerTransposedConvolution<op::ConvTranspose>,
                 LowerTransposedConvolution<op::ChannelsLastConvTranspose>, LowerDense,
                 LowerPool<op::MaxPool, WindowKind::maximum>, LowerPool<op::AveragePool, WindowKind::average>,
                 LowerPool<op::ChannelsLastMaxPool, WindowKind::maximum>,
                 LowerPool<op::ChannelsLastAveragePool, WindowKind::average>, InterpolateChannelsLast>;

}  // namespace graft::detail::fast
