#pragma once

// Both convolutions are matrix products with "columns": one row for each channel and tap, and in it the
// element that the tap meets at each place of the window.

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/multiply.hpp>
#include <graft/eval/detail/sliding.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/convolution.hpp>

namespace graft {
namespace detail::eval {

/// The work of one group on one sample.
struct GroupConvolution {
  std::int64_t channels;
  std::int64_t filters;
  std::int64_t taps;
  std::int64_t input_plane;
  std::int64_t output_plane;
  std::int64_t stride;
  std::vector<WindowRun> runs;

  GroupConvolution(Inputs x, const Extents& result, std::int64_t group, const std::vector<SlidingAxis>& axes)
      : channels(x[0].extents()[1] / group),
        filters(result[1] / group),
        taps(size_between(x[1].extents(), 2)),
        input_plane(size_between(x[0].extents(), 2)),
        output_plane(size_between(result, 2)),
        stride(axes.back().stride),
        runs(window_runs(axes)) {}

  /// `columns` is scratch that stays zero where the window meets padding.
  template <class T>
  void forward(const T* in, const T* weights, T* out, std::vector<T>& columns) const {
    const std::int64_t block = std::clamp<std::int64_t>(depth_block / taps, 1, channels);
    columns.resize(element_count(Extents{block, taps, output_plane}));
    for (std::int64_t first = 0; first < channels; first += block) {
      const std::int64_t count = std::min(block, channels - first);
      gather_channels(in + first * input_plane, count, columns.data());
      add_product(weights + first * taps, channels * taps, columns.data(), out,
                  {filters, count * taps, output_plane});
    }
  }

  /// Writes the columns of `count` channels, but for the places that are padding.
  template <class T>
  void gather_channels(const T* in, std::int64_t count, T* columns) const {
    for (std::int64_t i = 0; i < count; ++i) gather(in + i * input_plane, columns + i * taps * output_plane);
  }

  /// The weights are [filters, taps, channels].
  template <class T>
  void backward(const T* in, const T* weights, T* out, std::vector<T>& columns) const {
    for (std::int64_t filter = 0; filter < filters; ++filter) {
      columns.assign(element_count(Extents{taps, input_plane}), 0);
      add_product(weights + filter * taps * channels, channels, in, columns.data(),
                  {taps, channels, input_plane});
      scatter(columns.data(), out + filter * output_plane);
    }
  }

 private:
  template <class T>
  void gather(const T* plane, T* columns) const {
    for (const WindowRun& run : runs) {
      T* to = columns + static_cast<std::int64_t>(run.tap) * output_plane + run.place;
      for (std::int64_t i = 0; i < run.length; ++i) to[i] = plane[run.element + i * stride];
    }
  }

  template <class T>
  void scatter(const T* columns, T* plane) const {
    for (const WindowRun& run : runs) {
      const T* from = columns + static_cast<std::int64_t>(run.tap) * input_plane + run.place;
      for (std::int64_t i = 0; i < run.length; ++i) plane[run.element + i * stride] += from[i];
    }
  }
};

template <class T>
void fill_with_bias(const Tensor& bias, const Extents& extents, T* out) {
  const std::int64_t plane = size_between(extents, 2);
  for (std::int64_t i = 0; i < extents[0] * extents[1]; ++i)
    std::fill_n(out + i * plane, plane, bias ? bias.at<T>(static_cast<std::size_t>(i % extents[1])) : T{0});
}

inline Tensor convolve(Inputs x, const Extents& extents, std::int64_t group,
                       const std::vector<SlidingAxis>& axes, bool is_transposed) {
  const Tensor result = with_wide_real(x[0].element_type(), [&]<class T> {
    return make_tensor<T>(extents, [&](T* out) {
      fill_with_bias(x[2], extents, out);
      if (x[0].size() == 0) return;
      const GroupConvolution work(x, extents, group, axes);
      const Tensor input = widened(x[0]);
      Tensor weights = widened(x[1]);
      if (is_transposed)
        weights = transposed(weights.reshaped({group, work.channels, work.filters * work.taps}), {0, 2, 1});
      const auto run = is_transposed ? &GroupConvolution::backward<T> : &GroupConvolution::forward<T>;
      std::vector<T> columns;
      for (std::int64_t i = 0; i < extents[0] * group; ++i) {
        (work.*run)(elements<T>(input) + i * work.channels * work.input_plane,
                    elements<T>(weights) + i % group * (std::ssize(weights) / group),
                    out + i * work.filters * work.output_plane, columns);
      }
    });
  });
  return cast(result, x[0].element_type());
}

/// A transposed convolution's window slides over its result.
inline std::vector<SlidingAxis> transposed_axes(const op::ConvTranspose& op, Inputs x,
                                                const Extents& extents) {
  const Window window = Window::of(op);
  std::vector<SlidingAxis> axes;
  for (std::size_t i = 0; i + 2 < extents.size(); ++i) {
    SlidingAxis axis{extents[i + 2],     x[0].extents()[i + 2], x[1].extents()[i + 2], window.stride(i),
                     window.dilation(i), window.pad_before(i),  window.pad_after(i)};
    const auto full = uncropped_size(window, op.output_padding, i, axis.places, axis.kernel).constant();
    if (!full) fail("a stride of ", axis.stride, " is too large");
    if (window.pads_to_same() || !op.output_shape.empty())
      axis.pad_evenly(*full - axis.size, op.auto_pad == op::AutoPad::same_upper);
    axes.push_back(axis);
  }
  return axes;
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const Conv& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const auto axes = detail::eval::sliding_axes(detail::ops::Window::of(op), x[0].extents(), extents,
                                               std::span(x[1].extents()).subspan(2));
  return detail::eval::convolve(x, extents, op.group, axes, false);
}

inline Tensor evaluate(const ConvTranspose& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  return detail::eval::convolve(x, extents, op.group, detail::eval::transposed_axes(op, x, extents), true);
}

}  // namespace op
}  // namespace graft
