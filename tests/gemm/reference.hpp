#pragma once

// Plain triple loops.

#include <algorithm>
#include <cstdint>
#include <graft/gemm.hpp>

namespace graft::test {

using gemm::Index;

template <class T>
T value_for_line(std::span<const T> values, Index index, T otherwise = {}) {
  return values.empty() ? otherwise : values[index % std::ssize(values)];
}

/// Calls `finish(sum, row, column, item)` for each element of C.
template <class Sum, class A, class B, class C>
void for_each_sum(const gemm::Matrix<A>& a, Sum a_zero, const gemm::Matrix<B>& b, Sum b_zero,
                  const gemm::Matrix<C>& c, const auto& finish) {
  for (Index item = 0; item < c.batch; ++item) {
    const Index a_item = a.batch == 1 ? 0 : item * a.batch_stride;
    const Index b_item = b.batch == 1 ? 0 : item * b.batch_stride;
    for (Index i = 0; i < c.rows; ++i) {
      for (Index j = 0; j < c.columns; ++j) {
        Sum sum = 0;
        for (Index p = 0; p < a.columns; ++p) {
          sum += (a.data[a_item + i * a.row_stride + p * a.column_stride] - a_zero) *
                 (b.data[b_item + p * b.row_stride + j * b.column_stride] - b_zero);
        }
        finish(sum, i, j, item);
      }
    }
  }
}

template <class T, class C = T>
void reference_multiply(const gemm::Matrix<T>& a, const gemm::Matrix<T>& b, const gemm::Matrix<C>& c,
                        const gemm::Epilogue<C>& epilogue = {}) {
  for_each_sum(a, 0.0F, b, 0.0F, c, [&](float sum, Index i, Index j, Index item) {
    sum = epilogue.alpha * sum + (epilogue.beta == 0 ? 0 : epilogue.beta * c(i, j, item));
    sum += value_for_line(epilogue.column_bias, item * c.columns + j);
    sum += value_for_line(epilogue.row_bias, item * c.rows + i);
    c(i, j, item) = C(std::clamp(sum, epilogue.minimum, epilogue.maximum));
  });
}

/// Rounds twice, as Arm Compute Library's reference does: ties upwards, then ties away from zero.
inline std::int64_t reference_scale(std::int64_t sum, gemm::Multiplier multiplier) {
  if (multiplier.shift() < 0)
    sum = std::clamp<std::int64_t>(sum << -multiplier.shift(), INT32_MIN, INT32_MAX);
  const std::int64_t high = (sum * multiplier.mantissa() + (1 << 30)) >> 31;
  if (multiplier.shift() <= 0) return high;
  const std::int64_t divisor = std::int64_t{1} << multiplier.shift();
  return (high + (high < 0 ? -divisor : divisor) / 2) / divisor;
}

/// A C of 32 bits gets the sums.
template <class A, class B, class C>
void reference_multiply(const gemm::Matrix<A>& a, const gemm::Matrix<B>& b, const gemm::Matrix<C>& c,
                        const gemm::Requantization& epilogue) {
  const auto finish = [&](std::int64_t sum, Index i, Index j, Index item) {
    const Index row = item * c.rows + i, column = item * c.columns + j;
    sum += value_for_line(epilogue.column_bias, column) + value_for_line(epilogue.row_bias, row);
    if constexpr (sizeof(C) == 1) {
      const auto for_column = value_for_line(epilogue.column_multipliers, column, epilogue.multiplier);
      sum = reference_scale(sum, value_for_line(epilogue.row_multipliers, row, for_column)) +
            epilogue.c_zero_point;
      sum = std::clamp<std::int64_t>(sum, epilogue.minimum, epilogue.maximum);
      sum = std::clamp<std::int64_t>(sum, std::numeric_limits<C>::min(), std::numeric_limits<C>::max());
    }
    c(i, j, item) = static_cast<C>(sum);
  };
  for_each_sum<std::int64_t>(a, epilogue.a_zero_point, b, epilogue.b_zero_point, c, finish);
}

}  // namespace graft::test
