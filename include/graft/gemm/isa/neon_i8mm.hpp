#pragma once

#include <graft/gemm/detail/encoded.hpp>
#include <graft/gemm/detail/interleave.hpp>
#include <graft/gemm/isa/neon.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__aarch64__)

/// One instruction multiplies two rows by two columns, over eight steps.
struct NeonMatrixBytes : Baseline {
  using Element = Byte;
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes,
                                 .group = 8,
                                 .stack = 2,
                                 .converted_a_size = 1,
                                 .converted_b_size = 1,
                                 .main_tile_vectors = 4,
                                 .signed_a = true};
  static constexpr PlainTiles plain_tiles{{4, 16}, {4, 16}};
  using Finish = NeonFinish;
  using Sum = int32x4_t[8];
  using A = uint8x16_t;
  using B = int8x16_t[8];

  static void clear(Sum& sum) { GRAFT_UNROLLED for (int32x4_t& four : sum) four = vdupq_n_s32(0); }
  static void load_a(A& out, Bytes from) { out = load_unaligned<A>(from); }
  static void load_b(B& out, Bytes from) {
    GRAFT_UNROLLED for (Index i = 0; i < 8; ++i) out[i] = load_unaligned<int8x16_t>(from + 16 * i);
  }
  static void multiply_add(Sum& sum, const B& b, const A& a) {
    GRAFT_UNROLLED for (int i = 0; i < 8; ++i) {
      asm volatile(GRAFT_ENCODED(0x4e80a400)
                   : "+w"(sum[i])
                   : "w"(a), "w"(b[i]));  // smmla sum.4s, a.16b, b.16b
    }
  }
  static void store_sums(void* to, Sum& sum, int row, bool adds) {
    GRAFT_UNROLLED for (Index i = 0; i < 4; ++i) {
      const int64x2_t left = vreinterpretq_s64_s32(sum[2 * i]), right = vreinterpretq_s64_s32(sum[2 * i + 1]);
      store_four_sums(
          to, i, vreinterpretq_s32_s64(row == 0 ? vzip1q_s64(left, right) : vzip2q_s64(left, right)), adds);
    }
  }

  static void read_a(A& out, Bytes from, Index next_row, Recoding recoding) {
    out = vcombine_u8(load_unaligned<uint8x8_t>(from), load_unaligned<uint8x8_t>(from + next_row)) ^
          recoding.flip;
  }
  static void pack_a(std::byte* to, Bytes from, Recoding recoding) {
    store_unaligned(to, load_unaligned<uint8x8_t>(from) ^ recoding.flip);
  }
  static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte flip) {
    SixteenBytes early[4];
    SixteenBytes late[4];
    interleave_four_rows(early, from, row_stride, flip);
    interleave_four_rows(late, from + 4 * row_stride, row_stride, flip);
    GRAFT_UNROLLED for (Index i = 0; i < 4; ++i) {
      zip<4>(early[i], late[i]);
      store_unaligned(to + 32 * i, early[i]);
      store_unaligned(to + 32 * i + 16, late[i]);
    }
  }
};

#else
struct NeonMatrixBytes;
#endif

}  // namespace detail

namespace isa {

/// Products of small matrices of bytes.
struct NeonI8mm {
  static constexpr std::string_view name = "neon-i8mm";
  static constexpr bool compiles_here = detail::is_arm;
  static bool is_available() { return detail::arm().i8mm; }
  using Base = Neon;
  using Kernels = TypeList<detail::NeonMatrixBytes>;
  using Floats = Base::Floats;
  using Integers = Base::Integers;
  using Dots = void;
};

}  // namespace isa
}  // namespace graft::gemm
