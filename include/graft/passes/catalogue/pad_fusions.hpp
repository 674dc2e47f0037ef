#pragma once

// A Pad moves into the window of the convolution or pool after it, or becomes a convolution itself.

#include <algorithm>
#include <graft/ops/activation.hpp>
#include <graft/ops/movement.hpp>
#include <graft/passes/detail/convolution_kinds.hpp>
#include <graft/passes/detail/precision.hpp>
#include <graft/passes/detail/uniform.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// What a Pad adds to the spatial axes, every start and then every end. Nothing if that is not known, or it
/// crops, or pads the batch or the channels.
inline std::optional<Extents> spatial_padding(Node pad, std::int64_t channel_axis) {
  const std::size_t rank = pad.shape().dims().size();
  const auto amounts = known_integers(pad.input(1));
  const auto listed = pad.input(3) ? known_integers(pad.input(3)) : first_axes(rank);
  if (rank < 3 || !amounts || !listed || !fits_window(*amounts)) return std::nullopt;
  const std::size_t channels = normalize_axis(channel_axis, rank);
  Extents pads(2 * (rank - 2));
  for (std::size_t i = 0; i < amounts->size(); ++i) {
    const std::size_t axis = normalize_axis((*listed)[i % listed->size()], rank);
    if ((*amounts)[i] == 0) continue;
    if (axis == 0 || axis == channels) return std::nullopt;
    pads[i / listed->size() * (rank - 2) + axis - (axis > channels ? 2 : 1)] = (*amounts)[i];
  }
  return pads;
}

inline std::optional<double> fill_value_of(Node pad) {
  return pad.input(2) ? uniform_number(pad.input(2)) : 0.0;
}

inline bool is_never_negative(Node x) {
  if (x.is<op::Relu>() || x.is<op::Sigmoid>()) return true;
  if (x.is<op::Clip>())
    return uniform_number(x.input(1)).value_or(-1) >= 0 &&
           (!x.input(2) || uniform_number(x.input(2)).value_or(-1) >= 0);
  return is_integral(x.element_type()) && Tensor::filled(x.element_type(), {}, -1).at(0) == 0;
}

/// Whether no element of the operand is below the fill value, so that the padding never wins a maximum.
inline bool pads_with_least(Node pad) {
  const auto fill = fill_value_of(pad);
  if (!fill || !is_computable(pad.element_type())) return false;
  return *fill <= lowest_finite(pad.element_type()) || (*fill <= 0 && is_never_negative(pad.input(0)));
}

/// The pads of a layer that takes over the Pad before it, or why there are none.
struct MergedPads {
  Extents pads;
  const char* obstacle = nullptr;
};

inline MergedPads merged_pads(const SlidingLayer& layer) {
  const auto added = spatial_padding(layer.call().input(0), layer.layout().channel_axis);
  if (!added) return {{}, "the pads are not constant, or are negative, or are on the batch or the channels"};
  auto pads = layer.explicit_pads();
  if (!pads) return {{}, "auto_pad needs static sizes"};
  for (std::size_t i = 0; i < pads->size(); ++i) {
    // Each added element of a transposed convolution's input adds a stride to what its pads have to crop.
    (*pads)[i] +=
        (*added)[i] * (layer.layout().is_transposed ? -layer.window().stride(i % layer.spatial_rank()) : 1);
  }
  return {*pads, fits_window(*pads) ? nullptr : "the layer's pads would be negative, or too large"};
}

inline bool replace_without_pad(const SlidingLayer& layer, const WindowChange& change, Rewriter& rewriter) {
  return rewriter.replace(layer.with_window(layer.call().input(0).input(0), change, rewriter));
}

inline bool fuse_pad_into_convolution(Node call, Rewriter& rewriter) {
  const SlidingLayer layer(call);
  const auto [pads, obstacle] = merged_pads(layer);
  return obstacle != nullptr ? rewriter.decline(obstacle) : replace_without_pad(layer, {pads}, rewriter);
}

/// Runtimes refuse a pool with pads as large as its kernel, and differ on a window that is all padding.
inline bool each_window_meets_data(const SlidingLayer& pool, const Extents& pads) {
  const Window& window = pool.window();
  for (std::size_t axis = 0; axis < pool.spatial_rank(); ++axis) {
    const Dim size = pool.size_of(pool.call().input(0).input(0), axis);
    if (std::max(pads[axis], pads[pool.spatial_rank() + axis]) >= window.kernel_shape[axis] || size.is(0))
      return false;
    if (window.dilation(axis) > 1 && at_most(window.dilation(axis), size) != Truth::yes) return false;
    const Dim last_start = (pool.size_of(pool.call(), axis) - 1) * window.stride(axis) - pads[axis];
    if (pool.rounds_up() && window.stride(axis) > 1 && at_most(last_start + 1, size) != Truth::yes)
      return false;
  }
  return true;
}

/// Whether a window may reach past the padding: one that rounding up adds, or one longer than the axis.
inline bool may_overhang(const SlidingLayer& pool) {
  const Window& window = pool.window();
  for (std::size_t axis = 0; axis < pool.spatial_rank(); ++axis) {
    const Dim padded =
        pool.size_of(pool.call().input(0), axis) + window.pad_before(axis) + window.pad_after(axis);
    const Dim travel = padded - window.reach(axis, window.kernel_shape[axis]);
    if (at_most(0, travel) == Truth::no) return true;
    if (pool.rounds_up() && window.stride(axis) > 1 && !divides(window.stride(axis), travel)) return true;
  }
  return false;
}

inline bool fuse_pad_into_pool(Node call, Rewriter& rewriter) {
  const SlidingLayer pool(call);
  const auto [pads, obstacle] = merged_pads(pool);
  if (obstacle != nullptr) return rewriter.decline(obstacle);
  if (!each_window_meets_data(pool, pads)) return rewriter.decline("a window might hold nothing but padding");
  if (!call.is<op::AveragePool>())
    return replace_without_pad(pool, {.pads = pads, .rounds_down = !pool.rounds_up()}, rewriter);
  if (!pool.counts_padding() && pool.explicit_pads() != Extents(pads.size()))
    return rewriter.decline("the pool leaves its own padding out of the mean");
  if (may_overhang(pool)) return rewriter.decline("a window might overhang the padding");
  return replace_without_pad(pool, {.pads = pads, .rounds_down = true, .counts_padding = true}, rewriter);
}

inline bool pad_by_convolution(Node pad, Rewriter& rewriter) {
  const auto pads = spatial_padding(pad, 1);
  if (!pads)
    return rewriter.decline(
        "the pads are not constant, or are negative, or are on the batch or the channels");
  const std::int64_t channels = pad.shape()[1].constant().value_or(0);
  if (pad.shape().rank() < 4 || pad.shape().rank() > 5 || channels < 1 || channels > 1 << 24)
    return rewriter.decline(pad.shape(), " is not an image or a volume with a static number of channels");
  Extents extents(pad.shape().rank(), 1);
  extents[0] = channels;
  const Node convolution = rewriter.call(op::Conv{.group = channels, .pads = *pads}, pad.input(0),
                                         Tensor::filled(pad.element_type(), extents, 1));
  if (rewriter.target().format() == "openvino") convolution.set_spelling({"openvino", "GroupConvolution", 1});
  return rewriter.replace(convolution);
}

inline constexpr auto constant_pad =
    call<op::Pad>(rest<>).where(has_attribute(&op::Pad::mode, op::PadMode::constant));
inline constexpr auto zero_pad =
    constant_pad.where(predicate("a fill value of 0", [](Node pad) { return fill_value_of(pad) == 0.0; }));

template <bool (*Fuse)(Node, Rewriter&)>
struct AfterPad {
  static constexpr auto zeros = zero_pad.where(used_once);

  static constexpr auto rewrite = Fuse;
};

using PoolAfterPad = AfterPad<fuse_pad_into_pool>;
using ConvolutionAfterPad = AfterPad<fuse_pad_into_convolution>;

}  // namespace detail

/// TFLite's pool never counts its padding, so it cannot take over a Pad.
struct PadFusionAvgPool : detail::PoolAfterPad {
  static constexpr Synopsis synopsis{"AvgPool(Pad(x))", "AvgPool(x), with pads that count",
                                     Exactness::rounding, "ONNX, OpenVINO"};
  static constexpr auto pattern = call<op::AveragePool>(zeros);
};

/// A pool's own padding never wins, so a Pad of zeros moves in only where x cannot be negative.
struct PadFusionMaxPool : detail::PoolAfterPad {
  static constexpr Synopsis synopsis{"MaxPool(Pad(x))", "MaxPool(x), with more pads", Exactness::exact};
  static constexpr auto never_wins =
      predicate("a fill value that no element is below", detail::pads_with_least);
  static constexpr auto pattern =
      call<op::MaxPool, op::ChannelsLastMaxPool>(detail::constant_pad.where(used_once && never_wins));
};

struct PadFusionConvolution : detail::ConvolutionAfterPad {
  static constexpr Synopsis synopsis{"Convolution(Pad(x), W)", "Convolution(x, W), with more pads",
                                     Exactness::exact};
  static constexpr auto pattern = detail::forward_convolution<false>(zeros);
};

struct PadFusionGroupConvolution : detail::ConvolutionAfterPad {
  static constexpr Synopsis synopsis{"GroupConvolution(Pad(x), W)", "GroupConvolution(x, W), with more pads",
                                     Exactness::exact};
  static constexpr auto pattern = detail::forward_convolution<true>(zeros);
};

struct PadFusionConvolutionBackpropData : detail::ConvolutionAfterPad {
  static constexpr Synopsis synopsis{"ConvolutionBackpropData(Pad(x), W)",
                                     "ConvolutionBackpropData(x, W), with fewer pads", Exactness::exact};
  static constexpr auto pattern =
      detail::backward_convolution<false>(zeros).where(detail::has_no_output_shape);
};

struct PadFusionGroupConvolutionBackpropData : detail::ConvolutionAfterPad {
  static constexpr Synopsis synopsis{"GroupConvolutionBackpropData(Pad(x), W)",
                                     "GroupConvolutionBackpropData(x, W), with fewer pads", Exactness::exact,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern =
      detail::backward_convolution<true>(zeros).where(detail::has_no_output_shape);
};

/// For hardware that convolves but cannot pad.
struct ConvertPadToGroupConvolution : detail::AfterPad<detail::pad_by_convolution> {
  static constexpr PassProperties properties{.off_by_default = true};
  static constexpr Synopsis synopsis{"Pad(x)", "GroupConvolution(x, ones), with those pads", Exactness::exact,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern = detail::zero_pad.where(detail::is_float_up_to_f32);
};

/// A Pad moves into any convolution or pool that can take it.
using PadFusion =
    GraphRewrite<PadFusionAvgPool, PadFusionMaxPool, PadFusionConvolution, PadFusionGroupConvolution,
                 PadFusionConvolutionBackpropData, PadFusionGroupConvolutionBackpropData>;

}  // namespace graft::passes
