#pragma once

#include <algorithm>
#include <graft/gemm/detail/finish.hpp>
#include <graft/runtime/detail/vector/jobs.hpp>
#include <graft/runtime/detail/vector/lanes.hpp>

namespace graft::detail::fast {

/// Sums a band of channels in 32 bits, and hands it to the GEMM's requantising kernel. `Finish` is what that
/// is written with.
template <class Finish>
struct QuantizedWindowKernel {
  static constexpr Index band = 256, lanes = 8;
  using Ints = gemm::detail::Generic<std::int32_t, lanes>;

  GRAFT_INLINE static void compute(const QuantizedWindowJob job) {
    static constexpr std::uint32_t no_row_term = 0;
    for (Index first = 0; first < job.channels; first += band) {
      const Index count = std::min(band, job.channels - first);
      std::uint32_t sums[band];
      for (Index next = 0; next < count; next += lanes) {
        // The last vector overlaps the one before it.
        const Index at = std::max<Index>(0, std::min(next, count - lanes));
        sum_vector(job, first + at, std::min(lanes, count), sums + at);
      }
      if (job.sums != nullptr) {
        std::memcpy(job.sums + first, sums, static_cast<std::size_t>(count) * sizeof *sums);
        continue;
      }
      gemm::detail::FinishJob<std::uint8_t> finish;
      finish.sums = sums;
      finish.c = {job.to + first, 1, count};
      finish.column_terms = reinterpret_cast<const std::uint32_t*>(job.bias) + first;
      finish.row_terms = &no_row_term;
      finish.column_mantissas = job.mantissas + first;
      finish.column_shifts = job.shifts + first;
      finish.shifts_left = true;
      finish.zero_point = job.result_zero_point;
      finish.minimum = job.minimum;
      finish.maximum = job.maximum;
      gemm::detail::FinishKernel<Finish, std::uint8_t>::compute(finish);
    }
  }

  GRAFT_INLINE static void sum_vector(const QuantizedWindowJob& job, Index channel, Index count,
                                      std::uint32_t* to) {
    const std::uint8_t flip = job.is_signed ? 0x80 : 0;
    const std::int32_t zero_point = job.zero_point + flip;
    Ints sum{};
    for (Index tap = 0; tap < job.taps; ++tap) {
      std::uint8_t bytes[lanes]{};
      const std::uint8_t* from = job.from[tap] + channel;
      if (count < lanes)
        from = static_cast<std::uint8_t*>(std::memcpy(bytes, from, static_cast<std::size_t>(count)));
      const std::int16_t* weights = job.weights + tap * job.channels + channel;
      Ints levels, factors;
      GRAFT_UNROLLED for (int i = 0; i < lanes; ++i) levels[i] = from[i];
      GRAFT_UNROLLED for (int i = 0; i < lanes; ++i) factors[i] = weights[i];
      sum += ((levels ^ flip) - zero_point) * factors;
    }
    std::memcpy(to, &sum, sizeof sum);
  }
};

}  // namespace graft::detail::fast
