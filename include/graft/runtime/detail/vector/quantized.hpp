#pragma once

#include <algorithm>
#include <graft/gemm/detail/requantizer.hpp>
#include <graft/runtime/detail/vector/bytes.hpp>
#include <graft/runtime/detail/vector/jobs.hpp>

namespace graft::detail::fast {

/// Takes a vector of channels through all the pixels, so that their weights and scales stay in registers. The
/// last vector overlaps the one before it. `Isa` is what the GEMM's requantising kernel is written with.
template <class Isa>
class QuantizedWindowKernel {
 public:
  GRAFT_INLINE static void compute(const QuantizedWindowJob job) {
    using enum gemm::detail::Scaling;
    if (job.sums != nullptr) return with_reader<usual, true>(job);
    if (job.scaling == rectified) return with_reader<rectified>(job);
    if (job.scaling == usual) return with_reader<usual>(job);
    with_reader<shifts_left>(job);
  }

 private:
  using Ints = typename Isa::Ints;
  using Loose = gemm::detail::Loose<Ints>;
  static constexpr Index lanes = Isa::lanes, usual_taps = 9;

  template <gemm::detail::Scaling Kind, bool GivesSums = false>
  GRAFT_INLINE static void with_reader(const QuantizedWindowJob& job) {
    const bool is_usual = job.taps == usual_taps && job.channels >= lanes;
    if (is_usual && job.is_signed) return all_channels<Kind, GivesSums, usual_taps, true>(job);
    if (is_usual) return all_channels<Kind, GivesSums, usual_taps, false>(job);
    all_channels<Kind, GivesSums, 0, false>(job);
  }

  /// With no fixed number of taps, it reads bytes of either kind, and any number of channels.
  template <gemm::detail::Scaling Kind, bool GivesSums, Index Taps, bool IsSigned>
  GRAFT_INLINE static void all_channels(const QuantizedWindowJob& job) {
    gemm::detail::Requantizer<Isa, Kind> scale(job.result_zero_point, job.minimum, job.maximum);
    const Index count = Taps != 0 ? lanes : std::min(lanes, job.channels);
    const std::int32_t flip = Taps == 0 && job.is_signed ? 0x80 : 0;
    for (Index next = 0; next < job.channels; next += lanes) {
      const Index at = std::min(next, job.channels - count);
      Ints weights[Taps + 1],
          start = reinterpret_cast<const Loose*>(job.weight_sums + at)->value * -(job.zero_point + flip);
      GRAFT_UNROLLED for (Index tap = 0; tap < Taps; ++tap)
          Widening<Isa>::load_factors(weights[tap], job.weights + tap * job.channels + at);
      if constexpr (!GivesSums) {
        using Words = typename Isa::Words;
        start =
            reinterpret_cast<Ints>(reinterpret_cast<Words>(start) +
                                   reinterpret_cast<const gemm::detail::Loose<Words>*>(job.bias + at)->value);
        scale.set(job.mantissas + at, job.shifts + at);
      }
      for (Index pixel = 0; pixel < job.pixels; ++pixel) {
        Ints sum = start, levels;
        GRAFT_UNROLLED for (Index tap = 0; tap < Taps; ++tap) {
          Widening<Isa>::template load<IsSigned>(levels,
                                                 job.from[tap * quantized_window_pixels + pixel] + at);
          Widening<Isa>::add_products(sum, levels, weights[tap]);
        }
        for (Index tap = 0; Taps == 0 && tap < job.taps; ++tap) {
          Widening<Isa>::load_factors(weights[0], job.weights + tap * job.channels + at);
          load_some_bytes<Isa>(levels, job.from[tap * quantized_window_pixels + pixel] + at, count);
          Widening<Isa>::add_products(sum, levels ^ flip, weights[0]);
        }
        const Index place = pixel * job.channels + at;
        if constexpr (GivesSums) {
          store_some_words(job.sums + place, sum, count);
        } else {
          scale.apply(sum);
          store_some_bytes<Isa>(job.to + place, sum, count);
        }
      }
    }
  }
};

}  // namespace graft::detail::fast
