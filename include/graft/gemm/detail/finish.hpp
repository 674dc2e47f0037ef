#pragma once

// All but f32 is summed in 32 bits, in a buffer. These kernels turn a few rows of it into C. They may read
// whole vectors of sums and of per-column arrays, but touch only the true elements of C and of the caller's
// spans.

#include <algorithm>
#include <graft/gemm/detail/requantizer.hpp>
#include <graft/gemm/detail/short_floats.hpp>

namespace graft::gemm::detail {

template <class U>
struct Destination {
  Matrix<U> c;
  Epilogue<U> epilogue;
};

template <class T>
struct FinishJob {
  const float* sums = nullptr;
  Index sums_row_stride = 0;
  /// One of these has data. Its biases start at this part of C.
  Destination<T> narrow;
  Destination<float> wide;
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
  Scaling scaling = Scaling::shifts_left;
  std::int32_t zero_point = 0;
  std::int32_t minimum = 0;
  std::int32_t maximum = 0;
};

/// Copies the first of a vector's elements. Two pieces that overlap are faster than a loop.
template <Index Lanes, class U>
[[gnu::always_inline]] inline void copy_lanes(const U* from, Index count, U* to, Index stride) {
  if (stride != 1 || count < 4) {
    for (Index i = 0; i < count; ++i) to[i * stride] = from[i];
  } else if (Lanes < 8 || count < 8) {
    for (const Index start : {Index{0}, count - 4}) std::memcpy(to + start, from + start, 4 * sizeof(U));
  } else {
    for (const Index start : {Index{0}, count - 8}) std::memcpy(to + start, from + start, 8 * sizeof(U));
  }
}

template <class Isa, class T>
class FinishKernel {
 public:
  [[gnu::always_inline]] static void compute(const FinishJob<T>& job) {
    if constexpr (ShortFloat<T>) {
      if (job.wide.c.data) return finish_all(job.sums, job.sums_row_stride, job.wide);
    }
    finish_all(job.sums, job.sums_row_stride, job.narrow);
  }

 private:
  static constexpr Index lanes = Isa::lanes;
  using Vector = typename Isa::Vector;

  template <class U>
  [[gnu::always_inline]] static void finish_all(const float* sums, Index sums_row_stride,
                                                const Destination<U> to) {
    Index column = 0;
    if (to.c.column_stride == 1 && to.epilogue.row_bias.empty()) {
      for (; column + lanes <= to.c.columns; column += lanes)
        finish_column<true>(sums, sums_row_stride, to, column);
    }
    for (; column < to.c.columns; column += lanes) finish_column<false>(sums, sums_row_stride, to, column);
  }

  /// One vector of each row. The usual case has whole ones, and no row bias.
  template <bool IsUsual, class U>
  [[gnu::always_inline]] static void finish_column(const float* sums, Index sums_row_stride,
                                                   const Destination<U>& to, Index column) {
    const auto& [c, epilogue] = to;
    const Index count = IsUsual ? lanes : c.columns - column, stride = IsUsual ? 1 : c.column_stride;
    Vector bias, low, high, sum, other;
    Isa::fill(bias, -0.0F);  // the zero that changes nothing
    if (!epilogue.column_bias.empty()) load_some(bias, epilogue.column_bias.data() + column, 1, count);
    Isa::fill(low, epilogue.minimum);
    Isa::fill(high, epilogue.maximum);
    for (Index row = 0; row < c.rows; ++row) {
      Isa::load(sum, sums + row * sums_row_stride + column);
      Isa::scale(sum, epilogue.alpha);
      if (epilogue.beta != 0) {
        load_some(other, &c(row, column), stride, count);
        Isa::scale(other, epilogue.beta);
        Isa::add(sum, other);
      }
      Isa::add(sum, bias);
      if (!IsUsual && !epilogue.row_bias.empty()) {
        Isa::fill(other, epilogue.row_bias.data()[row]);
        Isa::add(sum, other);
      }
      Isa::clamp(sum, low, high);
      store_some(&c(row, column), stride, count, sum);
    }
  }

  template <class U>
  [[gnu::always_inline]] static void store_some(U* to, Index stride, Index count, const Vector& values) {
    if (stride == 1 && count >= lanes) return store_floats_as<Isa>(to, values);
    U spare[lanes];
    store_floats_as<Isa>(spare, values);
    copy_lanes<lanes>(spare, std::min(count, lanes), to, stride);
  }

  template <class U>
  [[gnu::always_inline]] static void load_some(Vector& out, const U* from, Index stride, Index count) {
    if (stride == 1 && count >= lanes) return load_as_floats<Isa, U>(out, from);
    U spare[lanes]{};
    for (Index i = 0; i < std::min(count, lanes); ++i) spare[i] = from[i * stride];
    load_as_floats<Isa, U>(out, spare);
  }
};

template <class Isa>
class FinishKernel<Isa, Byte> {
 public:
  [[gnu::always_inline]] static void compute(const FinishJob<Byte>& job) {
    if (job.wide_c.data) return finish_all<Scale<Scaling::usual>>(job, job.wide_c);
    if (job.row_multipliers) return finish_all<Scale<Scaling::shifts_left>, true>(job, job.c);
    if (job.scaling == Scaling::rectified) return finish_all<Scale<Scaling::rectified>>(job, job.c);
    if (job.scaling == Scaling::usual) return finish_all<Scale<Scaling::usual>>(job, job.c);
    finish_all<Scale<Scaling::shifts_left>>(job, job.c);
  }

 private:
  static constexpr Index lanes = Isa::lanes;
  using Ints = typename Isa::Ints;
  using Words = typename Isa::Words;
  // Passed as a type, since g++ 12 crashes on a call here that does not depend on `Isa`.
  template <Scaling Kind>
  using Scale = Requantizer<Isa, Kind>;

  [[gnu::always_inline]] static const Loose<Ints>& at(const void* place) {
    return *static_cast<const Loose<Ints>*>(place);
  }

  template <class Scaler, bool ByRows = false, class Element>
  [[gnu::always_inline]] static void finish_all(const FinishJob<Byte> job, const Matrix<Element> c) {
    Scaler scale(job.zero_point, job.minimum, job.maximum);
    const Index direct = c.column_stride == 1 ? c.columns & -lanes : 0;
    Index column = 0;
    for (; column < direct; column += lanes)
      finish_column<ByRows>(job, scale, column, c.rows, c.data + column, c.row_stride);
    for (; column < c.columns; column += lanes) {
      Element spare[max_tile_rows * lanes];
      finish_column<ByRows>(job, scale, column, c.rows, spare, lanes);
      for (Index row = 0; row < c.rows; ++row)
        copy_lanes<lanes>(spare + row * lanes, std::min(lanes, c.columns - column), &c(row, column),
                          c.column_stride);
    }
  }

  /// One vector of each row.
  template <bool ByRows, class Element>
  [[gnu::always_inline]] static void finish_column(const FinishJob<Byte>& job, auto& scale, Index column,
                                                   Index rows, Element* to, Index row_stride) {
    constexpr bool requantizes = std::is_same_v<Element, Byte>;
    const Ints column_terms = at(job.column_terms + column).value;
    const std::uint32_t* sums = job.sums + column;
    if constexpr (requantizes && !ByRows)
      scale.set(job.column_mantissas + column, job.column_shifts + column);
    for (Index row = 0; row < rows; ++row, sums += job.sums_row_stride, to += row_stride) {
      Ints sum = at(sums).value, row_term;
      Isa::fill(row_term, static_cast<std::int32_t>(job.row_terms[row]));
      sum = reinterpret_cast<Ints>(reinterpret_cast<Words>(sum) + reinterpret_cast<Words>(column_terms) +
                                   reinterpret_cast<Words>(row_term));
      if constexpr (ByRows) scale.set(job.row_multipliers[row]);
      if constexpr (requantizes) {
        scale.apply(sum);
        Isa::store_low_bytes(to, sum);
      } else {
        reinterpret_cast<Loose<Ints>*>(to)->value = sum;
      }
    }
  }
};

}  // namespace graft::gemm::detail
