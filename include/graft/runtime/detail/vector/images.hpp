#pragma once

// Kernels that work along the channels of pixels. The last vector may overlap the one before it, so there
// must be at least a vector of channels, and results must not overwrite operands.

#include <algorithm>
#include <graft/runtime/detail/vector/jobs.hpp>
#include <graft/runtime/detail/vector/lanes.hpp>

namespace graft::detail::fast {

template <class Isa, WindowKind Kind>
class WindowKernel {
 public:
  GRAFT_INLINE static void compute(const WindowJob& job) {
    const Index last = job.channels - V::lanes;
    for (Index block = 0; block < job.blocks; ++block) {
      Index at = 0;
      for (; at < last; at += 2 * V::lanes)
        compute_vectors<2>(job, block, {at, std::min(at + V::lanes, last)});
      if (at < job.channels) compute_vectors<1>(job, block, {last});
    }
  }

 private:
  using V = Floats<Isa>;
  static constexpr bool convolves = Kind == WindowKind::convolution;

  template <int Vectors>
  GRAFT_INLINE static void compute_vectors(const WindowJob& job, Index block, const Index (&at)[Vectors]) {
    V sums[window_pixels * Vectors];
    GRAFT_UNROLLED for (int i = 0; i < window_pixels * Vectors; ++i) {
      sums[i] =
          convolves ? V::load(job.bias + at[i % Vectors]) : V(Kind == WindowKind::maximum ? -infinity : 0);
    }
    const Index shift = block * job.from_step, channels = job.channels;
    const float* weights = job.weights;
    for (auto from = job.from, end = from + job.taps * window_pixels; from != end; from += window_pixels) {
      GRAFT_UNROLLED for (int i = 0; i < window_pixels * Vectors; ++i) {
        const V x = V::load(from[i / Vectors] + (shift + at[i % Vectors]));
        if constexpr (convolves) {
          sums[i] = multiply_add(x, V::load(weights + at[i % Vectors]), sums[i]);
        } else {
          sums[i] = Kind == WindowKind::maximum ? larger(sums[i], x) : sums[i] + x;
        }
      }
      if constexpr (convolves) weights += channels;
    }
    const V low = job.bounds.low, high = job.bounds.high;
    const Index to_shift = block * job.to_step;
    GRAFT_UNROLLED for (int i = 0; i < window_pixels * Vectors; ++i) {
      if constexpr (convolves) sums[i] = clamped(sums[i], low, high);
      if constexpr (Kind == WindowKind::average) sums[i] = sums[i] * job.factors[i / Vectors];
      sums[i].store(job.to[i / Vectors] + (to_shift + at[i % Vectors]));
    }
  }
};

/// For groups so small that copying their patches would cost as much as multiplying them.
template <class Isa>
class GroupWindowKernel {
 public:
  GRAFT_INLINE static void compute(const WindowJob& job) {
    const Index last = job.channels - V::lanes;
    const bool has_one_group = job.group_filters == job.channels;
    for (Index block = 0; block < job.blocks; ++block) {
      Index at = 0;
      for (; has_one_group && at + 2 * V::lanes < job.channels && last - at != 3 * V::lanes;
           at += 3 * V::lanes)
        compute_vectors<3, true>(job, block, {at, at + V::lanes, std::min(at + 2 * V::lanes, last)});
      for (; at < job.channels; at += 2 * V::lanes) {
        const Index pair[]{std::min(at, last), std::min(at + V::lanes, last)};
        if (has_one_group || job.group_filters % (2 * V::lanes) == 0) {
          compute_vectors<2, true>(job, block, pair);
        } else {
          compute_vectors<2, false>(job, block, pair);
        }
      }
    }
  }

 private:
  using V = Floats<Isa>;

  template <int Vectors, bool InOneGroup>
  GRAFT_INLINE static void compute_vectors(const WindowJob& job, Index block, const Index (&at)[Vectors]) {
    V sums[window_pixels * Vectors];
    GRAFT_UNROLLED for (int i = 0; i < window_pixels * Vectors; ++i) sums[i] =
        V::load(job.bias + at[i % Vectors]);
    const Index depth = job.group_channels, filters = job.channels;
    const Index start = block * job.from_step + at[0] / job.group_filters * depth;
    const Index apart = InOneGroup ? 0 : (at[1] / job.group_filters - at[0] / job.group_filters) * depth;
    const float* weights = job.weights;
    for (auto from = job.from, end = from + job.taps * window_pixels; from != end; from += window_pixels) {
      for (Index channel = start; channel < start + depth; ++channel, weights += filters) {
        GRAFT_UNROLLED for (int i = 0; i < window_pixels * Vectors; ++i) sums[i] = multiply_add(
            V(from[i / Vectors][channel + i % Vectors * apart]), V::load(weights + at[i % Vectors]), sums[i]);
      }
    }
    GRAFT_UNROLLED for (int i = 0; i < window_pixels * Vectors; ++i)
        clamped(sums[i], job.bounds.low, job.bounds.high)
            .store(job.to[i / Vectors] + block * job.to_step + at[i % Vectors]);
  }
};

// The three transforms interpolate at 0, 1, -1, 2, -2 and infinity: down the columns, then along the rows.

template <class Isa>
struct WinogradInputKernel {
  using V = Floats<Isa>;
  static constexpr Index side = winograd_side;

  GRAFT_INLINE static void transform(V (&x)[side]) {
    const V even_one = multiply_add(x[2], -4, x[4]), odd_one = multiply_add(x[1], -4, x[3]);
    const V even_two = x[4] - x[2], odd_two = x[3] - x[1];
    x[0] = multiply_add(x[0], 4, even_one - x[2]);
    x[5] = multiply_add(odd_two, -4, x[5] - x[3]);
    x[1] = even_one + odd_one;
    x[2] = even_one - odd_one;
    x[3] = multiply_add(odd_two, 2, even_two);
    x[4] = multiply_add(odd_two, -2, even_two);
  }

  GRAFT_INLINE static void compute(const WinogradInputJob& job) {
    const Index stride = job.term_stride;
    for (Index next = 0; next < job.channels; next += V::lanes) {
      const Index at = std::min(next, job.channels - V::lanes);
      V square[side][side], line[side];
      for (Index column = 0; column < side; ++column) {
        GRAFT_UNROLLED for (Index i = 0; i < side; ++i) line[i] = V::load(job.pixels[i * side + column] + at);
        transform(line);
        GRAFT_UNROLLED for (Index i = 0; i < side; ++i) square[i][column] = line[i];
      }
      float* to = job.terms + at;
      for (const auto& row : square) {
        GRAFT_UNROLLED for (Index i = 0; i < side; ++i) line[i] = row[i];
        transform(line);
        GRAFT_UNROLLED for (Index i = 0; i < side; ++i, to += stride) line[i].store(to);
      }
    }
  }
};

template <class Isa>
struct WinogradOutputKernel {
  using V = Floats<Isa>;
  static constexpr Index side = winograd_side, result_side = winograd_result_side;

  GRAFT_INLINE static void transform(V (&x)[side]) {
    const V even_one = x[1] + x[2], odd_one = x[1] - x[2], even_two = x[3] + x[4], odd_two = x[3] - x[4];
    x[0] = x[0] + even_one + even_two;
    x[1] = multiply_add(odd_two, 2, odd_one);
    x[2] = multiply_add(even_two, 4, even_one);
    x[3] = multiply_add(odd_two, 8, odd_one + x[5]);
  }

  GRAFT_INLINE static void compute(const WinogradOutputJob& job) {
    const Index stride = job.term_stride;
    const V low = job.bounds.low, high = job.bounds.high;
    V squares[2]{0, 0};
    for (Index next = 0; next < job.channels; next += V::lanes) {
      const Index at = std::min(next, job.channels - V::lanes);
      V square[result_side][side], line[side];
      for (Index column = 0; column < side; ++column) {
        const float* from = job.terms + column * stride + at;
        GRAFT_UNROLLED for (Index i = 0; i < side; ++i) line[i] = V::load(from + i * side * stride);
        transform(line);
        GRAFT_UNROLLED for (Index i = 0; i < result_side; ++i) square[i][column] = line[i];
      }
      const V bias = V::load(job.bias + at);
      for (Index row = 0; row < result_side; ++row) {
        GRAFT_UNROLLED for (Index i = 0; i < side; ++i) line[i] = square[row][i];
        transform(line);
        GRAFT_UNROLLED for (Index i = 0; i < result_side; ++i) {
          squares[i % 2] = multiply_add(line[i], line[i], squares[i % 2]);
          clamped(line[i] + bias, low, high).store(job.pixels[row * result_side + i] + at);
        }
      }
    }
    if (!((squares[0] + squares[1]).total() < infinity)) *job.is_spoiled = true;
  }
};

template <class Isa>
struct WinogradWeightsKernel {
  using V = Floats<Isa>;
  static constexpr Index side = winograd_side;

  GRAFT_INLINE static void transform(V (&x)[side]) {
    const V even_one = x[0] + x[2], even_two = multiply_add(x[2], 4, x[0]), odd = x[1];
    x[5] = x[2];
    x[0] = x[0] * 0.25F;
    x[1] = (even_one + odd) * (-1.0F / 6);
    x[2] = (even_one - odd) * (-1.0F / 6);
    x[3] = multiply_add(odd, 2, even_two) * (1.0F / 24);
    x[4] = multiply_add(odd, -2, even_two) * (1.0F / 24);
  }

  GRAFT_INLINE static void compute(const WinogradWeightsJob job) {
    for (Index next = 0; next < job.count; next += V::lanes) {
      const Index at = std::min(next, job.count - V::lanes);
      V square[side][3], line[side];
      for (Index column = 0; column < 3; ++column) {
        GRAFT_UNROLLED for (Index i = 0; i < 3; ++i) line[i] =
            V::load(job.taps + (i * 3 + column) * job.count + at);
        transform(line);
        GRAFT_UNROLLED for (Index i = 0; i < side; ++i) square[i][column] = line[i];
      }
      float* to = job.terms + at;
      for (const auto& row : square) {
        GRAFT_UNROLLED for (Index i = 0; i < 3; ++i) line[i] = row[i];
        transform(line);
        GRAFT_UNROLLED for (Index i = 0; i < side; ++i, to += job.term_stride) line[i].store(to);
      }
    }
  }
};

}  // namespace graft::detail::fast
