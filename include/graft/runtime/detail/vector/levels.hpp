#pragma once

// From floats to bytes and back. `Isa` is what the GEMM's requantising kernel is written with.

#include <graft/runtime/detail/vector/jobs.hpp>
#include <graft/runtime/detail/vector/lanes.hpp>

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

  /// A vector at any address.
  template <class V>
  struct [[gnu::packed, gnu::may_alias]] Loose {
    V value;
  };

  template <class Job>
  GRAFT_INLINE static void along(const Job& job, Index count) {
    Index i = 0;
    for (; i + lanes <= count; i += lanes) step(job, i, lanes);
    if (i < count) step(job, i, count - i);
  }

  GRAFT_INLINE static void step(const QuantizeJob& job, Index at, Index count) {
    Reals x;
    load(x, job.from + at, count);
    store_levels(job.to + at, x / job.scale, job.steps, job.zero_point, count);
  }

  GRAFT_INLINE static void step(const DequantizeJob& job, Index at, Index count) {
    std::uint8_t spare[lanes]{};
    const std::uint8_t* from = job.from + at;
    if (count < lanes) from = static_cast<std::uint8_t*>(std::memcpy(spare, from, bytes(count, 1)));
    Ints levels;
    GRAFT_UNROLLED for (int i = 0; i < lanes; ++i) levels[i] = from[i];
    const std::int32_t flip = job.is_signed ? 0x80 : 0;
    store(job.to + at, __builtin_convertvector((levels ^ flip) - (job.zero_point + flip), Reals) * job.scale,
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
    store(job.to + bytes(at), x, count);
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
    const Ints levels = reinterpret_cast<Ints>(steps + rounder) + zero_point;
    if (count >= lanes) return Isa::store_low_bytes(to, levels);
    std::uint8_t spare[lanes];
    Isa::store_low_bytes(spare, levels);
    std::memcpy(to, spare, bytes(count, 1));
  }

  /// At most `count` elements, then zeros.
  template <class V>
  GRAFT_INLINE static void load(V& out, const void* from, Index count) {
    float spare[lanes]{};
    out = static_cast<const Loose<V>*>(count >= lanes ? from : std::memcpy(spare, from, bytes(count)))->value;
  }

  GRAFT_INLINE static void store(void* to, const Reals& x, Index count) {
    Loose<Reals> spare;
    (count >= lanes ? static_cast<Loose<Reals>*>(to) : &spare)->value = x;
    if (count < lanes) std::memcpy(to, &spare, bytes(count));
  }

  static constexpr std::size_t bytes(Index count, std::size_t width = sizeof(float)) {
    return static_cast<std::size_t>(count) * width;
  }
};

}  // namespace graft::detail::fast
