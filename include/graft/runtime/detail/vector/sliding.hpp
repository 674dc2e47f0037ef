#pragma once

// Depthwise windows that read each column of the input once, and add it to all the sums that it is part of.

#include <algorithm>
#include <graft/runtime/detail/vector/jobs.hpp>
#include <graft/runtime/detail/vector/lanes.hpp>

namespace graft::detail::fast {

/// Takes one vector of channels along the line. `Channels` knows their type, and is aimed at them.
template <int Side, int Stride, class Channels>
GRAFT_INLINE void slide_along(const Slide slide, const Channels& channels) {
  using Vector = typename Channels::Vector;
  constexpr int open = (Side - 1) / Stride + 1;
  Vector weights[Side * Side], sums[open + 1], start, x;
  GRAFT_UNROLLED for (int tap = 0; tap < Side * Side; ++tap) channels.load_weights(weights[tap], tap);
  channels.load_start(start);
  GRAFT_UNROLLED for (int i = 0; i <= open; ++i) sums[i] = start;
  const std::byte* const* from = slide.from;
  for (Index pixel = 1 - open; pixel < slide.pixels; ++pixel) {
    GRAFT_UNROLLED for (int i = 0; i < Stride * Side; ++i) {
      const int column = i / Side, row = i % Side;
      channels.load(x, *from++);
      GRAFT_UNROLLED for (int age = 0; age < open; ++age) {
        if (const int tap = column + age * Stride; tap < Side)
          Channels::add_products(sums[age], x, weights[row * Side + tap]);
      }
    }
    // A step late, so that finishing it need not wait for its products.
    if (pixel > 0) channels.store((pixel - 1) * slide.to_step, sums[open]);
    GRAFT_UNROLLED for (int age = open; age > 0; --age) sums[age] = sums[age - 1];
    sums[0] = start;
  }
  channels.store((slide.pixels - 1) * slide.to_step, sums[open]);
}

/// The last vector overlaps the one before it.
template <int Side, int Stride, class Channels>
GRAFT_INLINE void slide_all(const Slide& slide, Index count, Channels& channels) {
  for (Index next = 0; next < count; next += Channels::lanes) {
    channels.aim_at(std::min(next, count - Channels::lanes));
    slide_along<Side, Stride>(slide, channels);
  }
}

template <class Channels>
GRAFT_INLINE void slide_all(const Slide& slide, Index count, Channels& channels) {
  if (slide.side == 3 && slide.stride == 1) return slide_all<3, 1>(slide, count, channels);
  if (slide.side == 3) return slide_all<3, 2>(slide, count, channels);
  if (slide.stride == 1) return slide_all<5, 1>(slide, count, channels);
  slide_all<5, 2>(slide, count, channels);
}

template <class Isa>
struct SlideKernel {
  using Vector = Floats<Isa>;
  static constexpr Index lanes = Isa::lanes;

  SlideJob job;
  Index at = 0;

  GRAFT_INLINE static void compute(const SlideJob& job) {
    SlideKernel channels{job};
    slide_all(job.slide, job.channels, channels);
  }

  GRAFT_INLINE void aim_at(Index channel) { at = channel; }
  GRAFT_INLINE void load_weights(Vector& out, Index tap) const {
    out = Vector::load(job.weights + tap * job.channels + at);
  }
  GRAFT_INLINE void load_start(Vector& out) const { out = Vector::load(job.bias + at); }
  GRAFT_INLINE void load(Vector& out, const std::byte* pixel) const {
    out = Vector::load(reinterpret_cast<const float*>(pixel) + at);
  }
  GRAFT_INLINE static void add_products(Vector& sum, const Vector& x, const Vector& weights) {
    sum = multiply_add(x, weights, sum);
  }
  GRAFT_INLINE void store(Index place, const Vector& sum) const {
    clamped(sum, job.bounds.low, job.bounds.high).store(job.to + place + at);
  }
};

}  // namespace graft::detail::fast
