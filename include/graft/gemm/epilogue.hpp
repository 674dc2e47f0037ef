#pragma once

#include <concepts>
#include <cstdint>
#include <graft/gemm/multiplier.hpp>
#include <limits>
#include <span>

namespace graft::gemm {

/// An element of a qasymm8 matrix.
template <class T>
concept Quantized = std::same_as<T, std::uint8_t> || std::same_as<T, std::int8_t>;

/// What happens to each sum on its way to C, in f32:
/// `C = clamp(alpha * A * B + beta * C + column_bias + row_bias, minimum, maximum)`.
/// `Span` is where its arrays lie. It gains only trailing fields with defaults.
template <class T, template <class> class Span>
struct BasicEpilogue {
  float alpha = 1;
  /// When this is zero, C is never read.
  float beta = 0;
  /// Empty, or a value for each column of C, or such a set for each product of the batch.
  Span<T> column_bias{};
  /// Empty, or a value for each row of C, or such a set for each product of the batch.
  Span<T> row_bias{};
  /// This and `maximum` bound C, for a fused activation. A NaN stays a NaN.
  float minimum = -std::numeric_limits<float>::infinity();
  float maximum = std::numeric_limits<float>::infinity();
};

/// `sum = (A - a_zero_point) * (B - b_zero_point) + column_bias + row_bias`, in 32 bits, and then
/// `C = clamp(sum * multiplier + c_zero_point, minimum, maximum)`.
/// `Span` is where its arrays lie. It gains only trailing fields with defaults.
///
/// A sum is exact on every instruction set if it fits in 32 bits, which without a bias holds for any k up to
/// 33025. Each zero point must lie within the range of its matrix's type.
template <template <class> class Span>
struct BasicRequantization {
  std::int32_t a_zero_point = 0;
  std::int32_t b_zero_point = 0;
  std::int32_t c_zero_point = 0;
  /// Scales the sums, unless there is a multiplier for each column or row.
  Multiplier multiplier{};
  /// Each span is empty, or has a value for each column or row of C, or such a set for each product of the
  /// batch. One of these two may replace `multiplier`.
  Span<Multiplier> column_multipliers{};
  Span<Multiplier> row_multipliers{};
  Span<std::int32_t> column_bias{};
  Span<std::int32_t> row_bias{};
  /// This and `maximum` bound C, for a fused activation. C's type bounds it as well.
  std::int32_t minimum = std::numeric_limits<std::int32_t>::min();
  std::int32_t maximum = std::numeric_limits<std::int32_t>::max();
};

namespace detail {
template <class T>
using HostSpan = std::span<const T>;
}

/// The epilogue of an f32 or f16 product. Its biases are `std::span`s, which must outlive the call.
template <class T>
using Epilogue = BasicEpilogue<T, detail::HostSpan>;

/// The epilogue of an 8-bit product. Its arrays are `std::span`s, which must outlive the call.
using Requantization = BasicRequantization<detail::HostSpan>;

/// The last argument of a product of T.
template <class T>
using EpilogueOf = std::conditional_t<Quantized<T>, Requantization, Epilogue<T>>;

}  // namespace graft::gemm
