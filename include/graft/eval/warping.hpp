#pragma once

#include <array>
#include <cmath>
#include <graft/eval/detail/cast.hpp>
#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/resampler.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/detail/unfused.hpp>
#include <graft/ops/warping.hpp>

namespace graft {
namespace detail::eval {

struct PixelTap {
  std::int64_t index;
  double weight;
};

/// The pixel that stands for an index along an axis, or -1 for a zero.
inline std::int64_t padded_pixel(const op::GridSample& op, std::int64_t index, std::int64_t size) {
  if (index >= 0 && index < size) return index;
  if (op.padding_mode == op::GridPadding::zeros || size == 0) return -1;
  if (op.padding_mode == op::GridPadding::border || size == 1) return index < 0 ? 0 : size - 1;
  const std::int64_t edge = op.align_corners ? 0 : 1, period = 2 * (size - 1 + edge);
  const std::int64_t within = (index % period + period) % period;
  return within < size ? within : period - edge - within;
}

/// The taps of one coordinate. `Real` is the type whose rounding decides ties.
class GridAxis {
 public:
  template <class Real>
  GridAxis(const op::GridSample& op, Real coordinate, std::int64_t size) {
    const Real scaled = op.align_corners ? (coordinate + 1) / 2 * static_cast<Real>(size - 1)
                                         : (ops::unfused((coordinate + 1) * static_cast<Real>(size)) - 1) / 2;
    // NaN counts as far before the image.
    const double place = std::min(std::max(-0x1p40, double{scaled}), 0x1p40);
    const int count = op.mode == op::GridMode::nearest ? 1 : op.mode == op::GridMode::linear ? 2 : 4;
    const double first = count == 1 ? std::nearbyint(place) : std::floor(place) - (count == 4 ? 1 : 0);
    for (int i = 0; i < count; ++i) {
      const std::int64_t pixel = padded_pixel(op, static_cast<std::int64_t>(first) + i, size);
      const double distance = std::abs(first + i - place);
      if (pixel >= 0)
        taps_[count_++] = {pixel, count == 1 ? 1 : count == 2 ? 1 - distance : keys_cubic(distance, -0.75)};
    }
  }

  std::span<const PixelTap> taps() const { return {taps_.data(), count_}; }

 private:
  std::array<PixelTap, 4> taps_;
  std::size_t count_ = 0;
};

/// Extends each tap along one more axis.
template <class Real>
void add_grid_axis(const op::GridSample& op, Real coordinate, std::int64_t size,
                   const std::vector<PixelTap>& taps, std::vector<PixelTap>& extended) {
  const GridAxis axis(op, coordinate, size);
  extended.clear();
  for (const auto [pixel, weight] : axis.taps()) {
    for (const PixelTap& tap : taps) extended.push_back({tap.index * size + pixel, tap.weight * weight});
  }
}

/// One sum for each of the `ends`, of the taps up to it.
template <class Real>
void sum_taps(const Real* pixels, const PixelTap* taps, std::span<const std::size_t> ends, Real* out) {
  std::size_t next = 0;
  for (const std::size_t end : ends) {
    double sum = 0;
    for (; next < end; ++next) sum += pixels[taps[next].index] * taps[next].weight;
    *out++ = static_cast<Real>(sum);
  }
}

template <class Real>
Tensor grid_samples(const op::GridSample& op, const Tensor& image, const Tensor& grid,
                    const Extents& extents) {
  const std::int64_t plane = size_between(image.extents(), 2), places = size_between(extents, 2),
                     axes = std::ssize(extents) - 2;
  return make_tensor<Real>(extents, [&](Real* out) {
    // The taps of a run of places serve one channel after another.
    constexpr std::size_t most_taps = 4096;
    std::vector<PixelTap> run, taps, extended;
    std::vector<std::size_t> ends;
    for (std::int64_t next = 0; next < extents[0] * places; run.clear(), ends.clear()) {
      const std::int64_t sample = next / places, start = next % places;
      for (; next < (sample + 1) * places && run.size() + ends.size() < most_taps; ++next) {
        taps.assign(1, {0, 1});
        for (std::int64_t axis = 0; axis < axes; ++axis, taps.swap(extended))
          add_grid_axis(op, elements<Real>(grid)[(next + 1) * axes - 1 - axis],
                        image.extents().begin()[2 + axis], taps, extended);
        run.insert(run.end(), taps.begin(), taps.end());
        ends.push_back(run.size());
      }
      for (std::int64_t channel = sample * extents[1]; channel < (sample + 1) * extents[1]; ++channel)
        sum_taps(elements<Real>(image) + channel * plane, run.data(), ends, out + channel * places + start);
    }
  });
}

/// Where a region is sampled along one axis: two taps for each sample of each bin.
template <class Real>
class RoiAxis {
 public:
  RoiAxis(const op::RoiAlign& op, Real low, Real high, std::int64_t bins, std::int64_t size)
      : bins_(bins), size_(size) {
    const bool shifts = op.coordinate_transformation_mode == op::RoiCoordinates::half_pixel;
    const Real shift = shifts ? 0.5F : 0;
    start_ = ops::unfused(low * op.spatial_scale) - shift;
    const Real span = ops::unfused(high * op.spatial_scale) - shift - start_;
    bin_ = (shifts ? span : std::max<Real>(span, 1)) / static_cast<Real>(bins);
    const double wanted = op.sampling_ratio > 0 ? static_cast<double>(op.sampling_ratio) : std::ceil(bin_);
    if (!(wanted * static_cast<double>(bins) <= most_samples))
      fail("a region would need ", wanted, " samples across each bin");
    samples_ = static_cast<std::int64_t>(std::max(wanted, 0.0));
  }

  /// Whatever the region.
  static std::int64_t most_taps(const op::RoiAlign& op, std::int64_t bins) {
    const bool is_fixed = op.sampling_ratio > 0 && op.sampling_ratio <= most_samples / bins;
    return 2 * (is_fixed ? op.sampling_ratio * bins : most_samples);
  }

  /// In each bin.
  std::int64_t samples() const { return samples_; }
  std::int64_t tap_count() const { return 2 * bins_ * samples_; }

  void write(PixelTap* taps) const {
    for (std::int64_t i = 0; i < bins_ * samples_; ++i) {
      const std::int64_t which = i / samples_;
      const Real place = start_ + ops::unfused(static_cast<Real>(which) * bin_) +
                         (static_cast<Real>(i % samples_) + 0.5F) * bin_ / static_cast<Real>(samples_);
      const bool is_near = place >= -1 && place <= static_cast<Real>(size_);
      const double inside = is_near ? std::clamp<double>(place, 0, static_cast<double>(size_ - 1)) : 0;
      const auto before = static_cast<std::int64_t>(inside);
      const double share = inside - std::floor(inside);
      *taps++ = {before, is_near ? 1 - share : 0};
      *taps++ = {std::min(before + 1, size_ - 1), share};
    }
  }

  std::span<const PixelTap> of_bin(const PixelTap* taps, std::int64_t bin) const {
    return {taps + 2 * bin * samples_, static_cast<std::size_t>(2 * samples_)};
  }

 private:
  static constexpr std::int32_t most_samples = 1 << 16;

  std::int64_t bins_, size_, samples_;
  Real start_, bin_;
};

inline void require_sample(std::int64_t sample, std::int64_t batch) {
  if (sample < 0 || sample >= batch) fail("a batch of ", batch, " has no sample ", sample);
}

template <class Real>
double pooled_bin(op::RoiMode mode, const Real* plane, std::int64_t width, std::span<const PixelTap> rows,
                  std::span<const PixelTap> columns) {
  if (rows.empty() || columns.empty()) return 0;
  double sum = 0, largest = -HUGE_VAL;
  for (const PixelTap& row : rows) {
    for (const PixelTap& column : columns) {
      const double term = plane[row.index * width + column.index] * (row.weight * column.weight);
      sum += term;
      largest = std::max(largest, term);
    }
  }
  return mode == op::RoiMode::max ? largest : 4 * sum / static_cast<double>(rows.size() * columns.size());
}

template <class Real>
Tensor aligned_regions(const op::RoiAlign& op, const Tensor& image, const Tensor& regions,
                       const Extents& samples, const Extents& extents) {
  const Extents& sizes = image.extents();
  return make_tensor<Real>(extents, [&](Real* out) {
    const Real* corners = elements<Real>(regions);
    for (const std::int64_t sample : samples) {
      require_sample(sample, sizes[0]);
      const RoiAxis<Real> rows(op, corners[1], corners[3], extents[2], sizes[2]);
      const RoiAxis<Real> columns(op, corners[0], corners[2], extents[3], sizes[3]);
      std::vector<PixelTap> taps(static_cast<std::size_t>(rows.tap_count() + columns.tap_count()));
      PixelTap *row_taps = taps.data(), *column_taps = row_taps + rows.tap_count();
      rows.write(row_taps);
      columns.write(column_taps);
      for (std::int64_t channel = 0; channel < sizes[1]; ++channel) {
        const Real* plane = elements<Real>(image) + (sample * sizes[1] + channel) * sizes[2] * sizes[3];
        for (std::int64_t row = 0; row < extents[2]; ++row) {
          for (std::int64_t column = 0; column < extents[3]; ++column)
            *out++ = static_cast<Real>(pooled_bin(op.mode, plane, sizes[3], rows.of_bin(row_taps, row),
                                                  columns.of_bin(column_taps, column)));
        }
      }
      corners += 4;
    }
  });
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const GridSample& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const ElementType type = x[0].element_type(), real = type == ElementType::f64 ? type : ElementType::f32;
  if (!is_floating(type)) detail::eval::fail_element_type(type);
  if (extents.size() > 8) detail::fail("an image cannot have ", extents.size() - 2, " spatial axes");
  if (element_count(extents) == 0) return Tensor::filled(type, extents, 0);
  const auto sample =
      real == ElementType::f64 ? detail::eval::grid_samples<double> : detail::eval::grid_samples<float>;
  return detail::eval::cast(
      sample(op, detail::eval::cast(x[0], real), detail::eval::cast(x[1], real), extents), type);
}

inline Tensor evaluate(const RoiAlign& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const ElementType type = x[0].element_type(), real = type == ElementType::f64 ? type : ElementType::f32;
  if (!is_floating(type)) detail::eval::fail_element_type(type);
  if (element_count(extents) == 0) return Tensor::filled(type, extents, 0);
  if (x[0].size() == 0) detail::fail("an empty image has no regions");
  const auto align =
      real == ElementType::f64 ? detail::eval::aligned_regions<double> : detail::eval::aligned_regions<float>;
  return detail::eval::cast(align(op, detail::eval::cast(x[0], real), detail::eval::cast(x[1], real),
                                  detail::eval::integers(x[2]), extents),
                            type);
}

}  // namespace op
}  // namespace graft
