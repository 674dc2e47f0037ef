#pragma once

#include <limits>
#include <span>

namespace graft::gemm {

/// What happens to each sum while it is still in a register:
/// `C = clamp(alpha * A * B + beta * C + column_bias + row_bias, minimum, maximum)`.
template <class T>
struct Epilogue {
  T alpha = 1;
  /// When this is zero, C is never read.
  T beta = 0;
  /// Empty, or a value for each column of C, or such a set for each product of the batch.
  std::span<const T> column_bias{};
  /// Empty, or a value for each row of C, or such a set for each product of the batch.
  std::span<const T> row_bias{};
  /// A NaN stays a NaN.
  T minimum = -std::numeric_limits<T>::infinity();
  T maximum = std::numeric_limits<T>::infinity();
};

}  // namespace graft::gemm
