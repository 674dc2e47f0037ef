#pragma once

#include <cstdint>
#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/opencl/matrix.hpp>
#include <limits>
#include <type_traits>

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

/// A `gemm::Requantization` with its arrays on the device:
/// `sum = (A - a_zero_point) * (B - b_zero_point) + column_bias + row_bias`, in 32 bits, and then
/// `C = clamp(sum * multiplier + c_zero_point, minimum, maximum)`.
struct Requantization {
  std::int32_t a_zero_point = 0;
  std::int32_t b_zero_point = 0;
  std::int32_t c_zero_point = 0;
  Multiplier multiplier{};
  /// Each span is empty, or has a value for each column or row of C, or such a set for each product of the
  /// batch. One of these two may replace `multiplier`.
  Span<Multiplier> column_multipliers{};
  Span<Multiplier> row_multipliers{};
  Span<std::int32_t> column_bias{};
  Span<std::int32_t> row_bias{};
  /// C's type bounds it as well.
  std::int32_t minimum = std::numeric_limits<std::int32_t>::min();
  std::int32_t maximum = std::numeric_limits<std::int32_t>::max();
};

/// The last argument of a product of T.
template <class T>
using EpilogueOf = std::conditional_t<Quantized<T>, Requantization, Epilogue<T>>;

}  // namespace graft::gemm::opencl
