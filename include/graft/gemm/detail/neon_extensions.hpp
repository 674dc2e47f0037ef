#pragma once

// The optional instructions of later Arm processors: fp16 arithmetic, dot products and i8mm.

#include <graft/gemm/detail/interleave.hpp>
#include <graft/gemm/detail/neon.hpp>

#if defined(__aarch64__)

// An instruction by its encoding, from three vector registers. A mnemonic or an intrinsic would need a
// `target` attribute, which g++ cannot combine with every -march or -mcpu that a user may give.
#define GRAFT_ENCODED(opcode)                                                                      \
  ".ifndef .Lgraft_v0\n"                                                                           \
  ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" \
  ".set .Lgraft_v\\n, \\n\n"                                                                       \
  ".endr\n"                                                                                        \
  ".endif\n"                                                                                       \
  ".inst " #opcode " + .Lgraft_%0 + 0x20 * .Lgraft_%1 + 0x10000 * .Lgraft_%2"

namespace graft::gemm::detail {

/// Sums in f16, which is twice as fast as f32. Short runs, added up in f32, limit the loss of precision.
template <>
struct Traits<InstructionSet::neon_fp16, Half> : Baseline {
  static constexpr Index lanes = 8;
  static constexpr Format format{.lanes = lanes, .main_tile_vectors = 20, .longest_sum = 128};
  using Finish = Traits<InstructionSet::neon, Half>;
  using Sum = float16x8_t;
  /// Only the first lane is set.
  using A = float16x8_t;
  using B = float16x8_t;

  static void clear(Sum& sum) { sum = Sum{}; }
  static void load_a(A& out, Bytes from) {
    asm("ldr %h0, %1" : "=x"(out) : "m"(*reinterpret_cast<const Half*>(from)));
  }
  static void load_b(B& out, Bytes from) { out = load_unaligned<B>(from); }
  static void multiply_add(Sum& sum, const B& b, const A& a) {
    asm volatile(GRAFT_ENCODED(0x4f001000) : "+w"(sum) : "w"(b), "x"(a));  // fmla sum.8h, b.8h, a.h[0]
  }
  static void store_sums(void* to, Sum& sum, int, bool adds) {
    Finish::Vector low{vcvt_f32_f16(vget_low_f16(sum))};
    Finish::Vector high{vcvt_high_f32_f16(sum)};
    Finish::store_sums(to, low, 0, adds);
    Finish::store_sums(static_cast<float*>(to) + 4, high, 0, adds);
  }
};

template <>
struct Traits<InstructionSet::neon_dot, Byte> : Baseline, GroupsOfFour {
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes,
                                 .group = 4,
                                 .converted_a_size = 1,
                                 .converted_b_size = 1,
                                 .main_tile_vectors = 5,
                                 .signed_a = true};
  using Finish = NeonFinish;
  using Sum = int32x4_t[4];
  /// Four bytes, typed so that they are loaded straight into a vector register.
  using A = float;
  using B = int8x16_t[4];

  static void clear(Sum& sum) { GRAFT_UNROLLED for (int32x4_t& four : sum) four = vdupq_n_s32(0); }
  static void load_a(A& out, Bytes from) { out = load_unaligned<float>(from); }
  static void read_a(A& out, Bytes from, Index, Recoding recoding) {
    out = std::bit_cast<float>(load_unaligned<std::uint32_t>(from) ^ recoding.flip * 0x01010101U);
  }
  static void load_b(B& out, Bytes from) {
    GRAFT_UNROLLED for (Index i = 0; i < 4; ++i) out[i] = load_unaligned<int8x16_t>(from + 16 * i);
  }
  static void multiply_add(Sum& sum, const B& b, const A& a) {
    GRAFT_UNROLLED for (int i = 0; i < 4; ++i) {
      asm volatile(GRAFT_ENCODED(0x4f80e000)
                   : "+w"(sum[i])
                   : "w"(b[i]), "w"(a));  // sdot sum.4s, b.16b, a.4b[0]
    }
  }
  static void store_sums(void* to, Sum& sum, int, bool adds) {
    GRAFT_UNROLLED for (int i = 0; i < 4; ++i) store_four_sums(to, i, sum[i], adds);
  }
};

/// One instruction multiplies two rows by two columns, over eight steps.
template <>
struct Traits<InstructionSet::neon_i8mm, Byte> : Baseline {
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes,
                                 .group = 8,
                                 .stack = 2,
                                 .converted_a_size = 1,
                                 .converted_b_size = 1,
                                 .main_tile_vectors = 4,
                                 .signed_a = true};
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

}  // namespace graft::gemm::detail

#undef GRAFT_ENCODED
#endif
