#pragma once

// Rules that absorb slices and index arithmetic into the calls around them.

#include <graft/ops/activation.hpp>
#include <graft/ops/channels_last.hpp>
#include <graft/ops/convolution_layout.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/math.hpp>
#include <graft/passes/detail/channels.hpp>
#include <graft/passes/detail/slicing.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// The pads that leave just `slice` of a transposed convolution. Nothing if they are not known.
inline std::optional<Extents> pads_after_slice(const op::ConvTranspose& conv, const ConvolutionLayout& layout,
                                               Node layer, Node slice, const std::vector<Dim>& corner) {
  const Window window = Window::of(conv);
  const std::size_t count = corner.size() - 2;
  std::vector<Dim> pads(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    // The image's spatial axes and the kernel's start at the same index.
    const auto axis = static_cast<std::int64_t>(layout.kernel_axis + i);
    const Dim size = layer.shape()[axis];
    const Dim cut = uncropped_size(window, conv.output_padding, i, layer.input(0).shape()[axis],
                                   layer.input(1).shape()[axis]) -
                    size;
    if (!is_nonnegative(cut)) return std::nullopt;
    const Dim even_share = conv.auto_pad == op::AutoPad::same_upper ? cut / 2 : cut - cut / 2;
    const bool cuts_evenly = window.pads_to_same() || !conv.output_shape.empty();
    pads[i] = (cuts_evenly ? even_share : Dim(window.pad_before(i))) + corner[layout.kernel_axis + i];
    pads[count + i] = cut + size - slice.shape()[axis] - pads[i];
  }
  return Shape(pads).extents();
}

template <class Op>
Op with_pads(Op conv, Extents pads) {
  conv.auto_pad = op::AutoPad::not_set;
  conv.output_shape.clear();
  conv.pads = std::move(pads);
  return conv;
}

/// A transposed convolution's operands, with just the filters that `slice` keeps. Empty if that is not
/// possible.
inline std::vector<Node> sliced_filters(Node layer, const ConvolutionLayout& layout, Node slice,
                                        const Dim& start, Builder& builder) {
  std::vector<Node> operands = layer.inputs().to_vector();
  if (takes_whole_axis(slice, layout.channel_axis)) return operands;
  const auto bounds = Shape{start, start + slice.shape()[layout.channel_axis]}.extents();
  const auto grouped = layer.as<op::ConvTranspose>();
  if (!bounds || (grouped && grouped->group != 1)) return {};
  const auto list = [](std::int64_t value) { return Tensor::list(Extents{value}); };
  for (std::size_t i = 1; i < operands.size() && operands[i]; ++i) {
    if (!operands[i].is<Constant>() || (i == 2 && !operands[i].shape().has_rank(1))) return {};
    const auto axis = static_cast<std::int64_t>(i == 1 ? layout.filter_axis : 0);
    operands[i] = builder.call<op::Slice>(operands[i], list((*bounds)[0]), list((*bounds)[1]), list(axis));
  }
  return operands;
}

}  // namespace detail

/// It is not a default pass, since not every back end has uneven pads. In TFLite and Circle the slice must be
/// one that SAME or VALID padding gives, and in TFLite the input must also have the size that such a
/// convolution of the result would have. Where channels are cut, ConstantFolding then slices the weights.
struct FoldSliceIntoConvTranspose {
  static constexpr std::string_view description =
      "A transposed convolution computes only what a slice keeps of it";
  static constexpr auto layer =
      bind<"layer">(call<op::ConvTranspose, op::ChannelsLastConvTranspose>(rest<>).where(used_once));
  static constexpr auto activated =
      bind<"activation">(call<op::Relu, op::Clip>(layer, rest<>).where(used_once));
  static constexpr auto pattern = call<op::Slice, op::StridedSlice>(either(layer, activated), rest<>);

  static bool rewrite(Node slice, Node layer, Node activation, Rewriter& rewriter) {
    const auto corner = detail::block_corner(slice);
    if (!corner || !detail::takes_whole_axis(slice, 0) || slice.shape().element_count().is(0))
      return rewriter.decline("it does not take one block of each sample");
    const auto channels_last = layer.as<op::ChannelsLastConvTranspose>();
    const op::ConvTranspose conv =
        channels_last ? detail::as_conv_transpose(*channels_last) : *layer.as<op::ConvTranspose>();
    const ConvolutionLayout layout = channels_last ? convolution_layout<op::ChannelsLastConvTranspose>
                                                   : convolution_layout<op::ConvTranspose>;
    const auto pads = detail::pads_after_slice(conv, layout, layer, slice, *corner);
    if (!pads) return rewriter.decline("no constant pads cut as much");
    const std::vector<Node> operands =
        detail::sliced_filters(layer, layout, slice, Shape(*corner)[layout.channel_axis], rewriter);
    if (operands.empty()) return rewriter.decline("the filters are grouped, or not constant");
    const Node cropped = channels_last
                             ? Node(rewriter.call(detail::with_pads(*channels_last, *pads), operands))
                             : rewriter.call(detail::with_pads(conv, *pads), operands);
    if (!activation) return rewriter.replace(cropped);
    std::vector<Node> activated = activation.inputs().to_vector();
    activated[0] = cropped;
    return rewriter.replace(rewriter.call_like(activation, activated));
  }
};

/// Converters from ONNX add the guard, since TFLite's Gather takes no negative index.
struct EliminateGatherGuard {
  static constexpr std::string_view description =
      "Gathers at i instead of at (i + size) mod size; changes results unless every index is in range";
  static constexpr PassProperties properties{.off_by_default = true};
  static constexpr auto wrapped = call<op::Mod>(any<"index"> + constant<"addend">, constant<"modulus">);
  static constexpr auto wraps_by_size =
      predicate("constants that are the size of the axis", [](Call<op::Gather> gather, const auto& match) {
        const auto is_size = [&](Constant number) {
          return detail::is_one_number_for(number, get<"index">(match)) &&
                 gather.input(0).shape()[gather->axis].is(number->at<std::int64_t>(0));
        };
        return is_size(get<"addend">(match)) && is_size(get<"modulus">(match));
      });
  static constexpr auto pattern = call<op::Gather>(any<"x">, wrapped).where(wraps_by_size);
  static constexpr auto replacement = like(any<"x">, any<"index">);
};

}  // namespace graft::passes
