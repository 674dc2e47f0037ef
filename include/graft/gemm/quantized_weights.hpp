#pragma once

#include <cstdint>
#include <graft/gemm/matrix.hpp>

namespace graft::gemm {

/// A B of small integers, for `Engine<float>::pack_b`. Each stands for `(integer - zero point) * scale`. By
/// default the columns lie one after another, without gaps. It gains only trailing fields
/// with defaults.
///
/// For the weights of ONNX Runtime's MatMulNBits, `column_stride` is k rounded up to whole blocks, the scales
/// are `transposed()`, and `zero_point` is 8. Its own zero points come two to a byte, and must be unpacked.
struct QuantizedWeights {
  const void* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  /// 8, or 4: two in a byte, the earlier in its low half.
  int bits = 8;
  bool is_signed = false;
  /// This and `column_stride` count elements, and may not be negative. For row-major weights, set both.
  Index row_stride = 1;
  Index column_stride = rows;
  /// How many rows share a scale: a multiple of 16, or 0 for all of them. The last block may be short.
  Index block_size = 0;
  /// A row for each block, and a column for each of B's. Strides of zero give one scale to all.
  Matrix<const float> scales{};
  /// The zero point of every block, unless there are `zero_points`.
  std::int32_t zero_point = 0;
  /// Empty, or like `scales`, with a byte for each. For signed weights those are read as signed.
  Matrix<const std::uint8_t> zero_points{};
  /// Lets products round each block of a row of A to 8 bits, for integer dot products. That is faster, and
  /// moves an element by up to 1/254 of the largest in its block, which has at most 256 elements. A block
  /// that is all below 2^-120 counts as zeros, and an infinity gives NaN.
  bool quantizes_a = false;
};

}  // namespace graft::gemm
