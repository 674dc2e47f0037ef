#pragma once

#include <graft/gemm/detail/encoded.hpp>
#include <graft/gemm/detail/interleave.hpp>
#include <graft/gemm/isa/neon.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__aarch64__)

struct NeonDotBytes : Baseline, GroupsOfFour {
  using Element = Byte;
  static constexpr Index lanes = 16;
  static constexpr Format format{.lanes = lanes,
                                 .group = 4,
                                 .converted_a_size = 1,
                                 .converted_b_size = 1,
                                 .main_tile_vectors = 5,
                                 .signed_a = true,
                                 .converts_a_in_kernel = false};
  static constexpr PlainTiles plain_tiles{{5, 16}, {1, 32}};
  using Finish = NeonFinish;
  using Sum = int32x4_t[4];
  /// Four bytes, typed so that they are loaded straight into a vector register.
  using A = float;
  using B = int8x16_t[4];

  static void clear(Sum& sum) { GRAFT_UNROLLED for (int32x4_t& four : sum) four = vdupq_n_s32(0); }
  static void load_a(A& out, Bytes from) { out = load_unaligned<float>(from); }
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

struct NeonDots : NeonFloats {
  using Ints = Generic<std::int32_t, 4>;
  static constexpr int most_rows = 4, vectors = 4;
  static constexpr bool takes_signed_weights = true;

  static void load_four(Ints& out, Bytes from) { out = Ints{} + load_unaligned<std::int32_t>(from); }
  template <int Bits>
  static void add_dots(Ints& sum, const Ints& weights, const Ints& four) {
    asm volatile(GRAFT_ENCODED(0x4e809400)
                 : "+w"(sum)
                 : "w"(weights), "w"(four));  // sdot sum.4s, w.16b, f.16b
  }
};

#else
struct NeonDotBytes;
struct NeonDots;
#endif

}  // namespace detail

namespace isa {

/// Dot products of four bytes.
struct NeonDot {
  static constexpr std::string_view name = "neon-dot";
  static constexpr bool compiles_here = detail::is_arm;
  static bool is_available() { return detail::arm().dot; }
  using Base = Neon;
  using Kernels = TypeList<detail::NeonDotBytes>;
  using Floats = Base::Floats;
  using Integers = Base::Integers;
  using Dots = detail::NeonDots;
};

}  // namespace isa
}  // namespace graft::gemm
