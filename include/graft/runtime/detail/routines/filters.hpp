#pragma once

// Choosing a Linear's method, and packing its weights for that.

#include <graft/runtime/detail/forms/geometry.hpp>

namespace graft::detail::fast {

/// Winograd's weights are four times as large, so there must be enough tiles to share the reading of them.
inline bool suits_winograd(const Linear& op, const Shape& result) {
  const Window window = Window::of(op.window);
  const WeightLayout& layout = op.layout;
  if (op.window.kernel_shape != Extents{3, 3} || layout.groups != 1 ||
      std::min(layout.channels, layout.filters) < widest_vector)
    return false;
  if (window.stride(0) != 1 || window.stride(1) != 1 || window.dilation(0) != 1 || window.dilation(1) != 1)
    return false;
  const auto height = result[1].constant(), width = result[2].constant();
  if (!height || !width) return layout.channels * layout.filters <= Index{256} * 256;
  const double tiles =
      times(divide_up(*height, winograd_result_side), divide_up(*width, winograd_result_side));
  const double samples = static_cast<double>(result[0].constant().value_or(1));
  return samples * tiles >= 12 && tiles * 8 <= times(*height, *width);
}

inline bool suits_direct(const Linear& op, Index lanes) {
  const WeightLayout& layout = op.layout;
  if (layout.taps == 1 || op.window.kernel_shape.size() > 2 || layout.filters < lanes || layout.filters > 32)
    return false;
  return layout.groups == 1 ? layout.channels <= 4 : layout.filters % lanes == 0;
}

/// A shallow layer waits for memory either way. Without a matrix unit bf16 is at most twice as fast, which
/// Winograd's method beats unless the image is small.
inline bool gains_by_bf16(const Linear& op, const Shape& result, const Machine& machine) {
  if (!machine.rounding_engine || op.layout.depth() < 32) return false;
  using enum gemm::InstructionSet;
  const gemm::InstructionSet set = machine.rounding_engine->instruction_set();
  if (set == amx || set == sme) return true;
  if (!machine.allows_winograd || !suits_winograd(op, result)) return true;
  const auto pixels = (result[1] * result[2]).constant();
  return pixels && *pixels < 512;
}

inline Method method_for(const Linear& op, const Shape& result, const Machine& machine) {
  if (is_depthwise(op.window, op.layout)) return Method::depthwise;
  if (suits_direct(op, machine.kernels.lanes)) return Method::direct;
  if (gains_by_bf16(op, result, machine)) return Method::rounded;
  return machine.allows_winograd && suits_winograd(op, result) ? Method::winograd : Method::product;
}

/// Weights at any address, each filter of which is to be multiplied by its entry in `scales`, if there are
/// any.
struct WeightSource {
  const std::byte* bytes;
  WeightLayout layout;
  std::span<const float> scales = {};

  template <class T = float>
  T at(Index offset) const {
    return gemm::detail::load_unaligned<T>(bytes + offset * Index{sizeof(T)});
  }
};

/// Writes step `tap * channels + channel` of each filter.
inline void arrange(const WeightSource& source, float* to, Index filter_stride, Index step_stride) {
  const WeightLayout layout = source.layout;
  for (Index filter = 0; filter < layout.all_filters(); ++filter) {
    const float scale = source.scales.empty() ? 1 : source.scales[static_cast<std::size_t>(filter)];
    float* next = to + filter * filter_stride;
    for (Index tap = 0; tap < layout.taps; ++tap) {
      const Index start = filter * layout.filter_stride + tap * layout.tap_stride;
      for (Index channel = 0; channel < layout.channels; ++channel, next += step_stride)
        *next = source.at(start + channel * layout.channel_stride) * scale;
    }
  }
}

class FilterPacker {
 public:
  explicit FilterPacker(const Machine& machine) : machine_(machine) {}

  /// All but the bias.
  Filters pack(const WeightSource& source, Method method) {
    const WeightLayout& layout = source.layout;
    Filters filters{method};
    if (method == Method::depthwise || method == Method::direct) {
      filters.taps.resize(static_cast<std::size_t>(layout.depth() * layout.all_filters()));
      arrange(source, filters.taps.data(), 1, layout.all_filters());
    } else if (method == Method::winograd) {
      pack_winograd(source, filters);
    } else if (method == Method::rounded && machine_.rounding_engine) {
      const gemm::Matrix<const float> wide = staged(source);
      std::vector<BFloat16> narrow(static_cast<std::size_t>(layout.all_filters() * layout.depth()));
      machine_.kernels.round({1, std::ssize(narrow), wide.data, 0, narrow.data(), 0});
      filters.rounded = machine_.rounding_engine->pack_b(
          gemm::Matrix{narrow.data(), layout.filters, layout.depth()}.batched(layout.groups).transposed());
    } else if (layout.taps == 1 && source.scales.empty()) {
      filters.packed = machine_.engine.pack_b(gemm::detail::Source<float>{
          reinterpret_cast<const gemm::Unaligned<float>*>(source.bytes), layout.channels, layout.filters,
          layout.channel_stride, layout.filter_stride, layout.groups, layout.filters * layout.filter_stride});
    } else {
      filters.packed = machine_.engine.pack_b(staged(source));
    }
    return filters;
  }

  /// Null if the accelerator leaves the layer to the CPU.
  std::shared_ptr<const void> load(const Linear& layer, const WeightSource& source, Index expected_rows) {
    const auto count = static_cast<std::size_t>(layer.layout.all_filters() * layer.layout.depth());
    return machine_.accelerator->load({layer, {staged(source).data, count}, nullptr, expected_rows});
  }

 private:
  float* room_for(Index floats) { return reinterpret_cast<float*>(room_.reserve(floats * float_size)); }

  gemm::Matrix<const float> staged(const WeightSource& source, Index spare_floats = 0) {
    const WeightLayout& layout = source.layout;
    float* weights = room_for(layout.all_filters() * layout.depth() + spare_floats);
    arrange(source, weights, layout.depth(), 1);
    return gemm::Matrix{weights, layout.filters, layout.depth()}.batched(layout.groups).transposed();
  }

  void pack_winograd(const WeightSource& source, Filters& packed) {
    const Index channels = source.layout.channels, filters = source.layout.filters;
    const Index term_stride = filters * channels + widest_vector;
    const gemm::Matrix<const float> taps = staged(source, winograd_terms * term_stride);
    float* terms = const_cast<float*>(taps.data) + filters * source.layout.depth();
    for (Index filter = 0; filter < filters; ++filter)
      machine_.kernels.winograd_weights(
          {channels, taps.data + filter * source.layout.depth(), terms + filter * channels, term_stride});
    packed.packed = machine_.engine.pack_b(taps);
    packed.terms = machine_.engine.pack_b(
        gemm::Matrix{terms, filters, channels}.batched(winograd_terms, term_stride).transposed());
  }

  const Machine& machine_;
  GrowingBuffer room_;
};

}  // namespace graft::detail::fast
