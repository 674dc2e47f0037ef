#pragma once

// From floats to bytes and back. `Isa` is what the GEMM's requantising kernel is written with.

#include <graft/runtime/detail/vector/bytes.hpp>
#include <graft/runtime/detail/vector/jobs.hpp>

namespace graft::detail::fast {

template <class Isa>
class LevelKernel {
 public:
  template <class Job>
  GRAFT_INLINE static void compute(const Job job) {
    along(job, job.count);
  }

  GRAFT_INLINE static void compute(RescaleJob job) {
    for (Index row = 0; row < job.rows; ++row) {
      along(job, job.columns);
      job.sums += job.columns;
      job.to += job.columns * (job.gives_bytes ? 1 : Index{sizeof(float)});
    }
  }

  GRAFT_INLINE static void compute(const RequantizeJob job) {
    using Words = typename Isa::Words;
    gemm::detail::Requantizer<Isa, gemm::detail::Scaling::shifts_left> scale(job.zero_point, job.minimum,
                                                                             job.minimum + UINT8_MAX);
    for (Index at = 0; at < job.columns; at += lanes) {
      Words bias;
      load(bias, job.bias + at, lanes);
      scale.set(job.mantissas + at, job.shifts + at);
      for (Index place = at; place < job.rows * job.columns; place += job.columns) {
        Reals x;
        load(x, job.from + place, job.columns - at);
        clamp(x, {-0x1p30F, 0x1p30F});
        auto sums = reinterpret_cast<Ints>(reinterpret_cast<Words>(__builtin_convertvector(x, Ints)) + bias);
        scale.apply(sums);
        store_some_bytes<Isa>(job.to + place, sums, job.columns - at);
      }
    }
  }

  GRAFT_INLINE static void compute(const RangeJob job) {
    const Index whole = job.count / lanes * lanes;
    Reals low{}, high{}, x{};
    if (whole < job.count) load(x, job.from + whole, job.count - whole);
    for (Index i = 0;; i += lanes) {
      low = x < low ? x : low;
      high = x > high ? x : high;
      if (i == whole) break;
      load(x, job.from + i, lanes);
    }
    *job.range = {0, 0};
    GRAFT_UNROLLED for (int i = 0; i < lanes; ++i) job.range->widen({low[i], high[i]});
  }

 private:
  static constexpr Index lanes = Isa::lanes;
  using Ints = typename Isa::Ints;
  using Reals = gemm::detail::Generic<float, lanes>;

  template <class Job>
  GRAFT_INLINE static void along(const Job& job, Index count) {
    Index i = 0;
    for (; i + lanes <= count; i += lanes) step(job, i, lanes);
    if (i < count) step(job, i, count - i);
  }

  GRAFT_INLINE static void step(const QuantizeJob& job, Index at, Index count) {
    Reals x;
    load(x, job.from + at, count);
    if (job.scale != 1) x /= job.scale;
    if (!job.rounds_away) return store_levels(job.to + at, x, job.steps, job.zero_point, count);
    x = x >= -infinity ? x : static_cast<float>(-job.zero_point) - Reals{};
    clamp(x, job.steps);
    constexpr std::int32_t just_under_half = 0x3effffff;
    x += reinterpret_cast<Reals>((reinterpret_cast<Ints>(x) & INT32_MIN) | just_under_half);
    store_some_bytes<Isa>(job.to + at, __builtin_convertvector(x, Ints) + job.zero_point, count);
  }

  GRAFT_INLINE static void step(const DequantizeJob& job, Index at, Index count) {
    Ints levels;
    load_some_bytes<Isa>(levels, job.from + at, count);
    const std::int32_t flip = job.is_signed ? 0x80 : 0;
    store_some_words(job.to + at,
                     __builtin_convertvector((levels ^ flip) - (job.zero_point + flip), Reals) * job.scale,
                     count);
  }

  GRAFT_INLINE static void step(const RescaleJob& job, Index at, Index count) {
    Ints sums;
    Reals scales, bias;
    load(sums, job.sums + at, count);
    load(scales, job.scales + at, count);
    load(bias, job.bias + at, count);
    Reals x = __builtin_convertvector(sums, Reals) * scales + bias;
    if (job.gives_bytes) return store_levels(job.to + at, x, job.bounds, job.zero_point, count);
    clamp(x, job.bounds);
    store_some_words(job.to + bytes(at), x, count);
  }

  /// A NaN becomes the lower bound.
  GRAFT_INLINE static void clamp(Reals& x, Bounds bounds) {
    const Reals low = bounds.low - Reals{}, high = bounds.high - Reals{};
    x = x > low ? x : low;
    x = x < high ? x : high;
  }

  /// Halves round to even.
  GRAFT_INLINE static void store_levels(std::uint8_t* to, const Reals& unrounded, Bounds bounds,
                                        std::int32_t zero_point, Index count) {
    constexpr float rounder = 0x1.8p23F;  // adding it leaves the nearest integer in the low bits
    Reals steps = unrounded;
    clamp(steps, bounds);
    store_some_bytes<Isa>(to, reinterpret_cast<Ints>(steps + rounder) + zero_point, count);
  }

  /// At most `count` elements, then zeros.
  template <class V>
  GRAFT_INLINE static void load(V& out, const void* from, Index count) {
    float spare[lanes]{};
    out = static_cast<const gemm::detail::Loose<V>*>(count >= lanes ? from
                                                                    : std::memcpy(spare, from, bytes(count)))
              ->value;
  }

  static constexpr std::size_t bytes(Index count) { return static_cast<std::size_t>(count) * sizeof(float); }
};

}  // namespace graft::detail::fast
