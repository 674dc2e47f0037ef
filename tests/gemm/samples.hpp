#pragma once

// Random operands and epilogues, between guard pages.

#include <algorithm>
#include <gemm/guarded.hpp>
#include <graft/gemm.hpp>
#include <limits>

namespace graft::test {

using gemm::Index;

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// A repeatable stream of numbers.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}
  Index roll(Index sides) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<Index>(state_ >> 33) % sides;
  }
  bool one_in(Index sides) { return roll(sides) == 0; }

  /// Floating values are whole and so small that their sums are exact in any order, so results must match
  /// exactly. Bytes take their whole range.
  template <class T = float>
  T value() {
    if constexpr (std::is_same_v<T, gemm::Multiplier>) {
      // Powers of two make ties, and factors over 1 shift left.
      const double mantissa = one_in(3) ? 1 : 1 + static_cast<double>(roll(1 << 30)) / (1 << 30);
      return T(std::ldexp(mantissa, one_in(16) ? 1 : -7 - static_cast<int>(roll(6))));
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(roll(1 << 16) - (1 << 15));
    } else {
      return T(static_cast<float>(sizeof(T) == 2 ? roll(7) - 3 : roll(15) - 7));
    }
  }

 private:
  std::uint64_t state_;
};

/// What lies in the gaps of a matrix.
template <class T>
T filler() {
  if constexpr (std::is_integral_v<T>) {
    return 0x5a;
  } else {
    return T(not_a_number);
  }
}

/// A random matrix in a random layout.
template <class T>
class Sample {
 public:
  Sample(Index rows, Index columns, Index batch, Dice& dice)
      : matrix_(lay_out(rows, columns, batch, dice)),
        memory_(extent(matrix_), dice.one_in(4) ? Touching::start : Touching::end) {
    std::fill(memory().begin(), memory().end(), filler<T>());
    matrix_.data = memory().data();
    for (Index item = 0; item < batch; ++item) {
      for (Index i = 0; i < rows * columns; ++i) matrix_(i / columns, i % columns, item) = dice.value<T>();
    }
  }

  const gemm::Matrix<T>& matrix() const { return matrix_; }
  std::span<T> memory() const { return memory_.values(); }

 private:
  static gemm::Matrix<T> lay_out(Index rows, Index columns, Index batch, Dice& dice) {
    const bool transposed = dice.one_in(5);
    if (transposed) std::swap(rows, columns);
    const Index column_stride = dice.one_in(10) ? 2 : 1;
    const Index row_stride = columns * column_stride + dice.roll(2) * 3;
    const gemm::Matrix<T> matrix{
        nullptr, rows, columns, row_stride, column_stride, batch, rows * row_stride + dice.roll(2)};
    return transposed ? matrix.transposed() : matrix;
  }

  static std::size_t extent(const gemm::Matrix<T>& m) {
    if (m.rows * m.columns * m.batch == 0) return 0;
    return 1 + (m.rows - 1) * m.row_stride + (m.columns - 1) * m.column_stride +
           (m.batch - 1) * m.batch_stride;
  }

  gemm::Matrix<T> matrix_;
  Guarded<T> memory_;
};

/// A value for each line: none, a shared set, or a set for each product.
template <class T>
class PerLine {
 public:
  PerLine(Index lines, Index batch, Dice& dice)
      : memory_(dice.one_in(2) ? 0 : lines * (dice.one_in(2) ? 1 : batch), Touching::end) {
    for (T& value : memory_.values()) value = dice.value<T>();
  }
  std::span<const T> values() const { return memory_.values(); }

 private:
  Guarded<T> memory_;
};

}  // namespace graft::test
