#pragma once

// f16 and bytes are summed in 32 bits, in a buffer. These kernels turn a few rows of it into C. They may read
// whole vectors of sums and of per-column arrays, but touch only the true elements of C and of the caller's
// spans.

#include <algorithm>
#include <graft/gemm/detail/traits.hpp>
#include <limits>

namespace graft::gemm::detail {

template <class T>
struct FinishJob;

template <>
struct FinishJob<Half> {
  const float* sums = nullptr;
  Index sums_row_stride = 0;
  Matrix<Half> c;
  /// Its biases start at this part of C.
  Epilogue<Half> epilogue;
};

template <>
struct FinishJob<Byte> {
  const std::uint32_t* sums = nullptr;
  Index sums_row_stride = 0;
  /// Either this has data, for requantised results, or the next, for the sums themselves.
  Matrix<Byte> c;
  Matrix<std::uint32_t> wide_c;
  /// The zero points' share and the bias. The arithmetic wraps, so only the final sum need fit.
  const std::uint32_t* column_terms = nullptr;
  const std::uint32_t* row_terms = nullptr;
  /// The multipliers are one for each row if this is set, and those of the two arrays if not.
  const Multiplier* row_multipliers = nullptr;
  const std::int32_t* column_mantissas = nullptr;
  const std::int32_t* column_shifts = nullptr;
  bool shifts_left = false;
  std::int32_t zero_point = 0;
  std::int32_t minimum = 0;
  std::int32_t maximum = 0;
};

/// Calls `store` with room for a vector, and sees that its first `count` elements reach `to`.
template <Index Lanes, class T>
[[gnu::always_inline]] inline void store_some(T* to, Index stride, Index count, const auto& store) {
  T spare[Lanes];
  const bool is_direct = stride == 1 && count >= Lanes;
  store(is_direct ? to : spare);
  for (Index i = 0; !is_direct && i < std::min(count, Lanes); ++i) to[i * stride] = spare[i];
}

template <class Isa, class T>
class FinishKernel;

template <class Isa>
class FinishKernel<Isa, Half> {
 public:
  [[gnu::always_inline]] static void compute(const FinishJob<Half> job) {
    for (Index row = 0; row < job.c.rows; ++row) {
      for (Index column = 0; column < job.c.columns; column += lanes) finish_vector(job, row, column);
    }
  }

 private:
  static constexpr Index lanes = Isa::lanes;
  using Vector = typename Isa::Vector;

  [[gnu::always_inline]] static void finish_vector(const FinishJob<Half>& job, Index row, Index column) {
    const Epilogue<Half>& epilogue = job.epilogue;
    const Index count = job.c.columns - column;
    Vector sum, other, high;
    Isa::load(sum, job.sums + row * job.sums_row_stride + column);
    Isa::scale(sum, epilogue.alpha);
    if (epilogue.beta != 0) {
      load_some(other, &job.c(row, column), job.c.column_stride, count);
      Isa::scale(other, epilogue.beta);
      Isa::add(sum, other);
    }
    if (!epilogue.column_bias.empty()) {
      load_some(other, epilogue.column_bias.data() + column, 1, count);
      Isa::add(sum, other);
    }
    if (!epilogue.row_bias.empty()) {
      Isa::fill(other, epilogue.row_bias.data()[row]);
      Isa::add(sum, other);
    }
    Isa::fill(other, epilogue.minimum);
    Isa::fill(high, epilogue.maximum);
    Isa::clamp(sum, other, high);
    store_some<lanes>(&job.c(row, column), job.c.column_stride, count,
                      [&](Half* to) { Isa::store_halves(to, sum); });
  }

  [[gnu::always_inline]] static void load_some(Vector& out, const Half* from, Index stride, Index count) {
    if (stride == 1 && count >= lanes) return Isa::load_halves(out, from);
    Half spare[lanes];
    for (Index i = 0; i < std::min(count, lanes); ++i) spare[i] = from[i * stride];
    Isa::load_halves(out, spare);
  }
};

template <class Isa>
class FinishKernel<Isa, Byte> {
 public:
  [[gnu::always_inline]] static void compute(const FinishJob<Byte> job) {
    for (Index row = 0; row < job.wide_c.rows; ++row) store_wide_row(job, row);
    for (Index row = 0; row < job.c.rows; ++row) requantize_row(job, row);
  }

 private:
  static constexpr Index lanes = Isa::lanes;
  using Ints = typename Isa::Ints;
  using Words = typename Isa::Words;

  /// Vectors that may be at any address.
  struct [[gnu::packed, gnu::may_alias]] Loose {
    Ints value;
  };
  [[gnu::always_inline]] static const Loose& at(const void* place) {
    return *static_cast<const Loose*>(place);
  }

  [[gnu::always_inline]] static void load_sum(Ints& out, const FinishJob<Byte>& job, Index row,
                                              Index column) {
    const Ints sum = at(job.sums + row * job.sums_row_stride + column).value;
    const Ints term = at(job.column_terms + column).value;
    out = reinterpret_cast<Ints>(reinterpret_cast<Words>(sum) + reinterpret_cast<Words>(term) +
                                 job.row_terms[row]);
  }

  [[gnu::always_inline]] static void store_wide_row(const FinishJob<Byte>& job, Index row) {
    const Matrix<std::uint32_t>& c = job.wide_c;
    for (Index column = 0; column < c.columns; column += lanes) {
      Ints sum;
      load_sum(sum, job, row, column);
      store_some<lanes>(&c(row, column), c.column_stride, c.columns - column,
                        [&](void* to) { static_cast<Loose*>(to)->value = sum; });
    }
  }

  [[gnu::always_inline]] static void requantize_row(const FinishJob<Byte>& job, Index row) {
    const Multiplier multiplier = job.row_multipliers ? job.row_multipliers[row] : Multiplier();
    Ints mantissa = Ints{} + multiplier.mantissa();
    Ints shift = Ints{} + multiplier.shift();
    const Ints low = Ints{} + (job.minimum - job.zero_point), high = Ints{} + (job.maximum - job.zero_point);
    for (Index column = 0; column < job.c.columns; column += lanes) {
      if (!job.row_multipliers) {
        mantissa = at(job.column_mantissas + column).value;
        shift = at(job.column_shifts + column).value;
      }
      Ints sum;
      load_sum(sum, job, row, column);
      if (job.shifts_left) shift_left(sum, -shift & shift >> 31);
      Isa::multiply_high(sum, mantissa);
      shift_right(sum, shift & ~(shift >> 31));
      Isa::clamp(sum, low, high);
      sum += job.zero_point;
      store_some<lanes>(&job.c(row, column), job.c.column_stride, job.c.columns - column,
                        [&](Byte* to) { Isa::store_low_bytes(to, sum); });
    }
  }

  /// Saturates: a sum that would overflow ends up far outside the range of a byte either way.
  [[gnu::always_inline]] static void shift_left(Ints& x, const Ints& count) {
    const Ints limit = std::numeric_limits<std::int32_t>::max() >> count;
    Isa::clamp(x, ~limit, limit);
    x <<= count;
  }

  /// To nearest, with ties away from zero.
  [[gnu::always_inline]] static void shift_right(Ints& x, const Ints& count) {
    const auto sign = reinterpret_cast<Words>(x >> 31);
    const auto bits = reinterpret_cast<Words>(count);
    const Words magnitude = (reinterpret_cast<Words>(x) ^ sign) - sign;
    x = reinterpret_cast<Ints>((((magnitude + (1U << bits >> 1)) >> bits) ^ sign) - sign);
  }
};

}  // namespace graft::gemm::detail
