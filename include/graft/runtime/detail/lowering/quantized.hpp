#pragma once

#include <graft/runtime/detail/lowering/layers.hpp>

namespace graft::detail::fast {

inline bool is_in_bytes(Node node) {
  return node.type().is_quantized() &&
         (node.element_type() == ElementType::i8 || node.element_type() == ElementType::u8);
}

/// A convolution or dense layer whose tensors are all quantised to 8 bits.
struct LowerQuantizedLayer {
  static constexpr auto pattern = call<op::Quantized>(pattern::any<>, pattern::constant<"weights">, rest<>);

  const Machine* machine = nullptr;

  bool rewrite(const auto& match, Rewriter& rewriter) const { return lower(match.root(), rewriter); }

 private:
  static std::optional<Linear> layer_of(Call<op::Quantized> root) {
    const Extents w = weight_extents(root.input(1));
    const Index channels = root.input(0).shape()[-1].constant().value_or(0);
    if (w.empty() || channels == 0) return {};
    if (const auto* op = root->operation.as<op::ChannelsLastConv>()) return linear_of(*op, w, channels);
    if (const auto* op = root->operation.as<op::ChannelsLastDepthwiseConv>())
      return linear_of(*op, w, channels);
    if (const auto* op = root->operation.as<op::FullyConnected>()) return linear_of(*op, w, channels);
    return {};
  }

  static bool fits_kernels(Call<op::Quantized> root) {
    const Node x = root.input(0), weights = root.input(1), bias = root.input(2);
    if (!is_in_bytes(root) || !is_in_bytes(x) || !is_in_bytes(weights) ||
        x.element_type() != root.element_type())
      return false;
    if (bias &&
        (!bias.is<Constant>() || bias.element_type() != ElementType::i32 || !bias.type().is_quantized()))
      return false;
    const auto all_are = [](const Extents& points, std::int64_t value) {
      return std::count(points.begin(), points.end(), value) == std::ssize(points);
    };
    const auto is_level = [](Node node) {
      const std::int64_t level =
          node.type().quantization().zero_points[0] + (node.element_type() == ElementType::i8 ? 128 : 0);
      return level >= 0 && level < 256;
    };
    const Quantization& w = weights.type().quantization();
    const std::int64_t filter_axis = root->operation.is<op::ChannelsLastDepthwiseConv>() ? 3 : 0;
    return !x.type().quantization().is_per_axis() && !root->quantization.is_per_axis() &&
           (!w.is_per_axis() || w.axis == filter_axis) && all_are(w.zero_points, w.zero_points[0]) &&
           (!bias || all_are(bias.type().quantization().zero_points, 0)) && is_level(x) &&
           is_level(weights) && is_level(root);
  }

  template <class T>
  gemm::PackedB<T> pack(const WeightSource& source, bool is_for_window, QuantizedFilters& filters) const {
    const WeightLayout& layout = source.layout;
    std::vector<T> steps;  // [depth, filters]
    for (Index step = 0; step < layout.depth(); ++step) {
      const Index start =
          step / layout.channels * layout.tap_stride + step % layout.channels * layout.channel_stride;
      for (Index filter = 0; filter < layout.all_filters(); ++filter)
        steps.push_back(source.at<T>(start + filter * layout.filter_stride));
    }
    if (!is_for_window) {
      const gemm::Matrix matrix{steps.data(), layout.depth(), layout.filters, layout.all_filters()};
      return machine->signed_engine.pack_b(matrix.batched(layout.groups, layout.filters));
    }
    for (const T level : steps) filters.taps.push_back(static_cast<std::int16_t>(level - filters.zero_point));
    for (const gemm::Multiplier multiplier : filters.multipliers) {
      filters.mantissas.push_back(multiplier.mantissa());
      filters.shifts.push_back(multiplier.shift());
    }
    filters.taps.resize(filters.taps.size() + widest_vector);
    for (auto* list : {&filters.bias, &filters.mantissas, &filters.shifts})
      list->resize(list->size() + widest_vector);
    return {};
  }

  bool lower(Call<op::Quantized> root, Rewriter& rewriter) const {
    const std::optional<Linear> layer = layer_of(root);
    if (!layer || !root.input(0).shape().has_rank() || !fits_kernels(root))
      return rewriter.decline("there is no 8-bit kernel for it");
    Node x = root.input(0);
    const auto weights = root.input(1).as<Constant>(), bias = root.input(2).as<Constant>();
    const Quantization& w = weights.type().quantization();
    QuantizedFilters filters{.zero_point = static_cast<std::int32_t>(w.zero_points[0])};
    for (std::size_t i = 0; i < static_cast<std::size_t>(layer->layout.all_filters()); ++i) {
      const double factor = double{x.type().quantization().scales[0]} * w.scales[w.is_per_axis() ? i : 0] /
                            root->quantization.scales[0];
      if (!(factor >= 0 && factor < 0x1p29)) return rewriter.decline("a scale is out of range");
      filters.multipliers.emplace_back(factor);
      filters.bias.push_back(bias ? bias->at<std::int32_t>(i) : 0);
    }
    const WeightSource source{weights->bytes().data(), layer->layout};
    const bool is_for_window = is_depthwise(layer->window, layer->layout);
    if (weights.element_type() == ElementType::i8) {
      filters.signed_packed = pack<std::int8_t>(source, is_for_window, filters);
    } else {
      filters.unsigned_packed = pack<std::uint8_t>(source, is_for_window, filters);
    }
    if (const auto* dense = root->operation.as<op::FullyConnected>();
        dense != nullptr && !dense->keep_num_dims) {
      x = rewriter.call(op::Quantized{op::Reshape(), x.element_type(), x.type().quantization()}, x,
                        Tensor::list(Extents{-1, layer->layout.channels}));
    }
    const QuantizedLinear op{{layer->summary},
                             layer->window,
                             layer->layout,
                             std::make_shared<const QuantizedFilters>(std::move(filters)),
                             root->quantization};
    return rewriter.replace(rewriter.call(op, x));
  }
};

/// A Relu or Clip that keeps the scale only bounds the levels.
struct FuseQuantizedBounds {
  static constexpr auto pattern =
      call<op::Quantized>(call<QuantizedLinear>(pattern::any<>).where(pattern::used_once), rest<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root(), layer = root.input(0);
    const ClipRange range = clip_range(root);
    if (!(range.lowest <= 0 && range.highest >= 0) || !compatible(root.type(), layer.type()) ||
        layer.graph() != root.graph())
      return rewriter.decline("it does more than bound the levels around zero");
    QuantizedLinear op = *layer.as<QuantizedLinear>();
    const auto level = [&](double real) {
      const float steps = std::round(static_cast<float>(real) / op.quantization.scales[0]);
      return static_cast<std::int32_t>(std::clamp(steps, -512.0F, 512.0F)) +
             static_cast<std::int32_t>(op.quantization.zero_points[0]);
    };
    if (!(op.quantization.scales[0] > 0)) return rewriter.decline("the scale is not positive");
    op.minimum = std::max(op.minimum, level(range.lowest));
    op.maximum = std::min(op.maximum, level(range.highest));
    op.summary += "+Clip";
    return rewriter.replace(labelled(rewriter.call(op, layer.input(0)), layer));
  }
};

}  // namespace graft::detail::fast
