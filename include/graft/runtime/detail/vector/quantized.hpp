#pragma once

#include <algorithm>
#include <graft/gemm/detail/requantizer.hpp>
#include <graft/runtime/detail/vector/bytes.hpp>
#include <graft/runtime/detail/vector/sliding.hpp>

namespace graft::detail::fast {

/// A vector of channels of an 8-bit depthwise layer. Signed bytes are flipped to unsigned ones.
template <class Isa, gemm::detail::Scaling Kind, bool GivesSums>
class ByteChannels {
 public:
  using Vector = typename Isa::Ints;
  static constexpr Index lanes = Isa::lanes;

  GRAFT_INLINE explicit ByteChannels(const QuantizedWindowJob& job)
      : job_(job), flip_(job.is_signed ? 0x80 : 0), scale_(job.result_zero_point, job.minimum, job.maximum) {}

  GRAFT_INLINE void aim_at(Index channel) {
    at_ = channel;
    if constexpr (!GivesSums) scale_.set(job_.mantissas + at_, job_.shifts + at_);
  }
  GRAFT_INLINE void load_weights(Vector& out, Index tap) const {
    Widening<Isa>::load_factors(out, job_.weights + tap * job_.channels + at_);
  }
  GRAFT_INLINE void load_start(Vector& out) const {
    using Words = typename Isa::Words;
    using Loose = gemm::detail::Loose<Words>;
    Words start = reinterpret_cast<const Loose*>(job_.weight_sums + at_)->value *
                  static_cast<std::uint32_t>(-(job_.zero_point + flip_));
    if constexpr (!GivesSums) start += reinterpret_cast<const Loose*>(job_.bias + at_)->value;
    out = reinterpret_cast<Vector>(start);
  }
  GRAFT_INLINE void load(Vector& out, const void* pixel, Index count = lanes) const {
    load_some_bytes<Isa>(out, static_cast<const std::uint8_t*>(pixel) + at_, count);
    out ^= flip_;
  }
  GRAFT_INLINE static void add_products(Vector& sum, const Vector& levels, const Vector& weights) {
    Widening<Isa>::add_products(sum, levels, weights);
  }
  GRAFT_INLINE void store(Index place, Vector& sum, Index count = lanes) const {
    if constexpr (GivesSums) {
      store_some_words(job_.sums + place + at_, sum, count);
    } else {
      scale_.apply(sum);
      store_some_bytes<Isa>(job_.to + place + at_, sum, count);
    }
  }

 private:
  const QuantizedWindowJob job_;
  const std::int32_t flip_;
  Index at_ = 0;
  gemm::detail::Requantizer<Isa, Kind> scale_;
};

/// Takes a vector of channels through all the pixels, so that their scales stay in registers. `Isa` is what
/// the GEMM's requantising kernel is written with.
template <class Isa>
class QuantizedWindowKernel {
 public:
  GRAFT_INLINE static void compute(const QuantizedWindowJob& job) {
    using enum gemm::detail::Scaling;
    if (job.sums != nullptr) return compute_with<ByteChannels<Isa, usual, true>>(job);
    if (job.scaling == rectified) return compute_with<ByteChannels<Isa, rectified, false>>(job);
    compute_with<ByteChannels<Isa, shifts_left, false>>(job);
  }

 private:
  template <class Channels>
  GRAFT_INLINE static void compute_with(const QuantizedWindowJob& job) {
    Channels channels(job);
    if (job.slide.side != 0) return slide_all(job.slide, job.channels, channels);
    const Index count = std::min(Isa::lanes, job.channels);
    typename Isa::Ints start, sum, levels, weights;
    for (Index next = 0; next < job.channels; next += Isa::lanes) {
      channels.aim_at(std::min(next, job.channels - count));
      channels.load_start(start);
      for (Index pixel = 0; pixel < job.pixels; ++pixel) {
        sum = start;
        for (Index tap = 0; tap < job.taps; ++tap) {
          channels.load_weights(weights, tap);
          channels.load(levels, job.from[tap * quantized_window_pixels + pixel], count);
          Channels::add_products(sum, levels, weights);
        }
        channels.store(pixel * job.channels, sum, count);
      }
    }
  }
};

}  // namespace graft::detail::fast
