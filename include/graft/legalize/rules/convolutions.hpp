#pragma once

// Convolutions in terms of plainer ones. Each product of the old sum stays, and none is added.

#include <graft/legalize/detail/building.hpp>
#include <graft/legalize/detail/windows.hpp>
#include <graft/passes/detail/recurrent_building.hpp>

namespace graft::legal {
namespace detail {

/// The sum of a convolution for each set of taps. With `takes_strides` these have none, and the taps of a set
/// must be a stride apart.
inline bool convolve_in_parts(Call<op::Conv> conv, const PlainWindow& window,
                              const std::vector<std::vector<Taps>>& sets, bool takes_strides,
                              Rewriter& rewriter) {
  const Node padded = padded_image(rewriter, conv.input(0), window.pads);
  std::vector<Node> terms;
  for (const std::vector<Taps>& taps : sets) {
    op::Conv part{.dilations = window.dilations,
                  .group = conv->group,
                  .strides = takes_strides ? Extents() : window.strides};
    Node weights = conv.input(1);
    for (std::size_t axis = 0; axis < taps.size(); ++axis) {
      weights = part_of(rewriter, weights, static_cast<std::int64_t>(axis) + 2, taps[axis].first,
                        taps[axis].last() + 1, taps[axis].step);
      if (taps[axis].count == 1) part.dilations[axis] = 1;
    }
    std::vector operands{seen_by(rewriter, padded, window, taps, takes_strides), weights};
    if (terms.empty() && conv.input(2)) operands.push_back(conv.input(2));
    terms.push_back(rewriter.call(part, operands));
  }
  return rewriter.replace(joined<op::Add>(rewriter, terms));
}

}  // namespace detail

/// The bias is added afterwards.
struct ConvWithoutBias {
  static constexpr auto pattern =
      call<op::Conv, op::ConvTranspose>(any<"x">, any<"weights">, any<"bias">).where(has_static_rank);

  static bool rewrite(Node conv, Node x, Node weights, Node bias, Rewriter& rewriter) {
    const Node product = detail::labeled(rewriter.call_like(conv, std::array{x, weights}), conv);
    return rewriter.replace(rewriter.call<op::Add>(product, detail::along_channels(rewriter, bias, conv)));
  }
};

/// A Pad comes first.
struct ConvWithoutPads {
  static constexpr auto pattern = call<op::Conv>(any<"x">, rest<>);

  static bool rewrite(Node conv, Node x, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(conv);
    if (!window) return detail::decline_dynamic_window(rewriter);
    const Node padded = detail::padded_image(rewriter, x, window->pads);
    if (padded == x && conv.as<op::Conv>()->auto_pad == op::AutoPad::not_set) return false;
    return rewriter.replace(detail::SlidingLayer(conv).with_window(padded, {}, rewriter));
  }
};

/// The taps that are a stride apart see a grid of their own, which a Slice takes out.
struct ConvWithoutStrides {
  static constexpr auto pattern = call<op::Conv>(rest<>);

  static bool rewrite(Call<op::Conv> conv, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(conv);
    if (!window) return detail::decline_dynamic_window(rewriter);
    if (detail::PlainWindow::is_all(window->strides, 1)) return false;
    double parts = 1;
    for (std::size_t axis = 0; axis < window->rank(); ++axis)
      parts *= static_cast<double>(std::min(window->kernel[axis], window->strides[axis]));
    if (parts > 0x1p16) return rewriter.decline("it would take ", parts, " convolutions");
    std::vector<std::vector<detail::Taps>> phases(window->rank());
    for (std::size_t axis = 0; axis < phases.size(); ++axis) {
      const std::int64_t size = window->kernel[axis], stride = window->strides[axis];
      for (std::int64_t first = 0; first < std::min(size, stride); ++first)
        phases[axis].push_back({first, (size - first + stride - 1) / stride, stride});
    }
    return detail::convolve_in_parts(conv, *window, detail::each_combination(phases), true, rewriter);
  }
};

/// The kernel is cut in two along its longest axis. In the end that removes dilations too.
struct ConvInHalves {
  static constexpr auto pattern = call<op::Conv>(rest<>);

  static bool rewrite(Call<op::Conv> conv, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(conv);
    if (!window) return detail::decline_dynamic_window(rewriter);
    const auto halves = detail::in_halves(*window);
    return !halves.empty() && detail::convolve_in_parts(conv, *window, halves, false, rewriter);
  }
};

/// One convolution for each group.
struct ConvWithoutGroups {
  static constexpr auto pattern =
      call<op::Conv>(any<>(has_static_dim(1)), any<>(has_static_shape), or_absent(any<>(has_rank(1))))
          .where(!has_attribute(&op::Conv::group, 1));

  static bool rewrite(Call<op::Conv> conv, Rewriter& rewriter) {
    if (conv->group > 1 << 16) return rewriter.decline("it has ", conv->group, " groups");
    std::vector<std::vector<Node>> operands(static_cast<std::size_t>(conv->group));
    for (std::size_t i = 0; conv.input(i); ++i) {
      const std::int64_t axis = i == 0 ? 1 : 0,
                         size =
                             *conv.input(std::min<std::size_t>(i, 1)).shape()[axis].constant() / conv->group;
      for (std::int64_t start = 0; std::vector<Node> & of_group : operands) {
        of_group.push_back(detail::part_of(rewriter, conv.input(i), axis, start, start + size));
        start += size;
      }
    }
    op::Conv single = *conv;
    single.group = 1;
    std::vector<Node> groups(operands.size());
    for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = rewriter.call(single, operands[i]);
    return rewriter.replace(rewriter.call(op::Concat{1}, groups));
  }
};

/// A kernel of one tap is a matrix, or for each channel a factor.
struct PointwiseConvAsProduct {
  static constexpr auto pattern = call<op::Conv>(any<"x">, any<"weights">(detail::has_elements));

  static bool rewrite(Call<op::Conv> conv, Node x, Node weights, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(conv);
    if (!window || !window->is_all(window->kernel, 1) || !window->is_all(window->strides, 1) ||
        !window->is_all(window->pads, 0))
      return false;
    const std::int64_t filters = *weights.shape()[0].constant(), channels = *weights.shape()[1].constant();
    if (filters == conv->group && channels == 1)
      return rewriter.replace(rewriter.call<op::Mul>(x, detail::along_channels(rewriter, weights, x)));
    auto sizes = Shape(std::vector(conv.shape().dims().begin() + 1, conv.shape().dims().end())).extents();
    if (conv->group != 1 || !sizes) return rewriter.decline("it has groups, or its image no static size");
    const Node matrix = detail::reshaped(rewriter, weights, {filters, channels});
    const Node pixels =
        rewriter.call<op::Reshape>(x, detail::ints({0, channels, detail::size_between(*sizes, 1)}));
    sizes->insert(sizes->begin(), 0);
    return rewriter.replace(
        rewriter.call<op::Reshape>(rewriter.call<op::MatMul>(matrix, pixels), detail::ints(*sizes)));
  }
};

/// Zeros go between the pixels, and the kernel is turned round.
struct ConvTransposeAsConv {
  static constexpr auto pattern =
      call<op::ConvTranspose>(any<"x">(detail::has_elements), any<"weights">(detail::has_elements), rest<>);

  static bool rewrite(Call<op::ConvTranspose> old, Node x, Node weights, Rewriter& rewriter) {
    const auto window = detail::PlainWindow::of(old);
    if (!window) return detail::decline_dynamic_window(rewriter);
    op::Conv conv{.dilations = window->dilations, .group = old->group, .pads = Extents(2 * window->rank())};
    for (std::size_t i = 0; i < window->rank(); ++i) {
      const auto axis = static_cast<std::int64_t>(i) + 2;
      x = spread(rewriter, x, i + 2, window->strides[i]);
      const std::int64_t reach = (window->kernel[i] - 1) * window->dilations[i],
                         size = *x.shape()[axis].constant();
      const std::int64_t before = reach - window->pads[i],
                         after = *old.shape()[axis].constant() + reach - size - before;
      if (std::min<std::int64_t>(before, 0) + std::min<std::int64_t>(after, 0) <= -size)
        return rewriter.decline("no pixel reaches the result");
      x = detail::part_of(rewriter, x, axis, std::max<std::int64_t>(-before, 0),
                          size + std::min<std::int64_t>(after, 0));
      conv.pads[i] = std::max<std::int64_t>(before, 0);
      conv.pads[window->rank() + i] = std::max<std::int64_t>(after, 0);
      weights = detail::part_of(rewriter, weights, axis, -1, INT64_MIN, -1);
    }
    Extents sizes = *weights.shape().extents();
    const Node grouped = detail::reshaped(
        rewriter, weights, {old->group, sizes[0] / old->group, sizes[1], detail::size_between(sizes, 2)});
    sizes[1] = std::exchange(sizes[0], sizes[1] * old->group) / old->group;
    std::vector operands = detail::operands_with(old, 0, x);
    operands[1] = detail::reshaped(rewriter, rewriter.call(op::Transpose{{0, 2, 1, 3}}, grouped), sizes);
    return rewriter.replace(rewriter.call(conv, operands));
  }

 private:
  /// Each element along the axis is followed by zeros up to the stride.
  static Node spread(Builder& builder, Node x, std::size_t axis, std::int64_t stride) {
    if (stride == 1) return x;
    Extents sizes = *x.shape().extents();
    const std::int64_t inner = detail::size_between(sizes, axis + 1);
    if (!graft::detail::checked_multiply(detail::size_between(sizes, 0), stride))
      graft::detail::fail("the spread image would be too large");
    const Node rows = detail::reshaped(builder, x, {detail::size_between(sizes, 0, axis + 1), inner});
    sizes[axis] *= stride;
    return detail::reshaped(
        builder, builder.call<op::Pad>(rows, detail::ints({0, 0, 0, (stride - 1) * inner})), sizes);
  }
};

/// For any sizes: a Conv gives all the pixels within a stride as channels, which are then spread out and
/// cropped.
struct ConvTransposeByPhases {
  static constexpr auto pattern =
      call<op::ConvTranspose>(any<"x">, any<"weights">(detail::has_elements && (has_rank(3) || has_rank(4))),
                              or_absent(any<"bias">))
          .where(has_attribute(&op::ConvTranspose::group, 1));

  static bool rewrite(Call<op::ConvTranspose> old, Node x, Node weights, Node bias, Rewriter& rewriter) {
    const auto window = old->output_shape.empty() ? detail::PlainWindow::of(old) : std::nullopt;
    if (!window) return detail::decline_dynamic_window(rewriter);
    const std::int64_t stride = window->strides[0], rank = std::ssize(window->kernel),
                       filters = *weights.shape()[1].constant();
    if (!window->is_all(window->strides, stride) || !window->is_all(window->dilations, 1) ||
        std::ranges::min(window->pads) < 0)
      return rewriter.decline("its strides differ, or it has dilations or negative pads");
    Extents taps, surplus, lengthening(2 * weights.shape().rank());
    for (std::size_t i = 0; i < window->rank(); ++i) {
      const std::int64_t reach =
          window->kernel[i] + (old->output_padding.empty() ? 0 : old->output_padding[i]);
      taps.push_back((reach + stride - 1) / stride);
      surplus.push_back(taps[i] * stride - reach + window->pads[window->rank() + i]);
      lengthening[lengthening.size() - window->rank() + i] = taps[i] * stride - window->kernel[i];
    }
    op::Conv conv;
    for (std::size_t i = 0; i < 2 * taps.size(); ++i) conv.pads.push_back(taps[i % taps.size()] - 1);
    const Node by_phase =
        kernels_by_phase(rewriter, rewriter.call<op::Pad>(weights, detail::ints(lengthening)), taps, stride);
    if (bias) bias = rewriter.call<op::Tile>(bias, detail::ints({rank == 1 ? stride : stride * stride}));
    x = detail::labeled(rewriter.call(conv, x, by_phase, bias), old);
    if (rank == 1) {
      x = detail::in_order(rewriter,
                           rewriter.call<op::Reshape>(detail::in_order(rewriter, x, {0, 2, 1}),
                                                      detail::ints({0, -1, filters})),
                           {0, 2, 1});
    } else if (stride > 1) {
      x = rewriter.call(op::DepthToSpace{stride}, x);
    }
    for (std::size_t i = 0; i < taps.size(); ++i) {
      if (window->pads[i] != 0 || surplus[i] != 0)
        x = detail::part_of(rewriter, x, static_cast<std::int64_t>(i) + 2, window->pads[i],
                            surplus[i] == 0 ? INT64_MAX : -surplus[i]);
    }
    return rewriter.replace(x);
  }

 private:
  /// From [inputs, filters, taps * stride...] to [stride... * filters, inputs, taps backwards...].
  static Node kernels_by_phase(Builder& builder, Node weights, const Extents& taps, std::int64_t stride) {
    Extents split{*weights.shape()[0].constant(), *weights.shape()[1].constant()}, sizes{split[1], split[0]};
    for (const std::int64_t count : taps) {
      split.insert(split.end(), {count, stride});
      sizes.push_back(count);
      sizes[0] *= stride;
    }
    const Extents order = taps.size() == 1 ? Extents{3, 1, 0, 2} : Extents{3, 5, 1, 0, 2, 4};
    weights = detail::reshaped(
        builder, builder.call(op::Transpose{order}, detail::reshaped(builder, weights, split)), sizes);
    for (const std::int64_t axis : detail::axes_from(2, weights))
      weights = detail::part_of(builder, weights, axis, -1, INT64_MIN, -1);
    return weights;
  }
};

/// A layer along one axis is one on an image of one row.
template <class Op>
struct AsOneRow {
  static constexpr std::string_view name = "AsOneRow";
  static constexpr auto pattern = call<Op>(rest<>).where(has_rank(3));

  static bool rewrite(Call<Op> call, Rewriter& rewriter) {
    Op layer = *call;
    const auto with_row = [](Extents& list, std::int64_t neutral) {
      if (!list.empty()) list = {neutral, list.back()};
    };
    for (Extents* list : {&layer.kernel_shape, &layer.strides, &layer.dilations}) with_row(*list, 1);
    if (!layer.pads.empty()) layer.pads = {0, layer.pads[0], 0, layer.pads[1]};
    if constexpr (requires { layer.output_shape; }) {
      with_row(layer.output_shape, 1);
      with_row(layer.output_padding, 0);
    }
    std::vector<Node> operands = call.inputs().to_vector();
    for (std::size_t i = 0; i < 2 && call.input(i); ++i)
      operands[i] = detail::with_unit_axis(rewriter, operands[i], 2);
    return rewriter.replace(
        detail::without_unit_axis(rewriter, detail::labeled(rewriter.call(layer, operands), call), 2));
  }
};

/// For a Conv.
using ConvAsOneRow = AsOneRow<op::Conv>;
/// For a ConvTranspose.
using ConvTransposeAsOneRow = AsOneRow<op::ConvTranspose>;
/// For a MaxPool.
using MaxPoolAsOneRow = AsOneRow<op::MaxPool>;
/// For an AveragePool.
using AveragePoolAsOneRow = AsOneRow<op::AveragePool>;

/// The rules that replace convolutions by ones without strides, pads, groups or a bias, by smaller ones, or
/// by products. The list may grow.
using ConvolutionRules =
    GraphRewrite<ConvWithoutBias, ConvWithoutPads, ConvWithoutStrides, ConvInHalves, ConvWithoutGroups,
                 PointwiseConvAsProduct, ConvTransposeAsConv, ConvTransposeByPhases, ConvAsOneRow,
                 ConvTransposeAsOneRow, MaxPoolAsOneRow, AveragePoolAsOneRow>;

}  // namespace graft::legal
