#pragma once

// Byte shuffles for the instructions that sum several steps of k at once.

#include <graft/gemm/detail/traits.hpp>
#include <utility>

namespace graft::gemm::detail {

using SixteenBytes = Generic<Byte, 16>;

template <int Unit, int... Position>
[[gnu::always_inline]] inline void zip(SixteenBytes& x, SixteenBytes& y,
                                       std::integer_sequence<int, Position...>) {
  const SixteenBytes early = __builtin_shufflevector(
      x, y, (Position / Unit % 2 * 16 + Position / Unit / 2 * Unit + Position % Unit)...);
  y = __builtin_shufflevector(
      x, y, (8 + Position / Unit % 2 * 16 + Position / Unit / 2 * Unit + Position % Unit)...);
  x = early;
}

/// Takes `Unit` bytes from each in turn. The first half of the result replaces `x`, and the second `y`.
template <int Unit>
[[gnu::always_inline]] inline void zip(SixteenBytes& x, SixteenBytes& y) {
  zip<Unit>(x, y, std::make_integer_sequence<int, 16>());
}

/// Four rows of sixteen columns, rearranged so that each column's four bytes are adjacent.
[[gnu::always_inline]] inline void interleave_four_rows(SixteenBytes (&out)[4], Bytes from, Index row_stride,
                                                        Byte flip) {
  out[0] = load_unaligned<SixteenBytes>(from) ^ flip;
  out[2] = load_unaligned<SixteenBytes>(from + row_stride) ^ flip;
  out[1] = load_unaligned<SixteenBytes>(from + 2 * row_stride) ^ flip;
  out[3] = load_unaligned<SixteenBytes>(from + 3 * row_stride) ^ flip;
  zip<1>(out[0], out[2]);
  zip<1>(out[1], out[3]);
  zip<2>(out[0], out[1]);
  zip<2>(out[2], out[3]);
}

/// Packing for dot products of four bytes, sixteen columns at a time.
struct GroupsOfFour {
  static void pack_a(std::byte* to, Bytes from, Recoding recoding) {
    store_unaligned(to, load_unaligned<SixteenBytes>(from) ^ recoding.flip);
  }
  static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte flip) {
    SixteenBytes columns[4];
    interleave_four_rows(columns, from, row_stride, flip);
    GRAFT_UNROLLED for (Index i = 0; i < 4; ++i) store_unaligned(to + 16 * i, columns[i]);
  }
};

}  // namespace graft::gemm::detail
