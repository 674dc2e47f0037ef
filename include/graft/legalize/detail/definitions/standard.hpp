#pragma once

// Standard operators that are short to say in others.

#include <graft/legalize/detail/definitions/unknown_call.hpp>
#include <graft/legalize/rules/types.hpp>
#include <numbers>

namespace graft::legal::detail {

inline Results mean_variance_normalization(Builder& b, UnknownCall& call) {
  const Tensor axes = ints(call.attribute("axes", Extents{0, 2, 3}));
  const Node centred = b.call<op::Sub>(call[0], b.call<op::ReduceMean>(call[0], axes));
  const Node deviation = b.call<op::Sqrt>(b.call<op::ReduceMean>(b.call<op::Mul>(centred, centred), axes));
  return {b.call<op::Div>(centred, b.call<op::Add>(deviation, call.attribute("epsilon", 1e-9F)))};
}

inline Results global_lp_pool(Builder& b, UnknownCall& call) {
  if (known_rank(call[0]) < 3) undefined("without a spatial axis");
  const std::int64_t p = call.count("p", 2);
  const Node x = is_half(call[0]) ? in_type(b, call[0], ElementType::f32) : call[0];
  const Node sums = b.call<op::ReduceSum>(b.call<op::Pow>(b.call<op::Abs>(x), p), ints(axes_from(2, x)));
  return {in_type(b, b.call<op::Pow>(sums, 1 / static_cast<double>(p)), call[0].element_type())};
}

/// The weights are those of 1, cos(a) and cos(2a).
inline Results cosine_window(Builder& b, UnknownCall& call, std::array<double, 3> weights) {
  const Node size = in_type(b, reshaped(b, call[0], {}), ElementType::f64);
  const Node period = call.attribute("periodic", true) ? size : b.call<op::Sub>(size, 1);
  const Node angles = b.call<op::Div>(b.call<op::Mul>(counting_to(b, size), 2 * std::numbers::pi), period);
  const auto wave = [&](std::size_t i) {
    return b.call<op::Mul>(b.call<op::Cos>(b.call<op::Mul>(angles, i)), weights[i]);
  };
  const Node window = b.call<op::Add>(wave(1), weights[0]);
  return {in_type(b, plus(b, window, weights[2] != 0 ? wave(2) : Node()),
                  call.attribute("output_datatype", ElementType::f32))};
}

inline Results hann_window(Builder& b, UnknownCall& call) { return cosine_window(b, call, {0.5, -0.5, 0}); }
inline Results early_hamming_window(Builder& b, UnknownCall& call) {
  return cosine_window(b, call, {25.0 / 46, -21.0 / 46, 0});
}
inline Results hamming_window(Builder& b, UnknownCall& call) {
  return cosine_window(b, call, {call.attribute("alpha", 0.54F), -call.attribute("beta", 0.46F), 0});
}
inline Results blackman_window(Builder& b, UnknownCall& call) {
  return cosine_window(b, call, {0.42, -0.5, 0.08});
}

/// The matrix's last column, plus each other one times the coordinates along its axis.
inline Results affine_grid(Builder& b, UnknownCall& call) {
  const Node theta = call.of_rank(0, 3);
  const std::int64_t axes = static_size(call.of_rank(1, 1), 0) - 2;
  if (axes != 2 && axes != 3) undefined("with ", axes, " spatial axes");
  const auto column = [&](std::int64_t i) {
    return with_unit_axes(b, b.call(op::Gather{2}, theta, Tensor::scalar(i)),
                          axes == 2 ? Extents{1, 2} : Extents{1, 2, 3});
  };
  Node grid = column(axes);
  for (std::int64_t i = 0; i < axes; ++i) {
    const Node count = b.call<op::Gather>(call[1], Tensor::scalar(axes + 1 - i));
    const Node size = in_type(b, count, theta.element_type()), gaps = b.call<op::Sub>(size, 1);
    const Node doubled = b.call<op::Mul>(in_type(b, counting_to(b, count), theta.element_type()), 2);
    const Node places = call.attribute("align_corners", false)
                            ? b.call<op::Div>(doubled, b.call<op::Max>(gaps, 1))
                            : b.call<op::Div>(b.call<op::Add>(doubled, 1), size);
    Extents layout(static_cast<std::size_t>(i) + 2, 1);
    layout[0] = -1;
    grid = plus(b, grid, b.call<op::Mul>(reshaped(b, b.call<op::Sub>(places, 1), layout), column(i)));
  }
  return {grid};
}

inline Results center_crop_pad(Builder& b, UnknownCall& call) {
  const Tensor axes = ints(call.attribute("axes", first_axes(known_rank(call[0]))));
  const Node growth = b.call<op::Sub>(in_type(b, call[1], ElementType::i64),
                                      b.call<op::Gather>(b.call<op::Shape>(call[0]), axes));
  const Node before = b.call<op::Div>(growth, 2);
  return {
      b.call<op::Pad>(call[0], b.call(op::Concat{0}, before, b.call<op::Sub>(growth, before)), Node(), axes)};
}

inline Results tensor_scatter(Builder& b, UnknownCall& call) {
  const std::size_t rank = known_rank(call[0]), axis = normalize_axis(call.integer("axis", -2), rank);
  const std::string mode = call.attribute("mode", std::string("linear"));
  if (axis == 0 || (mode != "linear" && mode != "circular"))
    undefined("in mode ", quote(mode), " along axis ", axis);
  const auto laid_along = [&](Node list, std::size_t own) {
    Extents layout(rank, 1);
    layout[own] = -1;
    return reshaped(b, list, layout);
  };
  const auto along = static_cast<std::int64_t>(axis);
  Node places = laid_along(counting_to(b, size_along(b, call[1], along)), axis);
  if (call.optional(2)) places = plus(b, places, laid_along(call[2], 0));
  if (mode == "circular") places = b.call<op::Mod>(places, size_along(b, call[0], along));
  return {b.call(op::ScatterElements{along}, call[0], b.call<op::Expand>(places, b.call<op::Shape>(call[1])),
                 call[1])};
}

/// A depthwise convolution of the history and the input, whose end is the next history.
inline Results causal_conv_with_state(Builder& b, UnknownCall& call) {
  call.expect("ndim", 1);
  call.expect("channels_last", false);
  call.expect("state_window", 0);
  const Node x = call.of_rank(0, 3), weights = call.of_rank(1, 3);
  const std::int64_t dilation = call.count("dilation", 1), taps = static_size(weights, 2);
  if (taps > INT32_MAX) undefined("with ", taps, " taps");
  const Node all = call.optional(3) ? Node(b.call(op::Concat{2}, call[3], x))
                                    : b.call<op::Pad>(x, ints({0, 0, (taps - 1) * dilation, 0, 0, 0}));
  const Node sums = b.call(op::Conv{.dilations = {dilation}, .group = static_size(weights, 0)}, all, weights,
                           call.optional(2));
  const std::string kind = call.attribute("activation", std::string("none"));
  if (kind != "none" && kind != "silu" && kind != "swish") undefined("with activation ", quote(kind));
  const Node history = b.call<op::Slice>(all, b.call(op::Shape{2}, x), ints({INT64_MAX}), ints({2}));
  return {kind == "none" ? sums : b.call<op::Mul>(sums, b.call<op::Sigmoid>(sums)), history};
}

inline Node likelihood_loss(Builder& b, UnknownCall& call, Node logarithms) {
  Node targets = in_type(b, call[1], ElementType::i64), is_ignored;
  if (call.find("ignore_index") != nullptr)
    is_ignored = b.call<op::Equal>(targets, call.integer("ignore_index"));
  const auto counted = [&](Node value) {
    return is_ignored ? b.call<op::Where>(is_ignored, 0, value) : value;
  };
  targets = counted(targets);
  const Node picked =
      without_unit_axis(b, b.call(op::GatherElements{1}, logarithms, with_unit_axis(b, targets, 1)), 1);
  const Node weights =
      call.optional(2) ? Node(b.call<op::Gather>(call[2], targets))
                       : b.call<op::Expand>(b.scalar(picked.element_type(), 1), b.call<op::Shape>(targets));
  const Node losses = counted(b.call<op::Mul>(b.call<op::Neg>(picked), weights));
  const std::string reduction = call.attribute("reduction", std::string("mean"));
  if (reduction == "none") return losses;
  const Node total = b.call(op::ReduceSum{false}, losses);
  if (reduction == "sum") return total;
  if (reduction != "mean") undefined("with reduction ", quote(reduction));
  return b.call<op::Div>(total, b.call(op::ReduceSum{false}, counted(weights)));
}

inline Results negative_log_likelihood_loss(Builder& b, UnknownCall& call) {
  return {likelihood_loss(b, call, call[0])};
}

inline Results softmax_cross_entropy_loss(Builder& b, UnknownCall& call) {
  const Node logarithms = b.call(op::LogSoftmax{1}, call[0]);
  return {likelihood_loss(b, call, logarithms), logarithms};
}

/// ONNX Runtime's own, which became the standard one of opset 16.
inline Results runtime_grid_sample(Builder& b, UnknownCall& call) {
  op::GridSample sample{.align_corners = call.attribute("align_corners", false),
                        .padding_mode = call.attribute("padding_mode", op::GridPadding::zeros)};
  const std::string mode = call.attribute("mode", std::string("bilinear"));
  if (!set_attribute(sample, "mode", mode.substr(mode.starts_with("bi") ? 2 : 0)))
    undefined("in mode ", quote(mode));
  return {b.call(sample, call[0], call[1])};
}

/// TFLite's, whose result is i32.
template <class Op>
Results narrow_index(Builder& b, UnknownCall& call) {
  const auto axis = known_integers(call[1]);
  if (!axis || axis->size() != 1) undefined("with an axis that is not constant");
  const Op op{axis->front(), false};
  const Node wide =
      call[0].type().is_quantized() ? Node(b.call(op::Quantized{op}, call[0])) : b.call(op, call[0]);
  return {in_type(b, wide, ElementType::i32)};
}

inline constexpr Definition standard_definitions[] = {
    {"", "MeanVarianceNormalization", mean_variance_normalization, 9, checked_opset},
    {"", "GlobalLpPool", global_lp_pool, 2, checked_opset},
    {"", "HannWindow", hann_window, 17, checked_opset},
    {"", "HammingWindow", early_hamming_window, 17, 28},
    {"", "HammingWindow", hamming_window, 29, checked_opset},
    {"", "BlackmanWindow", blackman_window, 17, checked_opset},
    {"", "AffineGrid", affine_grid, 20, checked_opset},
    {"", "CenterCropPad", center_crop_pad, 18, checked_opset},
    {"", "TensorScatter", tensor_scatter, 24, checked_opset},
    {"", "CausalConvWithState", causal_conv_with_state, 27, checked_opset},
    {microsoft, "CausalConvWithState", causal_conv_with_state},
    {"", "NegativeLogLikelihoodLoss", negative_log_likelihood_loss, 12, checked_opset},
    {"", "SoftmaxCrossEntropyLoss", softmax_cross_entropy_loss, 12, checked_opset},
    {microsoft, "GridSample", runtime_grid_sample},
    {"", "ARG_MAX", narrow_index<op::ArgMax>, 0, 0},
    {"", "ARG_MIN", narrow_index<op::ArgMin>, 0, 0},
};

}  // namespace graft::legal::detail
