#pragma once

#include <graft/core/detail/mapping.hpp>
#include <graft/runtime/detail/lowering/layers.hpp>

namespace graft::detail::fast {

inline bool is_in_bytes(Node node) { return node.type().is_quantized() && is_byte(node.element_type()); }

inline void take_multipliers_apart(QuantizedFilters& filters) {
  for (const gemm::Multiplier multiplier : filters.multipliers) {
    filters.mantissas.push_back(multiplier.mantissa());
    filters.shifts.push_back(multiplier.shift());
    filters.least_shift = std::min(filters.least_shift, multiplier.shift());
  }
  for (auto* list : {&filters.bias, &filters.mantissas, &filters.shifts})
    list->resize(list->size() + widest_vector);
}

/// [taps, filters]
template <class T>
void pack_taps(const WeightSource& source, std::span<const std::int32_t> zero_points,
               QuantizedFilters& filters) {
  const WeightLayout& layout = source.layout;
  for (Index tap = 0; tap < layout.taps; ++tap) {
    for (Index filter = 0; filter < layout.all_filters(); ++filter)
      filters.taps.push_back(
          static_cast<std::int16_t>(source.at<T>(tap * layout.tap_stride + filter * layout.filter_stride) -
                                    zero_points.begin()[filter]));
  }
  filters.tap_sums.resize(static_cast<std::size_t>(layout.all_filters() + widest_vector));
  for (Index i = 0; i < std::ssize(filters.taps); ++i)
    filters.tap_sums.begin()[i % layout.all_filters()] += filters.taps.begin()[i];
  filters.taps.resize(filters.taps.size() + widest_vector);
  if (!filters.multipliers.empty()) take_multipliers_apart(filters);
}

template <class T>
gemm::PackedB<T> packed_matrices(const Machine& machine, const WeightSource& source) {
  const WeightLayout& layout = source.layout;
  gemm::Matrix matrix{reinterpret_cast<const T*>(source.bytes), layout.depth(), layout.filters,
                      layout.channel_stride, layout.filter_stride};
  std::vector<T> reordered;  // [filters, taps, channels]
  if (layout.taps > 1) {
    reordered.resize(static_cast<std::size_t>(layout.all_filters() * layout.depth()));
    T* to = reordered.data();
    for (Index line = 0; line < layout.all_filters() * layout.taps; ++line) {
      const T* from =
          matrix.data + line / layout.taps * layout.filter_stride + line % layout.taps * layout.tap_stride;
      for (Index i = 0, stride = layout.channel_stride, end = layout.channels; i < end; ++i)
        *to++ = from[i * stride];
    }
    matrix = {reordered.data(), layout.depth(), layout.filters, 1, layout.depth()};
  }
  return machine.signed_engine.pack_b(matrix.batched(layout.groups, layout.filters * matrix.column_stride));
}

/// [filters, taps, channels]
inline std::vector<std::int16_t> steps_of(const WeightSource& source, bool is_signed,
                                          std::span<const std::int32_t> zero_points) {
  const WeightLayout& layout = source.layout;
  std::vector<std::int16_t> steps;
  steps.reserve(static_cast<std::size_t>(layout.all_filters() * layout.depth()));
  for (Index line = 0; line < layout.all_filters() * layout.taps; ++line) {
    const Index filter = line / layout.taps,
                start = filter * layout.filter_stride + line % layout.taps * layout.tap_stride;
    for (Index channel = 0; channel < layout.channels; ++channel) {
      const Index at = start + channel * layout.channel_stride;
      const int level = is_signed ? source.at<std::int8_t>(at) : source.at<std::uint8_t>(at);
      steps.push_back(static_cast<std::int16_t>(level - zero_points.begin()[filter]));
    }
  }
  return steps;
}

/// Adds a layer's weights, which have a zero point for each filter, to `filters`.
inline void pack_levels(const Machine& machine, const Linear& layer, Index rows, Constant weights,
                        std::vector<std::int32_t> zero_points, QuantizedFilters& filters) {
  const WeightSource source{weights->bytes().data(), layer.layout};
  const bool is_signed = weights.element_type() == ElementType::i8;
  if (machine.accelerator) {
    filters.loaded = loaded_once(weights, layer, zero_points, [&] {
      const std::vector<std::int16_t> steps = steps_of(source, is_signed, zero_points);
      return machine.accelerator->load({.layer = layer, .expected_rows = rows, .steps = steps});
    });
    if (filters.loaded) return release_pages(weights->bytes(), weights->owner());
  }
  if (is_depthwise(layer.window, layer.layout))
    return (is_signed ? pack_taps<std::int8_t> : pack_taps<std::uint8_t>)(source, zero_points, filters);
  if (is_signed) {
    filters.signed_packed = packed_once(weights, layer.layout, Method::product,
                                        [&] { return packed_matrices<std::int8_t>(machine, source); });
  } else {
    filters.unsigned_packed = packed_once(weights, layer.layout, Method::product,
                                          [&] { return packed_matrices<std::uint8_t>(machine, source); });
  }
  release_pages(weights->bytes(), weights->owner());
  filters.zero_point = zero_points[0];
  for (std::int32_t& own : zero_points) own -= filters.zero_point;
  if (std::count(zero_points.begin(), zero_points.end(), 0) != std::ssize(zero_points))
    filters.zero_point_excess = std::move(zero_points);
}

/// A convolution or dense layer whose tensors are all quantised to 8 bits.
struct LowerQuantizedLayer {
  static constexpr auto pattern = call<op::Quantized>(pattern::any<>, pattern::constant<"weights">, rest<>);

  const Machine* machine = nullptr;

  bool rewrite(const auto& match, Rewriter& rewriter) const { return lower(match.root(), rewriter); }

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

  /// The multipliers and the bias of a call that fits the kernels. Nothing if a scale is out of range.
  static std::optional<QuantizedFilters> scaling_of(Call<op::Quantized> root, Index count) {
    const Quantization &x = root.input(0).type().quantization(), &w = root.input(1).type().quantization();
    const auto bias = root.input(2).as<Constant>();
    QuantizedFilters filters;
    for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
      const double factor =
          double{x.scales[0]} * w.scales[w.is_per_axis() ? i : 0] / root->quantization.scales[0];
      if (!(factor >= 0 && factor < 0x1p29)) return {};
      filters.multipliers.emplace_back(factor);
      filters.bias.push_back(bias ? bias->at<std::int32_t>(i) : 0);
    }
    return filters;
  }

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

  /// A Pad of the image with its zero point becomes the window's.
  static Node without_padding(Node x, Sliding& window) {
    const auto call = x.as<op::Quantized>();
    const auto* pad = call ? call->operation.as<op::Pad>() : nullptr;
    if (pad == nullptr || pad->mode != op::PadMode::constant || x.is_interpreted() ||
        window.kernel_shape.size() != 2 || Window::of(window).pads_to_same() || !x.input(1).is<Constant>() ||
        x.input(2) || x.input(3) || x.input(0).element_type() != x.element_type() ||
        x.input(0).type().quantization() != call->quantization)
      return x;
    const Extents pads = x.input(1).as<Constant>()->to_vector<std::int64_t>();
    const auto is_small = [](std::int64_t count) { return count >= 0 && count < 1 << 16; };
    if (pads.size() != 8 || !std::all_of(pads.begin(), pads.end(), is_small) ||
        pads[0] + pads[3] + pads[4] + pads[7] != 0)
      return x;
    const Window old = Window::of(window);
    window.pads = Extents{old.pad_before(0) + pads[1], old.pad_before(1) + pads[2],
                          old.pad_after(0) + pads[5], old.pad_after(1) + pads[6]};
    window.auto_pad = op::AutoPad::not_set;
    return x.input(0);
  }

  bool lower(Call<op::Quantized> root, Rewriter& rewriter) const {
    std::optional<Linear> layer = layer_of(root);
    if (!layer || !root.input(0).shape().has_rank() || !fits_kernels(root))
      return rewriter.decline("there is no 8-bit kernel for it");
    Node x = without_padding(root.input(0), layer->window);
    const auto weights = root.input(1).as<Constant>();
    const Quantization& w = weights.type().quantization();
    std::optional<QuantizedFilters> scaling = scaling_of(root, layer->layout.all_filters());
    if (!scaling) return rewriter.decline("a scale is out of range");
    QuantizedFilters& filters = *scaling;
    pack_levels(*machine, *layer, expected_rows(root, layer->layout), weights,
                std::vector(filters.bias.size(), static_cast<std::int32_t>(w.zero_points[0])), filters);
    if (const auto* dense = root->operation.as<op::FullyConnected>();
        dense != nullptr && !dense->keep_num_dims) {
      x = rewriter.call(op::Quantized{op::Reshape(), x.element_type(), x.type().quantization()}, x,
                        Tensor::list(Extents{-1, layer->layout.channels}));
    }
    const QuantizedLinear op{{layer->summary},  layer->window,
                             layer->layout,     std::make_shared<const QuantizedFilters>(std::move(filters)),
                             x.element_type(),  static_cast<std::int32_t>(root->quantization.zero_points[0]),
                             root->quantization};
    const auto zero_point = static_cast<double>(x.type().quantization().zero_points[0]);
    return rewriter.replace(rewriter.call(op, x, rewriter.scalar(x.element_type(), zero_point)));
  }
};

/// A Relu or Clip that keeps the scale only bounds the levels.
struct FuseQuantizedBounds {
  static constexpr auto pattern =
      call<op::Quantized>(call<QuantizedLinear>(rest<>).where(pattern::used_once), rest<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root(), layer = root.input(0);
    const ClipRange range = clip_range(root);
    if (!(range.lowest <= 0 && range.highest >= 0) || !compatible(root.type(), layer.type()) ||
        !layer.type().is_quantized() || layer.graph() != root.graph())
      return rewriter.decline("it does more than bound the levels around zero");
    QuantizedLinear op = *layer.as<QuantizedLinear>();
    const auto level = [&](double real) {
      const float steps = std::round(static_cast<float>(real) / op.quantization.scales[0]);
      return static_cast<std::int32_t>(std::clamp(steps, -512.0F, 512.0F)) + op.zero_point;
    };
    if (!(op.quantization.scales[0] > 0)) return rewriter.decline("the scale is not positive");
    op.minimum = std::max(op.minimum, level(range.lowest));
    op.maximum = std::min(op.maximum, level(range.highest));
    op.summary += "+Clip";
    return rewriter.replace(labeled(rewriter.call(op, layer.input(0), layer.input(1)), layer));
  }
};

/// ONNX's MaxPool of bytes, and a quantised pool that keeps its scale.
struct LowerQuantizedPool {
  static constexpr auto pattern = call<op::MaxPool, op::Quantized>(pattern::any<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) { return lower(rewriter.root(), rewriter); }

 private:
  static std::optional<Pool> pool_of(Node root) {
    const auto make = [&](const auto& op, WindowKind kind) {
      return Pool{{summary_of(root)}, window_of(op, op.kernel_shape), kind};
    };
    if (const auto op = root.as<op::MaxPool>()) {
      Pool pool = make(*op, WindowKind::maximum);
      pool.ceil_mode = op->ceil_mode;
      return pool;
    }
    const auto quantized = root.as<op::Quantized>();
    const Type& input = root.input(0).type();
    if (!input.is_quantized() || input.quantization().is_per_axis() ||
        quantized->quantization != input.quantization() || quantized->to != input.element_type() ||
        !(input.quantization().scales[0] > 0))
      return {};
    if (const auto* op = quantized->operation.as<op::ChannelsLastMaxPool>())
      return make(*op, WindowKind::maximum);
    if (const auto* op = quantized->operation.as<op::ChannelsLastAveragePool>())
      return make(*op, WindowKind::average);
    return {};
  }

  static bool lower(Node root, Rewriter& rewriter) {
    const Node x = root.input(0);
    const std::optional<Pool> pool = is_byte(x.element_type()) ? pool_of(root) : std::nullopt;
    if (!pool || !x.shape().has_rank() || pool->window.kernel_shape.size() > 2 ||
        element_count(pool->window.kernel_shape) > 1 << 16)
      return rewriter.decline("there is no 8-bit kernel for it");
    if (root.is<op::Quantized>()) return rewriter.replace(rewriter.call(QuantizedPool{*pool}, x));
    return replace_by_channels_last(rewriter,
                                    rewriter.call(QuantizedPool{*pool}, with_channels_last(rewriter, x)));
  }
};

}  // namespace graft::detail::fast
