#pragma once

#include <graft/gemm/opencl/matrix.hpp>
#include <limits>

namespace graft::gemm::opencl {

/// A `gemm::Epilogue` with its biases on the device:
/// `C = clamp(alpha * A * B + beta * C + column_bias + row_bias, minimum, maximum)`, computed in f32.
template <class T>
struct Epilogue {
  float alpha = 1;
  /// When this is zero, C is never read.
  float beta = 0;
  /// Empty, or a value for each column of C, or such a set for each product of the batch.
  Span<T> column_bias{};
  /// Empty, or a value for each row of C, or such a set for each product of the batch.
  Span<T> row_bias{};
  /// A NaN stays a NaN.
  float minimum = -std::numeric_limits<float>::infinity();
  float maximum = std::numeric_limits<float>::infinity();
};

}  // namespace graft::gemm::opencl
