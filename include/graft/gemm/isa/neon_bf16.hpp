#pragma once

#include <graft/gemm/detail/encoded.hpp>
#include <graft/gemm/detail/interleave.hpp>
#include <graft/gemm/isa/neon.hpp>

namespace graft::gemm {
namespace detail {

#if defined(__aarch64__)

/// One instruction multiplies two rows by two columns, over four steps.
struct NeonMatrixBFloats : Baseline {
  using Element = BFloat16;
  static constexpr Index lanes = 4;
  static constexpr Format format{.lanes = lanes,
                                 .group = 4,
                                 .stack = 2,
                                 .converted_a_size = 2,
                                 .converted_b_size = 2,
                                 .main_tile_vectors = 24};
  static constexpr PlainTiles plain_tiles{{8, 12}, {2, 32}};
  using Finish = NeonFloats;

  using Sum = float32x4_t[2];
  using A = uint16x8_t;
  using B = uint16x8_t[2];

  static void clear(Sum& sum) { sum[0] = sum[1] = vdupq_n_f32(0); }
  static void load_a(A& out, Bytes from) { out = load_unaligned<A>(from); }
  static void load_b(B& out, Bytes from) {
    GRAFT_UNROLLED for (Index i = 0; i < 2; ++i) out[i] = load_unaligned<uint16x8_t>(from + 16 * i);
  }
  static void multiply_add(Sum& sum, const B& b, const A& a) {
    GRAFT_UNROLLED for (int i = 0; i < 2; ++i) {
      asm volatile(GRAFT_ENCODED(0x6e40ec00)
                   : "+w"(sum[i])
                   : "w"(a), "w"(b[i]));  // bfmmla sum.4s, a.8h, b.8h
    }
  }
  static void store_sums(void* to, Sum& sum, int row, bool adds) {
    const float64x2_t left = vreinterpretq_f64_f32(sum[0]), right = vreinterpretq_f64_f32(sum[1]);
    Finish::Vector sums{vreinterpretq_f32_f64(row == 0 ? vzip1q_f64(left, right) : vzip2q_f64(left, right))};
    NeonShorts<BFloat16>::store_sums(to, sums, 0, adds);
  }

  static void read_a(A& out, Bytes from, Index next_row, Recoding) {
    out = vcombine_u16(load_unaligned<uint16x4_t>(from), load_unaligned<uint16x4_t>(from + next_row));
  }
  static void pack_a(std::byte* to, Bytes from, Recoding) { std::memcpy(to, from, sizeof(uint16x4_t)); }
  static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte) {
    const auto row = [&](Index i) { return load_unaligned<uint16x4_t>(from + i * row_stride); };
    const uint16x8_t even = vcombine_u16(vzip1_u16(row(0), row(2)), vzip2_u16(row(0), row(2)));
    const uint16x8_t odd = vcombine_u16(vzip1_u16(row(1), row(3)), vzip2_u16(row(1), row(3)));
    store_unaligned(to, vzip1q_u16(even, odd));
    store_unaligned(to + 16, vzip2q_u16(even, odd));
  }
};

#else
struct NeonMatrixBFloats;
#endif

}  // namespace detail

namespace isa {

/// Products of small matrices of bf16.
struct NeonBf16 {
  static constexpr std::string_view name = "neon-bf16";
  static constexpr bool compiles_here = detail::is_arm;
  static bool is_available() { return detail::arm().bf16; }
  using Base = Neon;
  using Kernels = TypeList<detail::NeonMatrixBFloats>;
  using Floats = Base::Floats;
  using Integers = Base::Integers;
  using Dots = void;
};

}  // namespace isa
}  // namespace graft::gemm
