#pragma once

// Convolutions and normalisations that the reader leaves Opaque, or knows too little of.

#include <graft/formats/tflite/detail/running/building.hpp>
#include <optional>

namespace graft::tflite::detail::running {

inline Node floats(X x, std::size_t place, const Shape& wanted) {
  const ElementType type = x.input(place).type.element_type();
  require(type == ElementType::f32, "with elements of type ", type);
  return shaped(x, place, wanted);
}

inline Node with_fused_activation(Builder& b, X x, Node sums) {
  return x.activation() == 0 ? sums : drafted(b, x, decode::activation(x.activation()), sums);
}

/// The layer whose result has that height and width, if they are numbers or follow from the input's.
inline std::optional<op::ChannelsLastConvTranspose> transposed_exactly(X x, const Dim& height,
                                                                       const Dim& width) {
  if (height.is_constant() && width.is_constant() && x.shape(2)[1].is_constant() &&
      x.shape(2)[2].is_constant())
    return decode::transposed_to(x, {*height.constant(), *width.constant()});
  const auto layer = decode::windowed<op::ChannelsLastConvTranspose>(x);
  const auto is_implied = [&](Bits axis, const Dim& size) {
    const Bits kernel = x.size(1, axis), stride = layer.strides[static_cast<std::size_t>(axis - 1)];
    const Dim implied = x.shape(2)[axis] * stride + (x.flag("padding") ? kernel - stride : 0);
    return kernel >= stride && equal(size, implied) == Truth::yes;
  };
  return is_implied(1, height) && is_implied(2, width) ? std::optional(layer) : std::nullopt;
}

/// Leaves room for the largest result that a forward convolution would turn into the input.
inline op::ChannelsLastConvTranspose transposed_in_full(X x) {
  const Extents strides = decode::windowed<op::ChannelsLastConvTranspose>(x).strides;
  return {.output_padding = {strides[0] - 1, strides[1] - 1}, .strides = strides};
}

/// Takes off the padding that the forward convolution would add to a result of the shape that is asked for.
inline Node cropped_as_asked(Builder& b, X x, Node full) {
  const Node shape = b.call(op::Cast{.to = ElementType::i64}, operand(x, 0)),
             sizes = part_of(b, shape, 0, 1, 3);
  Node starts = b.constant(index_list({0, 0}));
  if (!x.flag("padding")) {
    const Tensor strides = index_list({x.option("stride_h"), x.option("stride_w")});
    const Node last_step = b.call<op::Mod>(b.call<op::Sub>(sizes, 1), strides);
    const Node padding = b.call<op::Sub>(index_list({x.size(1, 1) - 1, x.size(1, 2) - 1}), last_step);
    starts = b.call<op::Div>(b.call<op::Max>(padding, 0), 2);
  }
  const auto moved = [&](const AnyOp& movement, const std::vector<Node>& operands) {
    const AnyOp op = wrapped_for(movement, Scales::same, operands, full.type());
    return b.call_erased(op.info(), op.erased(), operands);
  };
  const Node part =
      moved(op::Slice{}, {full, starts, b.call<op::Add>(starts, sizes), b.constant(index_list({1, 2}))});
  // This fails if there was too little to take.
  return moved(op::Reshape{.allowzero = true}, {part, shape});
}

/// With an output shape that is computed, or an input with open sizes.
inline Effects computed_transpose_conv(Builder& b, X x) {
  require(is_integral(x.input(0).type.element_type()), "with input 0 not integers");
  const std::vector<Dim> sizes = known_values(shaped(x, 0, {4})).value_or(std::vector<Dim>(4));
  const Dim batch = shaped(x, 2, Shape::of_rank(4)).shape()[0];
  require(equal(sizes[0], batch) != Truth::no && equal(sizes[3], x.size(1, 0)) != Truth::no,
          "with an output shape that does not fit");
  for (const char* stride : {"stride_h", "stride_w"}) positive(x.option(stride), stride);
  const auto exact = transposed_exactly(x, sizes[1], sizes[2]);
  const Node layer = drafted(b, x, decode::transposed_layer(x, exact ? *exact : transposed_in_full(x)), {});
  require_kernel(*find_builtin("TRANSPOSE_CONV"), layer);
  const Node result = with_fused_activation(b, x, layer);
  return {{exact ? result : cropped_as_asked(b, x, result)}};
}

/// The file implies a convolution's groups by its channels, which after an Opaque the reader could not tell.
/// Empty for a call that can be copied as it is.
inline Node regrouped(Builder& b, Node call, const std::vector<Node>& operands) {
  if (graft::detail::ops::real_type_id(call) != type_id<op::ChannelsLastConv>) return {};
  const auto quantized = call.as<op::Quantized>();
  op::ChannelsLastConv layer =
      quantized ? *quantized->operation.as<op::ChannelsLastConv>() : *call.as<op::ChannelsLastConv>();
  const Bits channels = operands[0].shape()[-1].constant().value_or(0);
  const Bits in_group = operands[1].shape()[-1].constant().value_or(0);
  if (in_group == 0 || channels / in_group <= layer.group) return {};
  layer.group = channels / in_group;
  const AnyOp op = wrapped_for(layer, Scales::any, operands, call.type());
  return b.call_erased(op.info(), op.erased(), operands);
}

/// The weights are [depth, height, width, channels, filters].
inline Effects conv_3d(Builder& b, X x) {
  auto layer = decode::windowed<op::Conv>(x);
  layer.strides.insert(layer.strides.begin(), x.option("stride_d"));
  layer.dilations = decode::dilations(x);
  layer.dilations.insert(layer.dilations.begin(), x.option("dilation_d_factor"));
  std::vector<Node> operands{b.call(op::Transpose{{0, 4, 1, 2, 3}}, floats(x, 0, Shape::of_rank(5))),
                             b.call(op::Transpose{{4, 3, 0, 1, 2}}, floats(x, 1, Shape::of_rank(5)))};
  if (x.has_input(2)) operands.push_back(floats(x, 2, Shape::of_rank(1)));
  return {{b.call(op::Transpose{{0, 2, 3, 4, 1}}, with_fused_activation(b, x, b.call(layer, operands)))}};
}

/// Unlike LRN, it does not divide alpha by the size of the window.
inline Effects local_response_normalization(Builder& b, X x) {
  const Bits size = positive(2 * x.option("radius") + 1, "a window of size");
  const op::LRN layer{size, x.real("alpha") * static_cast<float>(size), x.real("beta"), x.real("bias")};
  const Node channels_first = b.call(op::Transpose{{0, 3, 1, 2}}, floats(x, 0, Shape::of_rank(4)));
  return {{b.call(op::Transpose{{0, 2, 3, 1}}, b.call(layer, channels_first))}};
}

}  // namespace graft::tflite::detail::running
