#pragma once

#include <algorithm>
#include <graft/gemm/detail/product.hpp>

namespace graft::gemm::detail {

/// The sum of `count` contiguous bytes, each XORed with `flip` and taken as unsigned.
inline std::uint32_t sum_of_bytes(Bytes bytes, Index count, Byte flip) {
  using Pairs = Generic<std::uint16_t, 8>;
  constexpr Index longest_run = 128 * sizeof(Pairs);  // a longer one could overflow 16 bits
  const auto flip_pair = static_cast<std::uint16_t>(flip * 0x101);
  std::uint32_t sum = 0;
  Index done = 0;
  while (count - done >= Index{sizeof(Pairs)}) {
    Pairs partial{};
    for (const Index end = std::min(count, done + longest_run); end - done >= Index{sizeof(Pairs)};
         done += sizeof(Pairs)) {
      const Pairs pairs = load_unaligned<Pairs>(bytes + done) ^ flip_pair;
      partial += (pairs & 0xff) + (pairs >> 8);
    }
    const auto fours = reinterpret_cast<Generic<std::uint32_t, 4>>(partial);
    const auto totals = (fours & 0xffff) + (fours >> 16);
    sum += totals[0] + totals[1] + totals[2] + totals[3];
  }
  for (; done < count; ++done) sum += static_cast<Byte>(bytes[done]) ^ flip;
  return sum;
}

/// The sum of each row's values, modulo 2^32.
inline void sum_rows(const Source<Byte> matrix, bool is_signed, std::uint32_t* sums) {
  const Byte flip = is_signed ? 0x80 : 0;
  std::fill_n(sums, matrix.rows, 0U - static_cast<std::uint32_t>(matrix.columns) * flip);
  if (matrix.column_stride == 1) {
    for (Index row = 0; row < matrix.rows && matrix.columns > 0; ++row)
      sums[row] += sum_of_bytes(matrix(row, 0).bytes, matrix.columns, flip);
    return;
  }
  for (Index column = 0; column < matrix.columns; ++column) {
    for (Index row = 0; row < matrix.rows; ++row)
      sums[row] += load_unaligned<Byte>(&matrix(row, column)) ^ flip;
  }
}

}  // namespace graft::gemm::detail
