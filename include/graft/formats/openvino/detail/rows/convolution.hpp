#pragma once

// The grouped layers split the first axis of the weights into [groups, rest], and no layer has a bias.

#include <graft/formats/openvino/detail/windows.hpp>
#include <graft/ops/convolution.hpp>

namespace graft::openvino {
namespace detail {

/// The weights in the node type's layout. Empty if the layer does not fit.
inline Node merged_weights(Decoding& in, std::int64_t& group) {
  const Node weights = in.input(1);
  if (weights.element_type() != in.input(0).element_type())
    return in.decline("with weights of another element type");
  if (!in.type().starts_with("Group"))
    return weights.shape().has_rank() || in.input(0).shape().has_rank()
               ? weights
               : in.decline("with operands of unknown rank");
  auto extents = weights.shape().extents();
  if (!extents) return in.decline("with weights of no fixed shape");
  require_rank_at_least(weights, 4, "the weights");
  const auto filters = checked_multiply(extents->at(0), extents->at(1));
  if (!filters) fail("no tensor can have shape ", weights.shape());
  group = extents->front();
  extents->erase(extents->begin());
  extents->front() = *filters;
  return in.reshaped(weights, *extents);
}

inline Node decode_convolution(Decoding& in) {
  op::Conv conv;
  const Node weights =
      read_window(in.data(), conv) ? merged_weights(in, conv.group) : in.decline("with negative pads");
  return weights && in.inputs().size() == 2 ? in.call(conv, in.input(0), weights) : Node();
}

/// With explicit pads the layer crops pads_begin, and then whatever makes the result the size that is asked.
inline bool pad_to_output_shape(op::ConvTranspose& conv, const Extents& sizes, const Shape& input,
                                const Shape& weights) {
  const Window window = Window::of(conv);
  window.check(sizes.size());
  require_window_list(conv.output_padding, sizes.size(), 0, "output_padding");
  Extents pads(2 * sizes.size());
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const auto place = static_cast<std::int64_t>(axis) + 2;
    pads[axis] = window.pad_before(axis);
    const Dim rest = uncropped_size(window, conv.output_padding, axis, input[place], weights[place]) -
                     pads[axis] - sizes[axis];
    if (rest.constant().value_or(-1) < 0) return false;
    pads[sizes.size() + axis] = *rest.constant();
  }
  conv.auto_pad = op::AutoPad::not_set;
  conv.pads = std::move(pads);
  return true;
}

/// The layer's same_upper crops an odd cell at the start, where the node type's does so at the end.
constexpr op::AutoPad other_side(op::AutoPad auto_pad) {
  return auto_pad == op::AutoPad::same_upper ? op::AutoPad::same_lower : op::AutoPad::same_upper;
}

inline Node decode_backprop(Decoding& in) {
  op::ConvTranspose conv;
  conv.output_padding = in.data().get<Extents>("output_padding");
  const Node weights =
      read_window(in.data(), conv) ? merged_weights(in, conv.group) : in.decline("with negative pads");
  const auto sizes = in.optional_input(2) ? in.integers(2) : Extents();
  if (!weights) return {};
  if (!sizes) return in.decline("with operand 2 not constant");
  if (Window::of(conv).pads_to_same()) {
    conv.output_shape = *sizes;
    // Without a shape to reach, the layer crops nothing.
    conv.auto_pad = sizes->empty() ? op::AutoPad::valid : other_side(conv.auto_pad);
  } else if (!sizes->empty() && !pad_to_output_shape(conv, *sizes, in.input(0).shape(), weights.shape())) {
    return in.decline("with an output shape that no fixed pads give");
  }
  return in.call(conv, in.input(0), weights);
}

/// Null if the node cannot be written.
inline Layer* add_convolution(Encoding& out, const std::string& type, const Window& window,
                              std::int64_t group) {
  if (!out.node().shape().has_rank()) return nullptr;
  const bool is_grouped = group != 1 || out.is_spelled("Group" + type);
  Input weights = out.operand(1);
  if (is_grouped) {
    auto extents = out.operand(1).shape().extents();
    if (!extents) return nullptr;
    extents->front() /= group;
    extents->insert(extents->begin(), group);
    weights = out.reshaped(out.operand(1), *extents);
  }
  Layer& layer = out.add(is_grouped ? "Group" + type : type, 1, {out.operand(0), weights});
  return &write_window(layer, window, out.node().shape().rank() - 2);
}

/// The Target allows a bias only on the `legacy_type`, which is lowered in the same way.
inline bool add_bias(Encoding& out, std::string_view legacy_type) {
  const Node bias = out.operand(2);
  if (!bias || out.is_spelled(legacy_type)) out.count_as_one();
  if (!bias) return true;
  const auto channels = bias.shape().element_count().constant();
  if (!channels) return false;
  const Input product = out.last_layer().output();
  Extents extents(out.node().shape().rank(), 1);
  extents[1] = *channels;
  out.add("Add", 1, {product, out.reshaped(bias, extents)}).set("auto_broadcast", "numpy");
  return true;
}

inline bool encode_convolution(Encoding& out) {
  const op::Conv& conv = out.attributes<op::Conv>();
  return add_convolution(out, "Convolution", Window::of(conv), conv.group) != nullptr &&
         add_bias(out, "ConvolutionIE");
}

inline bool encode_backprop(Encoding& out) {
  const op::ConvTranspose& conv = out.attributes<op::ConvTranspose>();
  Window window = Window::of(conv);
  const bool crops_evenly = window.pads_to_same() || !conv.output_shape.empty();
  if (crops_evenly) window.auto_pad = other_side(window.auto_pad);
  Layer* layer = add_convolution(out, "ConvolutionBackpropData", window, conv.group);
  if (layer == nullptr) return false;
  const std::vector<Dim>& dims = out.node().shape().dims();
  layer->set("output_padding", conv.output_padding.empty() ? Extents(dims.size() - 2) : conv.output_padding);
  if (crops_evenly) {
    const auto sizes = Shape(std::vector(dims.begin() + 2, dims.end())).extents();
    const auto is_too_long = [](std::int64_t size) { return size > largest_window_setting; };
    if (!sizes || std::any_of(sizes->begin(), sizes->end(), is_too_long)) return false;
    layer->inputs.emplace_back(Tensor::list(*sizes));
  }
  return add_bias(out, "DeconvolutionIE");
}

}  // namespace detail

template <>
inline constexpr Row row<op::Conv>{.name = "Convolution",
                                   .decode = detail::decode_convolution,
                                   .encode = detail::encode_convolution,
                                   .other_name = "GroupConvolution"};

template <>
inline constexpr Row row<op::ConvTranspose>{.name = "ConvolutionBackpropData",
                                            .decode = detail::decode_backprop,
                                            .encode = detail::encode_backprop,
                                            .other_name = "GroupConvolutionBackpropData"};

}  // namespace graft::openvino
